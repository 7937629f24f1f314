"""The result of `trace`. Its JSON output has the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BlamedLine:
    """The path and line number of a bug-inducing line, in the commit that added it."""

    file: str
    line: int


@dataclass(frozen=True)
class InducingCommit:
    """A bug-inducing commit and its blamed lines."""

    commit: str
    subject: str
    lines: tuple[BlamedLine, ...]


@dataclass(frozen=True)
class CandidateCommit:
    """A commit that may be bug-inducing, the `probability` that it is, and the `evidence` as phrases."""

    commit: str
    subject: str
    probability: float
    evidence: tuple[str, ...]


@dataclass(frozen=True)
class Trace:
    """The bug-inducing commits that the SZZ variant `szz` finds for the commit `fix`."""

    fix: str
    szz: str
    inducing: tuple[InducingCommit, ...]
    """Sorted from newest to oldest."""
    skipped: dict[str, str]
    """Maps the path of each file of the fix that was not analyzed to the reason."""
    candidates: tuple[CandidateCommit, ...] = ()
    """The five most probable commits, in descending order. Only the default variant has any."""
