"""The origin of each line of one file revision, and how hunks transform it."""

import zlib
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foreshock.git.records import Hunk
from foreshock.history.line_origin import COSMETIC_FLAG, UNKNOWN_ORIGIN, get_revision_id, make_origin
from foreshock.history.records import FileRevision

NO_REVISION = -1
MIN_VECTORIZED_LINES = 50


class FileBlame(NamedTuple):
    """The origins of the lines of the file revision `revision_id`."""

    revision_id: int
    file_id: int
    origins: array[int]
    delta_depth: int
    """The number of revisions since the last snapshot."""

    def pad_to_length(self, length: int) -> FileBlame:
        """Return this blame with at least `length` lines. An unreadable revision has no recorded lines."""
        missing_count = length - len(self.origins)
        if missing_count <= 0:
            return self
        return self._replace(origins=self.origins + array("q", [UNKNOWN_ORIGIN]) * missing_count)


EMPTY_BLAME = FileBlame(NO_REVISION, NO_REVISION, array("q"), 0)


def flatten_hunks(hunks: list[Hunk]) -> list[int]:
    """Return the old start, old count and new count of each of `hunks` in one flat list."""
    return [number for hunk in hunks for number in (hunk[0], hunk[1], hunk[3])]


def apply_revision(revision_id: int, revision: FileRevision, parents: Sequence[FileBlame]) -> FileBlame:
    """Return the blame of `revision`, given the blame of each of its `parents`.

    As in `git blame`, a line of a merge gets its origin from the first parent that has the line.
    """
    origins, delta_depth = (
        _apply_hunks(parents[0], revision.parents[0][1], revision_id),
        parents[0].delta_depth,
    )
    for line in revision.cosmetic_edits[::2]:
        origins[abs(line) - 1] |= COSMETIC_FLAG
    if len(parents) > 1:
        other_origins = [
            _apply_hunks(parent, hunk_ranges, revision_id)
            for parent, (_, hunk_ranges) in zip(parents[1:], revision.parents[1:], strict=True)
        ]
        delta_depth = max([parent.delta_depth for parent in parents])
        for offset in _iterate_added_offsets(revision.parents[0][1]):
            for candidates in other_origins:
                if offset < len(candidates) and get_revision_id(candidates[offset]) != revision_id:
                    origins[offset] = candidates[offset]
                    break
    return FileBlame(revision_id, revision.file_id, origins, delta_depth + 1)


def compress_origins(origins: array[int]) -> bytes:
    """Return `origins` delta-encoded and compressed."""
    # Imported here because mining workers load this module, and do not need NumPy.
    import numpy as np

    values = np.frombuffer(origins, np.int64)
    deltas = values.copy()
    deltas[1:] -= values[:-1]
    return zlib.compress(deltas.tobytes(), 1)


def decompress_origins(snapshot: bytes) -> array[int]:
    """Return the origins that `compress_origins` encoded as `snapshot`."""
    import numpy as np

    return array("q", np.frombuffer(zlib.decompress(snapshot), np.int64).cumsum().tobytes())


def _apply_hunks(parent: FileBlame, hunk_ranges: list[int], revision_id: int) -> array[int]:
    old_origins = (parent.pad_to_length(hunk_ranges[-3] + hunk_ranges[-2]) if hunk_ranges else parent).origins
    origins, first_origin, copied_count = array("q"), make_origin(revision_id, 1), 0
    numbers = iter(hunk_ranges)
    for old_start, old_count, new_count in zip(numbers, numbers, numbers, strict=True):
        origins += old_origins[copied_count:old_start]
        copied_count = old_start + old_count
        if new_count:
            start = first_origin + len(origins)
            if new_count < MIN_VECTORIZED_LINES:
                origins.fromlist(list(range(start, start + new_count)))
            else:
                origins.frombytes(_pack_range(start, new_count))
    origins += old_origins[copied_count:]
    return origins


def _pack_range(start: int, count: int) -> bytes:
    import numpy as np

    return (np.arange(count, dtype=np.int64) + start).tobytes()


def _iterate_added_offsets(hunk_ranges: list[int]) -> Iterator[int]:
    shift, numbers = 0, iter(hunk_ranges)
    for old_start, old_count, new_count in zip(numbers, numbers, numbers, strict=True):
        yield from range(old_start + shift, old_start + shift + new_count)
        shift += new_count - old_count
