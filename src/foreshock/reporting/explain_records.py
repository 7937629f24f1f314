"""The result of `explain`. The JSON output has the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CommitReference:
    """A commit's full id, the ISO date on which it reached the mainline, and its subject (untrusted data)."""

    commit: str
    date: str
    subject: str


@dataclass(frozen=True)
class PastFix(CommitReference):
    """A fix or a revert, with the commits that it was traced to, newest first."""

    inducing: tuple[CommitReference, ...]


@dataclass(frozen=True, kw_only=True)
class LocationHistory:
    """The fixes and reverts, newest first, that changed `file`, or its `block` or `symbol`."""

    schema: int = 1
    file: str
    block: str | None
    symbol: str | None
    start_line: int | None
    end_line: int | None
    change_count: int
    """The number of commits on the mainline that changed it, fixes included."""
    fixes: tuple[PastFix, ...]
    reverts: tuple[PastFix, ...]
    notes: tuple[str, ...]
