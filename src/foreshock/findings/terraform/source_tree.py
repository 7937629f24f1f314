"""The files of one side of a change: a commit, the index or the work tree."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from foreshock.git.object_database import ObjectDatabase

MODULE_SUFFIXES = (".tf", ".tofu", ".tf.json", ".tofu.json")
_INPUT_SUFFIXES = (".tfvars", ".tfvars.json", "terragrunt.hcl")


def is_terraform_path(path: str) -> bool:
    """Whether the Terraform rules read `path`: a module's file, a variable file or a Terragrunt unit."""
    return path.endswith(MODULE_SUFFIXES + _INPUT_SUFFIXES) and not path.rpartition("/")[2].startswith(".")


class SourceTree(Protocol):
    def list_files(self) -> Mapping[str, str]:
        """Return the blob id of at least every path for which `is_terraform_path` is true.

        Both trees of a change share one cache, so equal ids must mean equal content.
        """
        ...

    def read_blobs(self, blob_ids: Sequence[str]) -> Iterable[bytes | None]:
        """Return the content of each of `blob_ids` in order, or None where it is unavailable."""
        ...


class CommitTree:
    """The `SourceTree` of a commit or a tree object."""

    def __init__(self, objects: ObjectDatabase, commit: str) -> None:
        self._objects = objects
        self._commit = commit

    def list_files(self) -> Mapping[str, str]:
        return self._objects.list_files(self._commit)

    def read_blobs(self, blob_ids: Sequence[str]) -> Iterable[bytes | None]:
        return self._objects.read_objects(blob_ids)
