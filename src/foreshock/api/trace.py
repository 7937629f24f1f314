"""Runs SZZ on one commit, treating it as a bug fix."""

from contextlib import closing

from foreshock.errors import make_unknown_name_error
from foreshock.history.blame import BlameIndex
from foreshock.history.changes import Change
from foreshock.history.line_origin import get_line_number, get_revision_id
from foreshock.history.walker import HistoryWalker
from foreshock.reporting.trace_records import BlamedLine, CandidateCommit, InducingCommit, Trace
from foreshock.session.snapshot import HistorySnapshot
from foreshock.szz.candidates import collect_fix_evidence
from foreshock.szz.descriptions import REFERENCE_PHRASE, describe_evidence
from foreshock.szz.ranked import MAX_CANDIDATE_COUNT, find_referenced_commits, run_ranked_szz
from foreshock.szz.ranking import rank_commits
from foreshock.szz.records import FixSearchResult
from foreshock.szz.variants import PUBLISHED_VARIANTS, SZZ_VARIANT_NAMES


def trace_fix(snapshot: HistorySnapshot, fix: str, szz: str = "default", use_message: bool = True) -> Trace:
    """Find the bug-inducing commits of the revision `fix` in `snapshot`, with the SZZ variant `szz`.

    The commit message is evidence only if `use_message` is true. For a merge commit, the result is the
    union over its merged commits.
    """
    if szz not in SZZ_VARIANT_NAMES:
        raise make_unknown_name_error("SZZ variant", szz, SZZ_VARIANT_NAMES)
    fix_id, config = snapshot.repository.resolve_commit(fix), snapshot.context.mining_config
    walker = HistoryWalker(snapshot.repository.objects, snapshot.history, config.metadata)
    changes = _read_fix_changes(walker, fix_id, snapshot.context.tip)
    fix_indices = {change.commit_index for change in changes}
    origins_by_commit: dict[int, set[int]] = {}
    candidates: list[CandidateCommit] = []
    for change in changes:
        if szz in PUBLISHED_VARIANTS:
            lines = PUBLISHED_VARIANTS[szz](change, walker)
        else:
            commit, files = change.commit, change.analysis.files
            classification = config.fix_classifier.classify_commit(commit, files) if use_message else None
            search = collect_fix_evidence(commit, files, walker.objects, classification)
            lines = run_ranked_szz(change, walker, search)
            candidates += _list_candidates(change, walker, search, [line.commit_index for line in lines])
        for line in lines:
            if line.is_confident and line.commit_index not in fix_indices:
                origins_by_commit.setdefault(line.commit_index, set()).add(line.origin)
    commit_indices = sorted(origins_by_commit, reverse=True)
    commits = walker.objects.read_commits([walker.commits[index].id for index in commit_indices])
    inducing_commits = tuple(
        InducingCommit(commit.id, commit.subject, _locate_origins(walker.blame, origins_by_commit[index]))
        for index, commit in zip(commit_indices, commits, strict=True)
    )
    skipped_files = {
        file.path: file.skip_message
        for change in changes
        for file in change.analysis.files
        if file.skip_message
    }
    fix_ids = {change.node.id for change in changes}
    return Trace(fix_id, szz, inducing_commits, skipped_files, _select_top_candidates(candidates, fix_ids))


def _list_candidates(
    fix: Change, walker: HistoryWalker, search: FixSearchResult, linked_indices: list[int]
) -> list[CandidateCommit]:
    """Return the commits that the message of `fix` references, or else all that `search` has evidence on."""
    referenced_indices = find_referenced_commits(fix, walker.commits, search, linked_indices)
    entries = [(index, 1.0, [REFERENCE_PHRASE]) for index in referenced_indices] or [
        (ranked.commit_index, ranked.probability, describe_evidence(ranked, fix, walker.commits, search))
        for ranked in rank_commits(fix, walker, search)
    ]
    commits = walker.objects.read_commits([walker.commits[index].id for index, _, _ in entries])
    return [
        CandidateCommit(commit.id, commit.subject, round(probability, 4), tuple(evidence))
        for commit, (_, probability, evidence) in zip(commits, entries, strict=True)
    ]


def _select_top_candidates(
    candidates: list[CandidateCommit], fix_ids: set[str]
) -> tuple[CandidateCommit, ...]:
    """Return the most probable `candidates` outside `fix_ids`, with each commit once."""
    by_id: dict[str, CandidateCommit] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.probability):
        if candidate.commit not in fix_ids:
            by_id.setdefault(candidate.commit, candidate)
    return tuple(by_id.values())[:MAX_CANDIDATE_COUNT]


def _read_fix_changes(walker: HistoryWalker, fix_id: str, tip: str) -> list[Change]:
    """Return the change of `fix_id`, or its merged changes. It need not be an ancestor of `tip`."""
    for _ in walker.walk_unmerged_branch(fix_id, tip):
        pass
    parents = walker.objects.read_commits([fix_id])[0].parents
    commit_ids = walker.objects.read_parent_map([fix_id], parents[:1]) if len(parents) > 1 else [fix_id]
    indices = [index for index in map(walker.commits.find_commit_index, commit_ids) if index is not None]
    with closing(walker.reread_commits(sorted(indices))) as changes:
        return [change for change in changes if not change.is_merge]


def _locate_origins(blame: BlameIndex, origins: set[int]) -> tuple[BlamedLine, ...]:
    """Return the path and line of each of `origins`, except line 0, which denotes a whole commit."""
    line_origins = sorted(origin for origin in origins if get_line_number(origin))
    paths = {
        revision_id: blame.get_path(revision_id) for revision_id in set(map(get_revision_id, line_origins))
    }
    return tuple(
        BlamedLine(paths[get_revision_id(origin)], get_line_number(origin)) for origin in line_origins
    )
