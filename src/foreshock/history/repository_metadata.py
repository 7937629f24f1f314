"""The files and settings that apply to a repository's whole history, read from the tip of its mainline."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from foreshock.diff_analysis.analyzer import CommitAnalyzer
from foreshock.diff_analysis.path_roles import PathRoles, RolePatterns
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import decode_path
from foreshock.history.line_origin import compute_stable_hash

_LISTED_COMMIT_ID = re.compile(r"^[\ufeff \t]*([0-9a-f]{40,64})", re.MULTILINE)
_NO_REPLY_NUMBER = re.compile(r"^\d+\+(?=.*@users\.noreply\.)")


@dataclass(frozen=True)
class RepositoryMetadata:
    """The mailmap, the ignored revisions, and gitignore-style patterns of excluded paths and of roles."""

    mailmap: bytes = b""
    ignored_commit_ids: tuple[str, ...] = ()
    excluded_patterns: tuple[str, ...] = ()
    role_patterns: RolePatterns = ()

    @classmethod
    def read(
        cls,
        objects: ObjectDatabase,
        tip: str,
        excluded_patterns: tuple[str, ...],
        role_patterns: RolePatterns = (),
    ) -> Self:
        """Read `.mailmap` and `.git-blame-ignore-revs` from the commit `tip`."""
        ignore_revs = objects.read_object(f"{tip}:.git-blame-ignore-revs") or b""
        return cls(
            mailmap=objects.read_object(f"{tip}:.mailmap") or b"",
            ignored_commit_ids=tuple(_LISTED_COMMIT_ID.findall(decode_path(ignore_revs).lower())),
            excluded_patterns=excluded_patterns,
            role_patterns=role_patterns,
        )

    def create_analyzer(self, objects: ObjectDatabase, tip: str | None = None) -> CommitAnalyzer:
        """Return an analyzer that gives unmerged changes the attributes of the mainline commit `tip`."""
        path_roles = PathRoles(objects, self.excluded_patterns, self.role_patterns, tip)
        return CommitAnalyzer(objects, path_roles, self.ignored_commit_ids)


@lru_cache(maxsize=1 << 14)
def compute_author_key(email: str) -> int:
    """Return a hash of `email` that ignores case and the numeric prefix of a no-reply address."""
    return compute_stable_hash(_NO_REPLY_NUMBER.sub("", email.strip().lower()))
