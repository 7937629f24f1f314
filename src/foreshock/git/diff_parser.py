"""Parses the output of `git diff-tree -z --raw -p`.

Paths and ids come from the raw records, which are NUL-separated and unquoted. The patch supplies only
hunks. Each of its content lines starts with a marker, so content cannot be parsed as a header.
"""

import re
from collections.abc import Iterator, Sequence
from mmap import mmap
from typing import NamedTuple

from foreshock.git.records import DiffSkipReason, FileDiff, Hunk, ParentFile, decode_path

DiffOutput = bytes | mmap
SKIP_REASONS_BY_MODE = {"120000": DiffSkipReason.SYMLINK, "160000": DiffSkipReason.SUBMODULE}
NO_NEWLINE_MARKER = b"\n\\ No newline at end of file"
HUNK_HEADER = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@[^\n]*")
MERGE_HUNK_HEADER = re.compile(rb"\n@@@+ [-\d, ]+\+(\d+),\d+ @@@[^\n]*")
MERGE_INDEX_LINE = re.compile(rb"\nindex ([0-9a-f,.]+)")
_PLUS, _MINUS = b"+-"


class TreeEntry(NamedTuple):
    """A path's mode and object id on one side of a diff."""

    mode: str
    blob: str
    path: str

    @property
    def is_file(self) -> bool:
        """Whether the entry is a regular file."""
        return self.mode.startswith("100")


class RawRecord(NamedTuple):
    """One record of `--raw` output: a path's status, and its entry in each parent and in the result."""

    status: str
    parents: list[TreeEntry]
    result: TreeEntry

    @property
    def blob_ids(self) -> set[str]:
        """The ids of the regular files and symbolic links on all sides."""
        return {entry.blob for entry in (*self.parents, self.result) if entry.mode.startswith(("100", "120"))}

    def to_file_diff(self) -> FileDiff:
        """Convert the record to a `FileDiff` with no hunks."""
        result = self.result
        parent_files = [
            ParentFile(index, entry.path, entry.blob, [])
            for index, entry in enumerate(self.parents)
            if entry.is_file
        ]
        mode = self.parents[0].mode if self.status == "D" else result.mode
        blob = result.blob if result.is_file else None
        status, skip_reason = self.status[:1], SKIP_REASONS_BY_MODE.get(mode)
        source_path = self.parents[0].path if status == "R" else None
        return FileDiff(result.path, blob, parent_files, [], skip_reason, (), status, source_path)


def parse_raw_records(output: DiffOutput, offset: int) -> tuple[list[RawRecord], int]:
    """Parse the raw records at `offset` in `output`, and return them with the offset after the last."""
    records = []
    while output[offset : offset + 1] == b":":
        end = _find_delimiter(output, b"\0", offset)
        metadata = output[offset:end].decode("ascii")
        *fields, status = metadata.lstrip(":").split(" ")
        side_count = metadata.count(":") + 1
        paths = []
        for _ in range(side_count if side_count > 2 or status.startswith("R") else 1):
            offset, end = end + 1, _find_delimiter(output, b"\0", end + 1)
            paths.append(decode_path(output[offset:end]))
        offset = end + 1
        paths *= side_count // len(paths)
        sides = zip(fields[:side_count], fields[side_count:], paths, strict=True)
        *parents, result = (TreeEntry(*side) for side in sides)
        records.append(RawRecord(status, parents, result))
    return records, offset


def split_commits(output: DiffOutput, ids: Sequence[str]) -> Iterator[tuple[list[RawRecord], bytes]]:
    """Yield the raw records and patch of each commit in `ids`. Raise `ValueError` if `output` is invalid."""
    offset = 0
    for commit_id, next_id in zip(ids, [*ids[1:], None], strict=False):
        header = commit_id.encode() + b"\0"
        if output[offset : offset + len(header)] != header:
            raise ValueError(f"expected commit {commit_id}")
        records, offset = parse_raw_records(output, offset + len(header))
        patch_start = offset = offset + (output[offset : offset + 1] == b"\0")
        if output[offset : offset + 5] == b"diff ":
            if next_id is None:
                offset = len(output)
            else:
                offset = _find_delimiter(output, f"\n{next_id}\0".encode(), offset) + 1
        yield records, output[patch_start : max(patch_start, offset - 1)]


