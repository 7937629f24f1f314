"""Reads commits, trees and blobs, isolated from the user's git configuration."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Self

from cachetools import LRUCache, cached

from foreshock.errors import ForeshockError
from foreshock.git.command import GitRunner, encode_lines
from foreshock.git.records import MAX_FILE_BYTES as MAX_FILE_BYTES
from foreshock.git.records import Commit, decode_path
from foreshock.git.sandbox import GitSandbox

REFETCH_HINT = "clone again without `--filter`, or on git 2.36 or later run `git fetch --refetch --no-filter`"
MIN_BULK_READ_COUNT = 50
"""From this many objects, starting a process costs less than a round trip for each."""
MAX_CACHED_LISTINGS = 32
_TREE_ENTRY_ID_OFFSET = len("100644 blob ")

ParentMap = dict[str, tuple[str, ...]]
"""Parent ids by commit id."""


class MissingObjectError(ForeshockError):
    """The object `object_id` is required, but is not in the repository."""

    def __init__(self, object_id: str) -> None:
        super().__init__(f"object {object_id} is missing from the repository", REFETCH_HINT)
        self.object_id = object_id

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.object_id,)


@dataclass(frozen=True)
class ObjectDatabaseSpec:
    """The picklable arguments that open an `ObjectDatabase`, in this process or a worker."""

    object_directory: Path
    object_format: str
    repository_git: GitRunner
    """A runner in the real repository, used only to read its partial clone filters."""
    mailmap: bytes = field(default=b"", repr=False)


class ObjectDatabase:
    """Thread-safe, read-only access to the git objects that `spec` describes."""

    def __init__(self, spec: ObjectDatabaseSpec) -> None:
        self.spec = spec
        self._sandbox = GitSandbox(spec.object_directory, spec.object_format)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    @property
    def git(self) -> GitRunner:
        """A runner in the temporary git directory."""
        return self._sandbox.get_runner(self.spec.mailmap)

    @property
    def git_directory(self) -> Path:
        """The path of the temporary git directory."""
        return self.git.directory

    def close(self) -> None:
        """Release the subprocess and the temporary directory, which all `with_mailmap` views share."""
        self._sandbox.close()

    def with_mailmap(self, text: bytes) -> Self:
        """Return a view that resolves authors through the mailmap `text`. This instance is unchanged."""
        view = copy(self)
        view.spec = replace(self.spec, mailmap=text)
        return view

    def is_blobless(self) -> bool:
        """Return whether the repository was cloned with a filter that omits all blobs or trees."""
        filters = self.spec.repository_git.query("config", "--get-regexp", r"remote\..*\.partialclonefilter")
        return filters is not None and ("blob:none" in filters or "tree:" in filters)

    def resolve_email(self, identity: str) -> str:
        """Return the email address that the mailmap assigns to `identity`, a `Name <email>` string."""
        mapped_identity = self.git.query("check-mailmap", "--", identity) or identity
        return mapped_identity.rpartition("<")[2].rstrip(">")

    def read_object(self, name: str) -> bytes | None:
        """Return the content of `name`, an object id or `commit:path`, or None if it is missing."""
        return self._sandbox.read_object(name)

    def read_objects(self, ids: Sequence[str]) -> list[bytes | None]:
        """Return the content of each of the object `ids`, or None where it is missing."""
        if len(ids) < MIN_BULK_READ_COUNT:
            return list(map(self.read_object, ids))
        output = BytesIO(self.git.run("cat-file", "--batch", "--buffer", stdin=encode_lines(ids)))
        sizes = (output.readline().rpartition(b" ")[2].strip() for _ in ids)
        return [output.read(int(size) + 1)[:-1] if size.isdigit() else None for size in sizes]

    def read_blob(self, blob_id: str) -> bytes:
        """Return the content of the blob `blob_id`. Raise `MissingObjectError` if it is missing."""
        content = self._sandbox.read_object(blob_id)
        if content is None:
            raise MissingObjectError(blob_id)
        return content

    def resolve_commit_ids(self, names: Sequence[str]) -> list[str | None]:
        """Return the full commit id for each hexadecimal id in `names`; None if missing or ambiguous."""
        return self._resolve_object_ids([f"{name}^{{commit}}" for name in names])

    def find_missing(self, ids: Iterable[str]) -> set[str]:
        """Return the subset of the object `ids` that are not in the repository."""
        requested_ids = list(ids)
        pairs = zip(requested_ids, self._resolve_object_ids(requested_ids), strict=True)
        return {requested_id for requested_id, resolved_id in pairs if resolved_id is None}

    def read_parent_map(
        self, tips: Sequence[str], exclude: Sequence[str] = (), first_parent: bool = False
    ) -> ParentMap:
        """Return the parents of each commit reachable from `tips` but not from `exclude`, children first.

        If `first_parent` is true, the traversal follows only first parents.
        """
        order_option = "--first-parent" if first_parent else "--topo-order"
        revisions = encode_lines([*tips, *(f"^{commit_id}" for commit_id in exclude)])
        output = self.git.run("rev-list", "--parents", order_option, "--stdin", stdin=revisions)
        rows = (line.split() for line in output.decode().splitlines())
        return {commit_id: tuple(parents) for commit_id, *parents in rows}

    def find_merge_base(self, head: str, *others: str) -> str | None:
        """Return the best common ancestor of `head` and the commits `others`, or None if there is none."""
        return self.git.query("merge-base", head, *others)

    def read_commits(self, ids: Sequence[str]) -> list[Commit]:
        """Return the commit for each of the full `ids`, in the same order."""
        if not ids:
            return []
        options = ("--no-walk=unsorted", "-z", "--encoding=UTF-8", "--format=%H%n%P%n%aN%n%aE%n%ct%n%B")
        output = self.git.run("log", "--stdin", *options, stdin=encode_lines(ids))
        commits = {}
        for record in output.decode(errors="replace").split("\0")[:-1]:
            commit_id, parents, name, email, timestamp, message = record.split("\n", 5)
            committed_at = int(timestamp) if timestamp.isdigit() else 0
            commits[commit_id] = Commit(commit_id, tuple(parents.split()), name, email, committed_at, message)
        return [commits[commit_id] for commit_id in ids]

    def get_empty_tree_id(self) -> str:
        """Return the id of the empty tree in the repository's object format."""
        return self.git.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def list_files(self, commit: str) -> dict[str, str]:
        """Return the blob id of each regular file in `commit`, by path."""
        entries = (entry.split(b"\t", 1) for entry in self._list_tree(commit).split(b"\0")[:-1])
        return {
            decode_path(path): metadata[_TREE_ENTRY_ID_OFFSET:].decode()
            for metadata, path in entries
            if metadata.startswith(b"100")
        }

    def read_files_named(self, commit: str, name: str) -> dict[str, bytes]:
        """Return the content of each regular file called `name` in the commit with the id `commit`, by path.

        This is for optional metadata files: one that is missing from a partial clone has empty content.
        """
        blob_ids = self._find_files_named(commit, name)
        return {path: self.read_object(blob_id) or b"" for path, blob_id in blob_ids.items()}

    # A commit's id determines its tree, and one score asks several times for the same listing.
    @cached(LRUCache(MAX_CACHED_LISTINGS), key=lambda _, *arguments: arguments, lock=Lock())
    def _find_files_named(self, commit: str, name: str) -> dict[str, str]:
        listing, blob_ids = self._list_tree(commit), {}
        offset = -1
        while (offset := listing.find(name.encode() + b"\0", offset + 1)) >= 0:
            metadata, _, directory = listing[listing.rfind(b"\0", 0, offset) + 1 : offset].partition(b"\t")
            if metadata.startswith(b"100") and directory[-1:] in (b"", b"/"):
                blob_ids[decode_path(directory) + name] = metadata[_TREE_ENTRY_ID_OFFSET:].decode()
        return blob_ids

    def _list_tree(self, commit: str) -> bytes:
        return self.git.run("ls-tree", "-r", "-z", commit)

    def _resolve_object_ids(self, names: Sequence[str]) -> list[str | None]:
        if not names:
            return []
        output = self.git.run("cat-file", "--batch-check", stdin=encode_lines(names))
        return [row[0] if row[-1].isdigit() else None for row in map(str.split, output.decode().splitlines())]
