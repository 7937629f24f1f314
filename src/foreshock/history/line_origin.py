"""A line's origin packed into one integer: commit index, file index in that commit and line number.

A file's blame is then an array of integers, and a hunk is applied by copying slices. Origins sort by commit,
then file, then line, so the lines of a commit, file or block are a range of origins.
"""

from hashlib import blake2b
from typing import TYPE_CHECKING

from foreshock.git.records import encode_path

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LINE_BITS = 22
_FILE_BITS = 18
_LINE_MASK = (1 << _LINE_BITS) - 1
_REVISION_SHIFT = _LINE_BITS + 1
_COMMIT_SHIFT = _REVISION_SHIFT + _FILE_BITS

COSMETIC_FLAG = 1 << _LINE_BITS
"""Set on the origin of a line that its commit only reformatted or moved."""
UNKNOWN_ORIGIN = 0
"""Line numbers count from 1, so no real origin is 0."""
MAX_COMMITS = 1 << (63 - _COMMIT_SHIFT)


def make_revision_id(commit_index: int, file_index: int) -> int:
    """Return the id of the file revision that the commit at `commit_index` made of its file `file_index`."""
    return commit_index << _FILE_BITS | file_index


def get_revision_commit_index(revision_id: int) -> int:
    """Return the index of the commit that made the file revision `revision_id`."""
    return revision_id >> _FILE_BITS


def make_origin(revision_id: int, line: int) -> int:
    """Return the origin of `line` in the file revision `revision_id`."""
    return revision_id << _REVISION_SHIFT | line


def make_commit_origin[Integer: (int, NDArray[np.int64])](commit_index: Integer) -> Integer:
    """Return the lowest origin of the commit at `commit_index`, which also represents the whole commit."""
    return commit_index << _COMMIT_SHIFT


def get_commit_index[Integer: (int, NDArray[np.int64])](origin: Integer) -> Integer:
    """Return the index of the commit that wrote `origin`."""
    return origin >> _COMMIT_SHIFT


def get_revision_id[Integer: (int, NDArray[np.int64])](origin: Integer) -> Integer:
    """Return the id of the file revision that introduced `origin`."""
    return origin >> _REVISION_SHIFT


def get_line_number[Integer: (int, NDArray[np.int64])](origin: Integer) -> Integer:
    """Return the line number of `origin` in the file revision that introduced it."""
    return origin & _LINE_MASK


def is_cosmetic_origin(origin: int) -> bool:
    """Return whether the commit of `origin` only reformatted or moved the line."""
    return origin & COSMETIC_FLAG != 0


def clear_cosmetic_flag(origin: int) -> int:
    """Return `origin` without the flag that marks a reformatted or moved line."""
    return origin & ~COSMETIC_FLAG


def compute_stable_hash(text: str) -> int:
    """Return a 63-bit hash of `text` that is the same in every process."""
    return int.from_bytes(blake2b(encode_path(text), digest_size=8).digest()) >> 1


def compute_revision_key(path: str, blob: str) -> int:
    """Return the lookup key shared by all file revisions with the content `blob` at `path`."""
    return compute_stable_hash(blob + path)
