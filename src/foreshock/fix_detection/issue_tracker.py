"""The issues of a tracker export, and the references to them in commit messages and branch names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_KEY = re.compile(r"(?<![A-Za-z0-9])[A-Z][A-Z0-9_]{1,30}-\d{1,9}(?!\d|\.\d)")
_STANDARD_NAME = re.compile("(?:AES|CVE|CWE|L?GPL|HTTP|IEEE|ISO|PEP|RFC|RSA|SHA|TLS|UCS|UTF|X86)-")
_NUMBER_REFERENCE = (
    r"(?:#|\b(?:bug|issue|ticket|work ?item|gh|bz|lp)s?[-_:/ ]{0,2}|show_bug\.cgi\?id=|_workitems/edit/)"
    r"(?P<number>\d{1,12})(?![^\W_])"
)
_BRANCH_NUMBER = re.compile(r"(?:^|[/:]|fix[-_])(\d{1,12})(?=[-_/]|$)", re.I)
_SEPARATOR = "[-_ ]"


class Issue(NamedTuple):
    """An exported issue. `created_at` is a Unix timestamp, or None for a non-bug or a missing date."""

    key: str
    is_bug: bool
    created_at: int | None


class IssueTracker:
    """The exported `issues`, and the `warnings` about their export. Keys may have any format."""

    def __init__(self, issues: Iterable[Issue], warnings: Iterable[str] = ()) -> None:
        self.issues = {_normalize_key(issue.key): issue for issue in issues}
        self.warnings = tuple(warnings)
        key_patterns = {_build_key_pattern(key) for key in self.issues if not key.isdigit()}
        alternatives = "|".join(sorted(key_patterns, key=lambda pattern: (-len(pattern), pattern))) or "(?!)"
        # SHOP-12 is referenced in `topic_SHOP-12`, but not in `WEB_SHOP-12`.
        self._reference_pattern = re.compile(
            rf"(?<![^\W_])(?<!(?-i:[A-Z])_)(?:{alternatives})(?![^\W_])|{_NUMBER_REFERENCE}", re.I
        )

    def find_referenced_issues(self, text: str, branch: str = "") -> list[Issue]:
        """Return the issues that `text`, then the branch name `branch`, references, without duplicates."""
        keys = [
            _normalize_key(match["number"] or match[0])
            for match in self._reference_pattern.finditer(f"{text}\n{branch}")
        ]
        keys += _BRANCH_NUMBER.findall(branch)
        return [self.issues[key] for key in dict.fromkeys(keys) if key in self.issues]


def find_tracker_keys(message: str) -> tuple[str, ...]:
    """Return the distinct issue keys, such as `HADOOP-123`, in `message`."""
    keys = dict.fromkeys(_KEY.findall(message))
    return tuple(key for key in keys if not _STANDARD_NAME.match(key))


def _normalize_key(key: str) -> str:
    """Return `key` in upper case with hyphens as separators, which branch names and titles vary."""
    return re.sub(_SEPARATOR, "-", key.upper())


def _build_key_pattern(key: str) -> str:
    """Return a regular expression for every key that differs from the normalized `key` only in numbers."""
    return _SEPARATOR.join(re.sub(r"\d+", r"\\d+", re.escape(part)) for part in key.split("-"))
