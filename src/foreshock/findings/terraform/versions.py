"""Version constraints, reduced to the range of major versions that they allow."""

import re
from typing import NamedTuple

_CONSTRAINT = re.compile(
    r"\s*(~>|>=|<=|!=|[<>=])?\s*v?(\d{1,9})((?:\.\d{1,9}){0,3})(?:[-+][\w.+-]{1,40})?\s*", re.ASCII
)
_REF = re.compile(r"[?&](?:ref|version)=([^&]*)")
_TAG = re.compile(r"(?:[\w/-]*[-/])?(v\d{1,9}(?:\.\d+){0,2}|\d{1,4}(?:\.\d+){1,2})(?:-[\w.]+)?", re.ASCII)
_MIN_CALENDAR_MAJOR = 2000


class MajorRange(NamedTuple):
    """Both bounds are inclusive, and None where the constraint sets none."""

    lowest: int | None
    highest: int | None

    def differs_from(self, other: MajorRange) -> bool:
        """Whether a bound that both have moved, or no major version satisfies both."""
        has_moved_bound = any(
            first is not None and second is not None and first != second
            for first, second in zip(self, other, strict=True)
        )
        return has_moved_bound or self._is_below(other) or other._is_below(self)

    def _is_below(self, other: MajorRange) -> bool:
        return self.highest is not None and other.lowest is not None and self.highest < other.lowest


def parse_major_range(constraint: str) -> MajorRange | None:
    """Return None unless `constraint` is a valid version constraint, and so safe to print."""
    lower_bounds, upper_bounds = [], []
    for part in constraint.split(","):
        match = _CONSTRAINT.fullmatch(part)
        if not match or int(match[2]) >= _MIN_CALENDAR_MAJOR:
            return None
        operator, major = match[1] or "=", int(match[2])
        if operator in ("=", "~>", ">=", ">"):
            lower_bounds.append(major)
        if operator == "<" and not match[3].strip(".0"):
            upper_bounds.append(major - 1)
        elif operator in ("=", "~>", "<=", "<"):
            upper_bounds.append(major)
    return MajorRange(max(lower_bounds, default=None), min(upper_bounds, default=None))


def split_source(source: str) -> tuple[str, str | None]:
    """Split a module's `source` into its location and the version in its `ref`, if that is a version."""
    ref = _REF.search(source)
    tag = _TAG.fullmatch(ref[1]) if ref else None
    return source.partition("?")[0], tag[1] if tag else None
