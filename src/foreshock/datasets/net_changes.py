"""Measures several commits as one change: their net diff, from the history before them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from foreshock.datasets.commit_texts import build_commit_text
from foreshock.datasets.loader import DatasetLoader, SerializedRow
from foreshock.features.extraction import extract_features
from foreshock.features.records import FeatureRows
from foreshock.fix_detection.messages import is_bot
from foreshock.git.diff_stream import diff_commits
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Commit, FileDiff
from foreshock.history.changes import Change
from foreshock.history.commit_summary import summarize_commit
from foreshock.history.records import CommitNode
from foreshock.history.walker import HistoryWalker
from foreshock.mining.preparation import extract_content
from foreshock.mining.reducer import Reducer
from foreshock.models.rows import CommitText, Rows
from foreshock.store.history_store import StoredHistory
from foreshock.store.records import CommitRow

PENDING_COMMIT_ID = "0" * 40
REFERENCE_COMMIT_COUNT = 400
"""The reference covers this many commits, or more if they make up fewer than `MIN_REFERENCE_CHANGES`."""
MIN_REFERENCE_CHANGES = 100
MAX_REFERENCE_COMMITS = 1_500


class NetChange(NamedTuple):
    """A net diff as one commit, with its features and the walker that it was added to."""

    change: Change
    features: FeatureRows
    walker: HistoryWalker


def make_net_commit(commits: Sequence[tuple[Commit, CommitNode]], base: str | None, date: int) -> Commit:
    """Return the commit that squashes the non-merge `commits` onto `base` at the Unix time `date`.

    It has the author and message of the commit that adds the most lines, a person's if there is one.
    """
    commit, _ = max(commits, key=lambda pair: (not is_bot(pair[0]), pair[1].lines_added))
    return replace(commit, id=PENDING_COMMIT_ID, parents=(base,) if base else (), committed_at=date)


class HistoryReplay:
    """Restores the state after any commit from `start` to `stop`, which the store keeps only per batch.

    `stop` must end a merge group. The caller closes the replay.
    """

    def __init__(self, datasets: DatasetLoader, start: int, stop: int) -> None:
        self._datasets, objects = datasets, datasets.repository.objects
        batch = StoredHistory(datasets.history.database, start)
        tip = datasets.history.get_node(stop - 1).id
        self._reducer = Reducer(objects, batch, datasets.config)
        parent_map = objects.read_parent_map([tip], [batch.tip] if batch.tip else [])
        self._commits = self._reducer.reduce_mainline(tip, parent_map, jobs=1)

    def close(self) -> None:
        """Stop the git processes of the replay."""
        self._commits.close()

    def measure_change(
        self, commit_count: int, commit: Commit, diffs: list[FileDiff], objects: ObjectDatabase
    ) -> NetChange:
        """Measure `commit`, which has `diffs` in `objects`, as if after the first `commit_count` commits.

        `commit_count` must not decrease between calls. The change does not enter the replayed state.
        """
        reducer, config = self._reducer, self._datasets.config
        while reducer.walker.commits.commit_count < commit_count:
            next(self._commits)
        prefix = copy(self._datasets.history)
        prefix.commit_count, prefix.timestamp = commit_count, reducer.walker.timestamp
        walker = HistoryWalker(objects, prefix, config.metadata)
        analysis = walker.analyzer.analyze_commit(commit, diffs)
        walker.begin_merge_group(1, commit.committed_at)
        change = walker.add_commit(summarize_commit(analysis), is_merged=False, analysis=analysis)
        features = extract_features(change, extract_content(analysis, config.profile), walker, reducer.state)
        return NetChange(change, features, walker)


def load_recent_changes(datasets: DatasetLoader, commit_count: int) -> Rows | None:
    """Return a row for each recent mainline change among the first `commit_count` commits, without bots'.

    Return None if each is a single commit, so that the commit rows already describe them.
    """
    groups = _list_recent_groups(datasets, commit_count)
    merged_groups = [group for group in groups if len(group) > 1]
    if not merged_groups:
        return None
    objects, graph = datasets.repository.objects, datasets.walker.commits
    merges = [graph[group[0].node.mainline_index] for group in merged_groups]
    ids = [node.id for node in merges] + [row.node.id for group in merged_groups for row in group]
    commits = {commit.id: commit for commit in objects.read_commits(ids)}
    net_commits: dict[str, Commit] = {}
    entries: list[tuple[CommitNode, SerializedRow]] = [
        (rows[0].node, rows[0]) for rows in groups if len(rows) == 1
    ]
    with closing(HistoryReplay(datasets, merges[0].parents[0] + 1, merges[-1].mainline_index + 1)) as replay:
        for merge, group in zip(merges, merged_groups, strict=True):
            base = graph[merge.parents[0]].id
            members = [(commits[row.node.id], row.node) for row in group]
            commit = net_commits[merge.id] = make_net_commit(members, base, commits[merge.id].committed_at)
            diffs = diff_commits(objects, base, merge.id)
            entries.append(
                (merge, replay.measure_change(merge.parents[0] + 1, commit, diffs, objects).features)
            )
    rows = datasets.build_rows("commit", [node for node, _ in entries], [row for _, row in entries])

    def read_texts(commit_ids: Sequence[str]) -> Iterator[CommitText]:
        for commit_id in commit_ids:
            commit = net_commits.get(commit_id) or objects.read_commits([commit_id])[0]
            yield build_commit_text(
                commit.message, diff_commits(objects, next(iter(commit.parents), None), commit_id)
            )

    return replace(rows, read_texts=read_texts)


def _list_recent_groups(datasets: DatasetLoader, commit_count: int) -> list[list[CommitRow]]:
    """Return the non-merge commits of each recent merge group that a person contributed to, oldest first."""
    newest_first = (row for _, row in datasets.history.iterate_commit_rows(commit_count))
    groups: list[list[CommitRow]] = []
    total_count = human_count = 0
    for _, group in groupby(newest_first, lambda row: row.node.mainline_index):
        rows = list(islice(group, MAX_REFERENCE_COMMITS + 1))[::-1]
        total_count += len(rows)
        if total_count > MAX_REFERENCE_COMMITS:
            break
        if not all(row.fix_status.is_bot for row in rows):
            groups.append(rows)
            human_count += len(rows)
        if human_count >= REFERENCE_COMMIT_COUNT and len(groups) >= MIN_REFERENCE_CHANGES:
            break
    return groups[::-1]
