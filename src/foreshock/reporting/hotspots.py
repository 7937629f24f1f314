"""Finds the directories, files, blocks and symbols with the most bug-inducing changes."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from foreshock.datasets.blamed_origins import load_blamed_origins
from foreshock.datasets.dataset import NOT_FIXED
from foreshock.features.registry import COLUMN_INDICES
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import decode_path
from foreshock.history.blame import BlameIndex
from foreshock.history.commit_graph import CommitGraph
from foreshock.history.line_origin import get_revision_commit_index, make_origin
from foreshock.history.region_history import build_region_map, iterate_region_edits
from foreshock.languages.registry import is_terraform
from foreshock.languages.symbols import extract_symbols, supports_symbols
from foreshock.languages.terraform import parse_outline
from foreshock.languages.terraform.blocks import TerraformParseError
from foreshock.store.history_store import StoredHistory

MAX_HOTSPOT_COMMITS = 5_000
MAX_HOTSPOTS = 12
MAX_PARSED_FILES = 50
"""Symbols are ranked within this many files with the most defects."""
FRESH_LINES_INDEX = COLUMN_INDICES["file"]["fresh_lines"]


@dataclass(frozen=True)
class Hotspot:
    """The change and defect counts of the directory or file `path`, or of the block or symbol `block`."""

    path: str
    """The path at the tip. The root directory is the empty string."""
    block: str | None
    change_count: int
    """The number of commits that changed it. For a file or directory, only commits that added code count."""
    defect_count: int
    """The number of those commits whose lines in it were blamed by a fix."""

    @property
    def defect_rate(self) -> float:
        return self.defect_count / self.change_count


@dataclass(frozen=True)
class Hotspots:
    """The hotspots among changes after the timestamp `since`, in descending order of defect count."""

    since: float
    directories: tuple[Hotspot, ...]
    files: tuple[Hotspot, ...]
    blocks: tuple[Hotspot, ...]
    symbols: tuple[Hotspot, ...]


class _OriginRange(NamedTuple):
    """The line origins, from `start` to `stop`, of a file revision or of `block` within it."""

    commit_index: int
    revision_id: int
    block: str | None
    start: int
    stop: int


class _LabeledEdit(NamedTuple):
    path: str
    block: str | None
    commit_index: int
    defective: bool


def find_hotspots(history: StoredHistory, objects: ObjectDatabase, tip: str) -> Hotspots:
    """Find the hotspots of `history` that exist in `objects` at the commit `tip`, following file renames."""
    first_index, blobs = max(history.commit_count - MAX_HOTSPOT_COMMITS, 0), objects.list_files(tip)
    blamed = load_blamed_origins(history, "default", history.commit_count, first_index)
    blame = BlameIndex(history, CommitGraph(history))

    @cache
    def get_file_id(revision_id: int) -> int:
        return history.get_revision(revision_id).file_id

    revision_ids = {
        path: revision_id
        for path, blob in blobs.items()
        if (revision_id := history.find_latest_revision(path, blob)) is not None
    }
    paths = {get_file_id(revision_id): path for path, revision_id in revision_ids.items()}

    def label_edits(ranges: list[_OriginRange]) -> list[_LabeledEdit]:
        starts = np.array([origins.start for origins in ranges], np.int64)
        stops = np.array([origins.stop for origins in ranges], np.int64)
        labels = (blamed.find_first_fixes(starts, stops)[0] != NOT_FIXED).tolist()
        return [
            _LabeledEdit(paths[file_id], origins.block, origins.commit_index, defective)
            for origins, defective in zip(ranges, labels, strict=True)
            if (file_id := get_file_id(origins.revision_id)) in paths
        ]

    @cache
    def read_block_addresses(path: str) -> set[str]:
        with suppress(TerraformParseError):
            if is_terraform(path) and (content := objects.read_object(blobs[path])) is not None:
                return {block.address for block in parse_outline(content, path).blocks}
        return set()

    def label_symbol_edits(path: str) -> Iterator[_LabeledEdit]:
        table = extract_symbols(path, objects.read_object(blobs[path]) or b"")
        regions = build_region_map((symbol.start_line, symbol.end_line) for symbol in table.symbols)
        for edit in iterate_region_edits(blame, revision_ids[path], regions, MAX_HOTSPOT_COMMITS):
            if (commit_index := get_revision_commit_index(edit.revision_id)) < first_index:
                return
            origins = make_origin(edit.revision_id, 0) + edit.added_lines
            defective = bool((blamed.find_first_fixes(origins, origins + 1)[0] != NOT_FIXED).any())
            yield _LabeledEdit(path, table.symbols[edit.region].name, commit_index, defective)

    file_edits = label_edits(list(_iterate_file_ranges(history, first_index)))
    block_edits = label_edits(list(_iterate_block_ranges(history, first_index)))
    parsable_paths = (file.path for file in _rank_hotspots(file_edits) if supports_symbols(file.path))
    symbol_edits = [
        edit for path in islice(parsable_paths, MAX_PARSED_FILES) for edit in label_symbol_edits(path)
    ]
    rankings = (
        _rank_hotspots(edit._replace(path=posixpath.dirname(edit.path)) for edit in file_edits),
        _rank_hotspots(file_edits),
        (
            hotspot
            for hotspot in _rank_hotspots(block_edits)
            if hotspot.block in read_block_addresses(hotspot.path)
        ),
        _rank_hotspots(symbol_edits),
    )
    since = history.get_node(first_index).landed_at
    return Hotspots(since, *(tuple(islice(ranking, MAX_HOTSPOTS)) for ranking in rankings))


def _iterate_file_ranges(history: StoredHistory, first_index: int) -> Iterator[_OriginRange]:
    for commit_index, rows in history.iterate_file_rows(start=first_index):
        for row in rows:
            # Only added code can be blamed, and a deleted file has no revision.
            if np.frombuffer(row.values, np.float32)[FRESH_LINES_INDEX] > 0:
                start, stop = make_origin(row.revision_id, 1), make_origin(row.revision_id + 1, 0)
                yield _OriginRange(commit_index, row.revision_id, None, start, stop)


def _iterate_block_ranges(history: StoredHistory, first_index: int) -> Iterator[_OriginRange]:
    for commit_index, rows in history.iterate_block_rows(start=first_index):
        for row in rows:
            start, stop = (
                make_origin(row.revision_id, row.start_line),
                make_origin(row.revision_id, row.end_line + 1),
            )
            yield _OriginRange(commit_index, row.revision_id, decode_path(row.address), start, stop)


def _rank_hotspots(edits: Iterable[_LabeledEdit]) -> Iterator[Hotspot]:
    labels_by_location: dict[tuple[str, str | None], dict[int, bool]] = defaultdict(dict)
    for path, block, commit_index, defective in edits:
        labels = labels_by_location[path, block]
        labels[commit_index] = defective or labels.get(commit_index, False)
    hotspots = [
        Hotspot(*location, len(labels), sum(labels.values()))
        for location, labels in labels_by_location.items()
    ]
    hotspots.sort(
        key=lambda hotspot: (-hotspot.defect_count, hotspot.change_count, hotspot.path, hotspot.block or "")
    )
    return (hotspot for hotspot in hotspots if hotspot.defect_count)
