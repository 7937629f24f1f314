"""The records that git's output is parsed into."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

MAX_FILE_BYTES = 4 << 20
"""git treats a larger file as binary."""


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit's metadata. The author is resolved through the mailmap; `committed_at` is a Unix time."""

    id: str
    parents: tuple[str, ...]
    author_name: str
    author_email: str
    committed_at: int
    message: str

    @property
    def subject(self) -> str:
        """The first non-blank line of the message."""
        return self.message.lstrip().partition("\n")[0].strip()


class Hunk(NamedTuple):
    """A replaced range of lines. Starts are zero-based; `deleted` and `added` are newline-joined lines."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    deleted: bytes = b""
    added: bytes = b""


class ParentFile(NamedTuple):
    """A file's path and blob in the parent commit `parent_index`, and the hunks against that parent."""

    parent_index: int
    path: str
    blob: str
    hunks: list[Hunk]


class DiffSkipReason(StrEnum):
    """Why a changed file has no line diff. The values are shown to the user."""

    BINARY = f"binary, or over {MAX_FILE_BYTES >> 20} MiB"
    SYMLINK = "symbolic link"
    SUBMODULE = "submodule"
    MODE_ONLY = "only its mode changed"
    MISSING_BLOB = "not in this clone"


@dataclass(slots=True)
class FileDiff:
    """The diff of one file in a commit. A merge lists only the files that differ from every parent."""

    path: str
    blob: str | None
    """The new blob id, or None if the result is not a regular file, as after a deletion."""
    parent_files: list[ParentFile]
    hunks: list[Hunk]
    """The hunks against the first parent."""
    skip_reason: DiffSkipReason | None = None
    missing_blobs: tuple[str, ...] = ()
    """The ids of the file's blobs that are missing from a partial clone."""
    status: str = "M"
    """git's status letter against the first parent. It covers symbolic links and submodules too."""
    source_path: str | None = None
    """The path in the first parent, if `status` is `R`."""


def decode_path(raw_path: bytes) -> str:
    """Decode git's `raw_path` as UTF-8. Invalid bytes become surrogates, which `encode_path` restores."""
    return raw_path.decode("utf-8", "surrogateescape")


def encode_path(path: str) -> bytes:
    """Encode `path` to the bytes that git stores. This is the inverse of `decode_path`."""
    return path.encode("utf-8", "surrogateescape")
