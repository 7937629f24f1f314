"""Builds datasets from stored feature rows and SZZ links."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from foreshock.datasets.blamed_origins import (
    BlamedOrigins,
    collect_blamed_origins,
    load_blamed_origins,
    read_fixes,
)
from foreshock.datasets.commit_texts import read_commit_texts
from foreshock.datasets.dataset import Checkpoint, Dataset
from foreshock.datasets.soft_labels import match_links_to_rows
from foreshock.features.line_extraction import LineFeatures, extract_line_features
from foreshock.features.registry import COLUMNS
from foreshock.git.records import decode_path
from foreshock.git.repository import Repository
from foreshock.history.changes import Change
from foreshock.history.line_origin import make_commit_origin, make_origin
from foreshock.history.records import CommitNode
from foreshock.history.walker import HistoryWalker
from foreshock.mining.config import MiningConfig
from foreshock.models.rows import FeatureMatrix, Level, Rows
from foreshock.store.history_store import StoredHistory


class SerializedRow(Protocol):
    """A commit's or block's features as the store holds them."""

    @property
    def values(self) -> bytes: ...

    @property
    def tokens(self) -> bytes: ...


class _UnlabeledRows(NamedTuple):
    """Rows before labeling. A row is defective if a fix blames an origin from its start up to its stop."""

    rows: Rows
    commit_indices: list[int]
    nodes: list[CommitNode]
    origin_starts: list[int]
    origin_stops: list[int]
    location_columns: dict[str, Any]


class DatasetLoader:
    """Reads datasets and checkpoints from `history`, which was mined from `repository` under `config`."""

    def __init__(
        self, repository: Repository, history: StoredHistory, config: MiningConfig, jobs: int
    ) -> None:
        self.repository, self.history, self.config, self.jobs = repository, history, config, jobs
        self.profile = config.profile
        self._datasets: dict[tuple[Level, str], Dataset] = {}

    @cached_property
    def walker(self) -> HistoryWalker:
        """For rereading mined commits. Adding commits to it would change what its other users see."""
        return HistoryWalker(self.repository.objects, self.history, self.config.metadata)

    @cached_property
    def root_commit_ids(self) -> frozenset[str]:
        """Identifies the repository to a pool, which must not have been trained on it."""
        return frozenset([self.history.get_node(0).id])

    @cached_property
    def _checkpoint_counts(self) -> list[int]:
        return [0, *self.history.list_checkpoints()]

    def get_checkpoint(self, commit_count: int) -> Checkpoint:
        """Return the point in history after the first `commit_count` commits."""
        if not commit_count:
            return Checkpoint(0, None, self.history.get_node(0).landed_at)
        node = self.history.get_node(commit_count - 1)
        return Checkpoint(commit_count, node.id, node.landed_at)

    def list_checkpoints(self) -> list[Checkpoint]:
        """Return every checkpoint, starting with the one before the first commit."""
        return [self.get_checkpoint(commit_count) for commit_count in self._checkpoint_counts]

    def find_checkpoint(self, commit_index: int) -> Checkpoint:
        """Return the checkpoint whose models score the commit at `commit_index`: the last one before it."""
        counts = self._checkpoint_counts
        return self.get_checkpoint(counts[bisect_right(counts, commit_index) - 1])

    def get_dataset(self, level: Level, szz: str | None = None) -> Dataset:
        """Return all rows of `level`, labeled by the variant `szz`. The result is cached."""
        key = level, szz or "default"
        if key not in self._datasets:
            self._datasets[key] = self.load_dataset(*key)
        return self._datasets[key]

    def load_dataset(
        self, level: Level, szz: str, commit_count: int | None = None, limit: int | None = None
    ) -> Dataset:
        """Load the last `limit` rows of `level`, labeled by `szz`, as of the first `commit_count` commits.

        At the line level, `limit` counts commits.
        """
        end = self.get_checkpoint(self.history.commit_count if commit_count is None else commit_count)
        read_rows = {"commit": self._read_commits, "block": self._read_blocks, "line": self._read_lines}[
            level
        ]
        rows, commit_indices, nodes, starts, stops, location_columns = read_rows(szz, end.commit_count, limit)
        fixes = read_fixes(self.history, end.commit_count, min(commit_indices, default=0))
        origin_ranges = np.array(starts, np.int64), np.array(stops, np.int64)
        fix_index, fixed_at = collect_blamed_origins(fixes, szz).find_first_fixes(*origin_ranges)
        is_ma_szz = "ma" in (szz, self.profile.szz_name)
        return Dataset(
            rows=rows,
            commit_index=np.array(commit_indices, np.int64),
            mainline_index=np.array([node.mainline_index for node in nodes], np.int64),
            fix_index=fix_index,
            fixed_at=fixed_at,
            is_bot=rows.column("is_bot" if level == "commit" else "commit_is_bot") > 0,
            end=end,
            szz=szz,
            is_ma_szz=is_ma_szz,
            links=None if is_ma_szz else match_links_to_rows(fixes, *origin_ranges),
            **location_columns,
        )

    def load_blamed_origins(self, szz: str, commit_count: int) -> BlamedOrigins:
        """Load the line origins that the variant `szz` blames in the first `commit_count` commits."""
        return load_blamed_origins(self.history, szz, commit_count)

    def build_rows(
        self, level: Level, nodes: Sequence[CommitNode], stored_rows: Sequence[SerializedRow]
    ) -> Rows:
        """Deserialize `stored_rows` of `level`. `nodes` gives each row's commit."""
        tokens = np.empty(len(stored_rows), object)
        for index, row in enumerate(stored_rows):
            tokens[index] = np.frombuffer(row.tokens, np.uint32, len(row.tokens) // 4)
        values = deserialize_matrix(level, [row.values for row in stored_rows])
        return self._make_rows(level, nodes, values, tokens)

    def _make_rows(
        self,
        level: Level,
        nodes: Sequence[CommitNode],
        values: FeatureMatrix,
        tokens: NDArray[Any] | None = None,
    ) -> Rows:
        return Rows(
            level,
            COLUMNS[level],
            values,
            commits=np.array([node.id for node in nodes], object),
            landed_at=np.array([node.landed_at for node in nodes], np.float64),
            tokens=tokens,
            read_texts=partial(read_commit_texts, self.repository),
            root_commit_ids=self.root_commit_ids,
            profile=self.profile.name,
        )

    def _read_commits(self, szz: str, commit_count: int, limit: int | None) -> _UnlabeledRows:
        entries = list(islice(self.history.iterate_commit_rows(commit_count), limit))[::-1]
        commit_indices, nodes = [index for index, _ in entries], [row.node for _, row in entries]
        starts = [make_commit_origin(index) for index in commit_indices]
        stops = [make_commit_origin(index + 1) for index in commit_indices]
        rows = self.build_rows("commit", nodes, [row for _, row in entries])
        return _UnlabeledRows(rows, commit_indices, nodes, starts, stops, {})

    def _read_blocks(self, szz: str, commit_count: int, limit: int | None) -> _UnlabeledRows:
        newest_first = (
            (index, block)
            for index, blocks in self.history.iterate_block_rows(commit_count)
            for block in reversed(blocks)
        )
        entries = list(islice(newest_first, limit))[::-1]
        commit_indices, blocks = [index for index, _ in entries], [block for _, block in entries]
        nodes = [self.walker.commits[index] for index in commit_indices]
        location_columns = {
            "file": np.array([decode_path(block.path) for block in blocks], object),
            "block": np.array([decode_path(block.address) for block in blocks], object),
            "line": np.array([block.start_line for block in blocks], np.int64),
            "end_line": np.array([block.end_line for block in blocks], np.int64),
        }
        starts = [make_origin(block.revision_id, block.start_line) for block in blocks]
        stops = [make_origin(block.revision_id, block.end_line + 1) for block in blocks]
        rows = self.build_rows("block", nodes, blocks)
        return _UnlabeledRows(rows, commit_indices, nodes, starts, stops, location_columns)

    def _read_lines(self, szz: str, commit_count: int, limit: int | None) -> _UnlabeledRows:
        """Extract the added code lines of the last `limit` defective commits. Line rows are not stored."""
        defective_indices = self.load_blamed_origins(szz, commit_count).list_commit_indices()
        commit_indices, paths, origins, line_numbers, values = [], [], [], [], []
        for change, lines in self._extract_lines(defective_indices[-limit:] if limit else defective_indices):
            for file_index, line_number in zip(lines.file_indices, lines.line_numbers, strict=True):
                commit_indices.append(change.commit_index)
                paths.append(change.files[file_index].path)
                origins.append(make_origin(change.files[file_index].revision_id, line_number))
            line_numbers += lines.line_numbers
            values.append(lines.values.tobytes())
        nodes = [self.walker.commits[index] for index in commit_indices]
        location_columns = {"file": np.array(paths, object), "line": np.array(line_numbers, np.int64)}
        rows = self._make_rows("line", nodes, deserialize_matrix("line", values))
        stops = [origin + 1 for origin in origins]
        return _UnlabeledRows(rows, commit_indices, nodes, origins, stops, location_columns)

    def _extract_lines(self, commit_indices: list[int]) -> Iterator[tuple[Change, LineFeatures]]:
        with closing(self.walker.reread_commits(commit_indices)) as changes:
            for change in changes:
                index = change.commit_index
                for _, file_rows in self.history.iterate_file_rows(index + 1, index):
                    yield change, extract_line_features(change, change.analysis.files, file_rows, self.walker)


def deserialize_matrix(level: str, serialized_rows: Sequence[bytes]) -> FeatureMatrix:
    """Stack `serialized_rows`, each packed float32 values in the column order of `level`."""
    return np.frombuffer(bytearray().join(serialized_rows), np.float32).reshape(-1, len(COLUMNS[level]))
