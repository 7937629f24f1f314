"""The second stage of mining: the work that needs history, in commit order and in one process."""

from array import array
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from foreshock.features.content.records import ContentFeatures
from foreshock.features.extraction import extract_features
from foreshock.features.history_state import HistoryState
from foreshock.features.records import FeatureRows
from foreshock.features.state_update import record_fix, update_history_state
from foreshock.git.object_database import ObjectDatabase, ParentMap
from foreshock.git.records import Commit, FileDiff
from foreshock.history.changes import Change
from foreshock.history.commit_summary import summarize_commit
from foreshock.history.walker import HistoryWalker
from foreshock.mining.config import MiningConfig
from foreshock.mining.hunk_keys import build_hunk_keys
from foreshock.mining.preparation import PreparedCommit, extract_content, iterate_commit_tasks
from foreshock.mining.workers import PreparationCost, prepare_commits
from foreshock.store.history_store import StoredHistory
from foreshock.store.records import FixStatus, ScoredLink, SzzLinks
from foreshock.szz.records import InducingLine


class ReducedCommit(NamedTuple):
    """A commit with its feature rows and labels. A merge has only `change`."""

    change: Change
    features: FeatureRows | None = None
    fix_status: FixStatus | None = None
    """None for an unmerged commit."""
    links: SzzLinks | None = None
    missing_blobs: list[str] | None = None
    hunk_keys: set[int] | None = None


class Reducer:
    """Continues a stored history in memory. It writes nothing to the store."""

    def __init__(self, objects: ObjectDatabase, history: StoredHistory, config: MiningConfig) -> None:
        self.walker = HistoryWalker(objects, history, config.metadata)
        self.state = HistoryState(history, is_empty=not history.commit_count)
        self.preparation_cost = PreparationCost()
        self._config = config
        self._group_fixes: list[tuple[Change, ContentFeatures, list[InducingLine]]] = []

    def reduce_mainline(self, tip: str, parent_map: ParentMap, jobs: int) -> Generator[ReducedCommit]:
        """Yield the commits of `parent_map` as merged into the mainline `tip`, using up to `jobs` workers."""
        self.walker.check_capacity(len(parent_map))
        tasks = iterate_commit_tasks(parent_map, tip)
        prepared_commits = prepare_commits(
            self.walker.objects, self._config, tasks, len(parent_map), jobs, self.preparation_cost
        )
        starts_group = True
        with closing(prepared_commits):
            for prepared in prepared_commits:
                if starts_group:
                    self.walker.begin_merge_group(prepared.group_size, prepared.group_date)
                reduced = self._reduce_commit(prepared)
                if starts_group := reduced.change.ends_merge_group:
                    # A pull request's title is known only at its merge, so its fixes count from there.
                    for fix, content, inducing_lines in self._group_fixes:
                        record_fix(fix, content, inducing_lines, self.state)
                    self._group_fixes.clear()
                    self.state.pending_block_moves.clear()
                yield reduced

    def reduce_unmerged_branch(self, head: str, tip: str) -> Generator[ReducedCommit]:
        """Yield the ancestors of `head` that the mainline `tip` lacks, with features and without labels."""
        with closing(self.walker.walk_unmerged_branch(head, tip)) as changes:
            for change in changes:
                yield ReducedCommit(change, None if change.is_merge else self._reduce_analyzed_change(change))

    def reduce_pending_commit(self, commit: Commit, diffs: list[FileDiff]) -> tuple[Change, FeatureRows]:
        """Add `commit`, which exists only as `diffs`, as the next to be merged, and return its features."""
        analysis = self.walker.analyzer.analyze_commit(commit, diffs)
        self.walker.begin_merge_group(1, commit.committed_at)
        change = self.walker.add_commit(summarize_commit(analysis), is_merged=False, analysis=analysis)
        return change, self._reduce_analyzed_change(change)

    def _reduce_commit(self, prepared: PreparedCommit) -> ReducedCommit:
        change = self.walker.add_commit(prepared.summary, is_merged=True)
        content, fix_status, links = prepared.content, prepared.fix_status, None
        if content is None or fix_status is None:
            return ReducedCommit(change)
        features = self._reduce_content(change, content)
        if fix_status.is_fix:
            lines_by_variant = self._config.profile.find_inducing_lines(
                change, self.walker, prepared.fix_search
            )
            candidates = _build_scored_links(lines_by_variant["default"])
            lines_by_variant["default"] = [line for line in lines_by_variant["default"] if line.is_confident]
            if fix_status.fixes_production_code:
                self._group_fixes.append((change, content, lines_by_variant["default"]))
            origins = {variant: _serialize_origins(lines) for variant, lines in lines_by_variant.items()}
            links = SzzLinks(change.node.mainline_index, change.node.landed_at, origins, candidates)
        hunk_keys = build_hunk_keys(prepared.hunk_hashes, change.files) if prepared.hunk_hashes else None
        return ReducedCommit(change, features, fix_status, links, prepared.missing_blobs, hunk_keys)

    def _reduce_analyzed_change(self, change: Change) -> FeatureRows:
        return self._reduce_content(change, extract_content(change.analysis, self._config.profile))

    def _reduce_content(self, change: Change, content: ContentFeatures) -> FeatureRows:
        # Extracting before the update keeps a commit out of its own features.
        features = extract_features(change, content, self.walker, self.state)
        update_history_state(change, content, self.state)
        return features


def _build_scored_links(lines: list[InducingLine]) -> list[ScoredLink]:
    lines_by_commit: dict[int, list[InducingLine]] = {}
    for line in lines:
        lines_by_commit.setdefault(line.commit_index, []).append(line)
    return [ScoredLink(group[0].probability, _serialize_origins(group)) for group in lines_by_commit.values()]


def _serialize_origins(lines: list[InducingLine]) -> bytes:
    return array("q", sorted({line.origin for line in lines})).tobytes()
