"""The second stage of ranked SZZ, the default variant: selects the commits and lines to blame.

It needs the history but no source text, so mining runs it in the reducer.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from foreshock.history.changes import Change
from foreshock.history.commit_graph import CommitGraph
from foreshock.history.line_origin import UNKNOWN_ORIGIN, get_commit_index, make_commit_origin
from foreshock.history.walker import HistoryWalker
from foreshock.szz.ranking import RankedCommit, rank_commits
from foreshock.szz.records import CandidateKind, CandidateLine, FixSearchResult, InducingLine
from foreshock.szz.variants import is_meta_change

MIN_CONFIDENT_PROBABILITY = 0.3
"""`trace` blames the top candidate from this probability, which about maximizes F1."""
MIN_LABEL_PROBABILITY = 0.5
"""A label needs a cause that is more likely than not. Less probable links only contribute to soft labels."""
MIN_CANDIDATE_PROBABILITY = 0.03
MAX_CANDIDATE_COUNT = 5
MAX_FIXED_BLOCKS = 10


class ResolvedLine(NamedTuple):
    """A `CandidateLine` with its `origin` from blame. `path` and `line` refer to the fix's parent."""

    kind: CandidateKind
    origin: int
    path: str
    line: int
    block_address: str | None


type LinesByCommit = dict[int, list[ResolvedLine]]


def run_ranked_szz(
    fix: Change,
    walker: HistoryWalker,
    search: FixSearchResult,
    min_probability: float = MIN_CONFIDENT_PROBABILITY,
) -> list[InducingLine]:
    """Return the lines of the most probable causes of `fix`, given `search` from `collect_fix_evidence`.

    Ancestors that the message references take precedence over the ranking of the commits in `walker`.
    The top-ranked commit is confident from `min_probability`.
    """
    lines_by_commit = _resolve_lines(search.candidate_lines, fix, walker)
    if referenced_indices := find_referenced_commits(fix, walker.commits, search, lines_by_commit):
        return [
            line
            for index in referenced_indices
            for line in _link_lines(index, lines_by_commit[index], search.fix_probability, is_confident=True)
        ]
    ranking = rank_commits(fix, walker, search)
    block_causes = _select_block_causes(ranking, lines_by_commit)
    inducing_lines = []
    for rank, (index, probability, _) in enumerate(ranking):
        is_confident = rank == 0 and probability >= min_probability
        lines = lines_by_commit[index]
        if index in block_causes:
            block_probability, block_lines = block_causes[index]
            probability, lines = max(probability, block_probability), lines if is_confident else block_lines
            is_confident |= block_lines[0].kind == "rewritten" or probability >= MIN_CONFIDENT_PROBABILITY
        if is_confident or (rank < MAX_CANDIDATE_COUNT and probability >= MIN_CANDIDATE_PROBABILITY):
            inducing_lines += _link_lines(index, lines, probability * search.fix_probability, is_confident)
    return inducing_lines


def find_referenced_commits(
    fix: Change, commits: CommitGraph, search: FixSearchResult, blamed_indices: Iterable[int]
) -> list[int]:
    """Return the ancestors of `fix` among `commits` that its message references, according to `search`.

    A referenced merge stands for those of `blamed_indices` that it merged.
    """
    referenced_indices = []
    for index in map(commits.find_commit_index, search.referenced_commit_ids):
        if index is None or index >= fix.commit_index or not commits.is_ancestor(index, fix.commit_index):
            continue
        if len(commits[index].parents) > 1:
            referenced_indices += [
                merged for merged in blamed_indices if commits[merged].mainline_index == index
            ]
        else:
            referenced_indices.append(index)
    return list(dict.fromkeys(referenced_indices))


def _resolve_lines(
    candidate_lines: Iterable[CandidateLine], fix: Change, walker: HistoryWalker
) -> LinesByCommit:
    """Group the `candidate_lines` of `fix` by the commit of `walker` that wrote them, except meta-changes."""
    lines_by_commit: LinesByCommit = defaultdict(list)
    for file_index, old_line, kind, block_address in candidate_lines:
        file = fix.files[file_index]
        origin = walker.blame.resolve_origin(file.get_origin(old_line))
        if origin != UNKNOWN_ORIGIN and not is_meta_change(walker.commits[index := get_commit_index(origin)]):
            lines_by_commit[index].append(
                ResolvedLine(kind, origin, file.old_path or file.path, old_line, block_address)
            )
    return lines_by_commit


def _select_block_causes(
    ranking: Sequence[RankedCommit], lines_by_commit: LinesByCommit
) -> dict[int, tuple[float, list[ResolvedLine]]]:
    """Map the top commit of `ranking` in each fixed Terraform block to its probability and its lines there.

    Blocks are independent, so each may have a different cause among `lines_by_commit`. No named causes exist
    for blocks, so the probability is a heuristic: the commit's share in the block, split among the causes.
    """
    ranked_lines = [
        (commit, line)
        for commit in ranking
        for line in lines_by_commit[commit.commit_index]
        if line.block_address
    ]
    # If any block has rewritten lines, blocks with only insertions usually just propagate the fix.
    rewritten_lines = [(commit, line) for commit, line in ranked_lines if line.kind == "rewritten"]
    blocks: dict[tuple[str, str | None], list[tuple[RankedCommit, ResolvedLine]]] = defaultdict(list)
    for commit, line in rewritten_lines or ranked_lines:
        blocks[line.path, line.block_address].append((commit, line))
    causes: dict[int, tuple[float, list[ResolvedLine]]] = {}
    found_probability = sum(commit.probability for commit in ranking)
    for block_lines in blocks.values() if len(blocks) <= MAX_FIXED_BLOCKS else ():
        top_commit = block_lines[0][0]
        block_probability = sum(
            {commit.commit_index: commit.probability for commit, _ in block_lines}.values()
        )
        probability = found_probability * top_commit.probability / (block_probability or 1)
        earlier_probability, lines = causes.get(top_commit.commit_index, (0.0, []))
        lines += [line for commit, line in block_lines if commit is top_commit]
        causes[top_commit.commit_index] = max(probability, earlier_probability), lines
    return {index: (probability / len(causes), lines) for index, (probability, lines) in causes.items()}


def _link_lines(
    commit_index: int, lines: Sequence[ResolvedLine], probability: float, is_confident: bool
) -> list[InducingLine]:
    """Link the `lines` of the most direct kind, or the commit at `commit_index` alone if there are none."""
    for kind in get_args(CandidateKind):
        if matches := {line.origin: line for line in lines if line.kind == kind}:
            return [
                InducingLine(origin, line.path, line.line, probability, is_confident)
                for origin, line in matches.items()
            ]
    return [InducingLine(make_commit_origin(commit_index), "", 0, probability, is_confident)]
