"""The result of `foreshock fixes`. The JSON output has the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClassifiedCommit:
    """A sampled `commit`, with the `rule` that determined `is_fix`."""

    commit: str
    subject: str
    is_fix: bool
    product: bool
    """False for a fix of only the build, CI or tests."""
    rule: str
    words: tuple[str, ...] = ()
    """For a fix that the learned model found, the words of the message with the largest weights."""


@dataclass(frozen=True)
class RuleCount:
    """The number of `commits` that `rule` classified."""

    rule: str
    is_fix: bool
    commits: int


@dataclass(frozen=True)
class FixAudit:
    """The fix classifier's counts by rule, with a `sample` of classified commits."""

    commits: int
    """Excluding merges."""
    fixes: int
    product_fixes: int
    rules: tuple[RuleCount, ...]
    sample: tuple[ClassifiedCommit, ...]
    warnings: tuple[str, ...] = ()
    """Problems with the issue tracker export."""
