"""The first stage of mining: all the work that needs only one commit, in any process and any order."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from msgspec import Struct

from foreshock.diff_analysis.records import CommitAnalysis
from foreshock.features.content.extraction import extract_content_features
from foreshock.features.content.records import ContentFeatures
from foreshock.fix_detection.messages import is_bot
from foreshock.git.object_database import ObjectDatabase, ParentMap
from foreshock.git.records import Commit
from foreshock.history.commit_order import list_merge_groups
from foreshock.history.commit_summary import CommitSummary, summarize_commit
from foreshock.history.walker import analyze_commits
from foreshock.mining.config import MiningConfig
from foreshock.mining.hunk_keys import HunkHashes, hash_hunks
from foreshock.mining.profile import Profile
from foreshock.store.records import FixStatus
from foreshock.szz.records import FixSearchResult


class CommitTask(NamedTuple):
    """A commit to prepare, with the facts about its merge group that the commit itself lacks."""

    commit_id: str
    mainline_commit_id: str
    group_size: int
    merged_commit_count: int
    """The number of non-merge commits in the group."""


class PreparedCommit(Struct, gc=False):
    """What the reducer needs of one commit. It holds no source text and no parse tree."""

    summary: CommitSummary
    group_size: int
    group_date: int
    """The committer date of the mainline commit that ends the merge group."""
    content: ContentFeatures | None = None
    """None for a merge, like the fields below."""
    fix_status: FixStatus | None = None
    fix_search: FixSearchResult | None = None
    missing_blobs: list[str] | None = None
    hunk_hashes: HunkHashes | None = None


def iterate_commit_tasks(parent_map: ParentMap, tip: str) -> Iterator[CommitTask]:
    """Yield a task for each commit of `parent_map`, in the order in which they reached `tip`."""
    for group in list_merge_groups(parent_map, tip):
        merged_commit_count = sum(len(parent_map[commit_id]) < 2 for commit_id in group)
        for commit_id in group:
            yield CommitTask(commit_id, group[-1], len(group), merged_commit_count)


def extract_content(analysis: CommitAnalysis, profile: Profile) -> ContentFeatures:
    """Return the content features of the non-merge commit of `analysis`, with the block rows of `profile`."""
    return extract_content_features(analysis.commit, analysis.files, profile.select_block_edits(analysis))


class CommitPreparer:
    """Runs git and prepares commits for the reducer. A result depends only on its task and `config`."""

    def __init__(self, objects: ObjectDatabase, config: MiningConfig) -> None:
        self._objects, self._config = objects, config
        self._analyzer = config.metadata.create_analyzer(objects)

    def prepare_commits(self, tasks: Sequence[CommitTask]) -> Generator[PreparedCommit]:
        """Yield the prepared commit of each of `tasks`, in order."""
        commit_ids = {
            commit_id: None for task in tasks for commit_id in (task.commit_id, task.mainline_commit_id)
        }
        commits_by_id = {commit.id: commit for commit in self._objects.read_commits(list(commit_ids))}
        commits = [commits_by_id[task.commit_id] for task in tasks]
        base_ids = [next(iter(commits_by_id[task.mainline_commit_id].parents), None) for task in tasks]
        with closing(analyze_commits(self._analyzer, self._objects, commits, base_ids)) as analyses:
            for task, analysis in zip(tasks, analyses, strict=True):
                yield self._prepare_commit(task, analysis, commits_by_id[task.mainline_commit_id])

    def _prepare_commit(
        self, task: CommitTask, analysis: CommitAnalysis, mainline_commit: Commit
    ) -> PreparedCommit:
        commit, profile = analysis.commit, self._config.profile
        prepared = PreparedCommit(summarize_commit(analysis), task.group_size, mainline_commit.committed_at)
        if len(commit.parents) > 1:
            return prepared
        classification = self._config.fix_classifier.classify_commit(
            commit,
            analysis.files,
            mainline_commit if task.group_size > 1 else None,
            task.merged_commit_count,
        )
        prepared.content = extract_content(analysis, profile)
        prepared.fix_status = FixStatus(
            classification.is_fix, classification.fixes_production_code, classification.rule, is_bot(commit)
        )
        if classification.is_fix:
            prepared.fix_search = profile.collect_fix_evidence(analysis, self._objects, classification)
        prepared.hunk_hashes = hash_hunks(analysis, classification.is_fix)
        prepared.missing_blobs = [blob for diff in analysis.diffs for blob in diff.missing_blobs]
        return prepared
