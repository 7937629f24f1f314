"""The properties of a commit's diff that fix detection reads."""

from collections.abc import Mapping, Sequence
from math import log1p
from typing import Protocol

MAX_LINE_COUNT = 1000
MAX_FILE_COUNT = 30


class ChangedFile(Protocol):
    """A changed file with its role, and its substantive added and deleted lines by line number."""

    @property
    def path(self) -> str: ...

    @property
    def old_path(self) -> str | None: ...

    @property
    def role(self) -> str: ...

    @property
    def added_code(self) -> Mapping[int, bytes]: ...

    @property
    def deleted_code(self) -> Mapping[int, bytes]: ...


def extract_shape_features(files: Sequence[ChangedFile]) -> dict[str, float]:
    """Return the features of the diff in `files`. All are 0 for an edit of one line of code."""
    code_files = [file for file in files if file.role == "code"]
    added_count = min(sum(len(file.added_code) for file in code_files), MAX_LINE_COUNT)
    deleted_count = min(sum(len(file.deleted_code) for file in code_files), MAX_LINE_COUNT)
    return {
        "diff:added": _log_excess(added_count, 1),
        "diff:growth": _log_excess(added_count - deleted_count, 20),
        "diff:deleted": _log_excess(deleted_count, 1),
        "diff:removal": _log_excess(deleted_count - added_count, 20),
        "diff:files": _log_excess(min(len(code_files), MAX_FILE_COUNT), 1),
        "diff:new_file": float(any(file.old_path is None for file in code_files)),
        "diff:no_code": float(not added_count and not deleted_count),
        "diff:docs": float(any(file.role == "docs" for file in files)),
    }


def _log_excess(count: int, baseline: int) -> float:
    """Return 0 for a `count` up to `baseline`, and grow logarithmically above it."""
    return max(log1p(max(count, 0)) - log1p(baseline), 0.0)