def parse_file_diffs(records: list[RawRecord], patch: bytes) -> list[FileDiff]:
    """Combine a commit's raw `records` with the hunks in `patch`. Raise `ValueError` if they disagree."""
    if not records:
        return []
    if len(records[0].parents) > 1:
        return _parse_merge_diffs(records, patch)
    sections = patch.split(b"\ndiff --git ")
    # git prints a type change as two sections: a deletion, then an addition.
    if len(sections) != len(records) + sum(record.status == "T" for record in records):
        raise ValueError("the patch does not match the raw records")
    diffs, section_index = [], -1
    for record in records:
        section_index += 1 + (record.status == "T")
        diff = record.to_file_diff()
        diffs.append(diff)
        if diff.skip_reason:
            continue
        header, *parts = HUNK_HEADER.split(sections[section_index])
        if parts:
            diff.hunks = _parse_hunks(parts)
            if diff.parent_files:
                diff.parent_files[0].hunks.extend(diff.hunks)
        elif b"\nBinary files " in header:
            diff.skip_reason = DiffSkipReason.BINARY
        elif record.status == "M":
            diff.skip_reason = DiffSkipReason.MODE_ONLY
    return diffs


def _parse_hunks(parts: list[bytes]) -> list[Hunk]:
    """Parse `parts`, which repeats the four groups of `HUNK_HEADER` followed by the hunk's body."""
    hunks = []
    parts[-1] = parts[-1].replace(NO_NEWLINE_MARKER, b"")
    groups = [iter(parts)] * 5
    for old_line, old_size, new_line, new_size, body in zip(*groups, strict=True):
        old_count = int(old_size) if old_size else 1
        new_count = int(new_size) if new_size else 1
        deleted, _, added = body.partition(b"\n+")
        fields = (
            # For an empty side, git prints the number of the line before the hunk.
            int(old_line) - (old_count > 0),
            old_count,
            int(new_line) - (new_count > 0),
            new_count,
            deleted[2:].replace(b"\n-", b"\n"),
            added.replace(b"\n+", b"\n"),
        )
        hunks.append(tuple.__new__(Hunk, fields))  # Twice as fast as the constructor.
    return hunks


def _parse_merge_diffs(records: list[RawRecord], patch: bytes) -> list[FileDiff]:
    # A file that was only renamed has no section, so sections are matched to records by blob ids.
    sections = {
        index_line[1].decode(): section
        for section in patch.split(b"\ndiff --combined ")
        if (index_line := MERGE_INDEX_LINE.search(section))
    }
    diffs = []
    for record in records:
        diff = record.to_file_diff()
        diffs.append(diff)
        section = sections.get(f"{','.join(entry.blob for entry in record.parents)}..{record.result.blob}")
        if diff.skip_reason or diff.blob is None or section is None:
            continue
        header, *parts = MERGE_HUNK_HEADER.split(section)
        if b"\nBinary files " in header:
            diff.skip_reason = DiffSkipReason.BINARY
            continue
        runs = _list_marker_runs(parts, len(record.parents))
        hunks_by_parent = [_build_parent_hunks(runs, index) for index in range(len(record.parents))]
        diff.hunks = hunks_by_parent[0]
        for parent_file in diff.parent_files:
            parent_file.hunks.extend(hunks_by_parent[parent_file.parent_index])
    return diffs


def _list_marker_runs(parts: list[bytes], parent_count: int) -> list[tuple[int, bytes, int]]:
    """Return the new line index, the markers and the line count of each run of equally marked lines."""
    find_runs = re.compile(rb"(\n.{%d}).*+(?:\1.*+)*+" % parent_count).finditer
    runs = []
    for start, body in zip(parts[::2], parts[1::2], strict=True):
        line_index = max(int(start) - 1, 0)
        for run in find_runs(body):
            markers, line_count = run[1][1:], run[0].count(b"\n")
            runs.append((line_index, markers, line_count))
            if _MINUS not in markers:
                line_index += line_count
    return runs


def _build_parent_hunks(runs: list[tuple[int, bytes, int]], parent_index: int) -> list[Hunk]:
    """Return the hunks against `parent_index`, given the `runs` of a combined diff."""
    ranges: list[list[int]] = []
    for line_index, markers, line_count in runs:
        if (marker := markers[parent_index]) in (_PLUS, _MINUS):
            if not ranges or ranges[-1][0] + ranges[-1][1] != line_index:
                ranges.append([line_index, 0, 0])
            ranges[-1][1 if marker == _PLUS else 2] += line_count
    hunks, line_delta = [], 0
    for new_start, new_count, old_count in ranges:
        hunks.append(Hunk(new_start - line_delta, old_count, new_start, new_count))
        line_delta += new_count - old_count
    return hunks


def _find_delimiter(output: DiffOutput, delimiter: bytes, start: int) -> int:
    offset = output.find(delimiter, start)
    if offset < 0:
        raise ValueError("unexpected end of output")
    return offset
