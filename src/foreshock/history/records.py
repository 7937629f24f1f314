"""The stored records of commits and file revisions, and the interface that reads them."""

from typing import Protocol

from msgspec import Struct


class CommitNode(Struct, array_like=True, gc=False):
    """A commit in the commit graph. Other commits are referenced by index."""

    id: str
    parents: list[int]
    last_mainline_ancestor: int
    """The last mainline commit that it descends from or is. Every commit up to that index is an ancestor."""
    mainline_index: int
    """The mainline commit that merged it, or its own index if it is on the mainline."""
    landed_at: int
    author: int
    file_count: int
    lines_added: int
    is_ignored: bool
    """Whether `.git-blame-ignore-revs` lists it."""
    message_words: bytes = b""
    """The result of `hash_message`."""


class FileRevision(Struct, array_like=True, gc=False):
    """The blame of a file after one commit, as a delta against its parent revisions."""

    file_id: int
    """Stays the same through renames."""
    parents: list[tuple[int, list[int]]]
    """Each parent's revision id (-1 for none), with each hunk's old start, old count and new count."""
    cosmetic_edits: list[int] = []
    """Flattened pairs of a line number (negated if the line moved) and the origin of its earlier version."""
    snapshot: bytes = b""
    """The compressed origins of all lines. Stored periodically to bound the length of a delta chain."""


class MonotonicTimestamp(Struct, array_like=True):
    """The mainline's time, which never decreases whatever the commit dates are."""

    now: int = 0
    last_date: int = 0
    jump_count: int = 0
    """The number of consecutive commits whose date was implausibly far ahead."""


class HistoryReader(Protocol):
    """Read access to the first `commit_count` commits of a mined history."""

    commit_count: int
    timestamp: MonotonicTimestamp

    def get_node(self, commit_index: int) -> CommitNode:
        """Return the commit at `commit_index`."""
        ...

    def find_commit_indices(self, id_prefix: str) -> list[int]:
        """Return the indices of up to two commits whose id starts with `id_prefix`."""
        ...

    def get_revision(self, revision_id: int) -> FileRevision:
        """Return the file revision `revision_id`."""
        ...

    def get_path(self, revision_id: int) -> str:
        """Return the path of the file revision `revision_id`."""
        ...

    def find_revisions(self, key: int, stop: int, limit: int) -> list[int]:
        """Return the last `limit` revision ids below `stop` that have the revision `key`, oldest first."""
        ...
