"""The finding record and the rule declaration."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITY_RANKS: dict[Severity, int] = {"note": 0, "warning": 1, "error": 2}


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    file: str
    line: int
    """1-based, in `file` after the change; before the change if `file` is deleted."""
    block: str | None
    message: str
    related_commit: str | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """The source of a rule's entry in the reference page and in SARIF."""

    id: str
    severity: Severity
    """The default; a finding may have another."""
    summary: str
    meaning: str
    remedy: str

    def create_finding(
        self,
        file: str,
        line: int,
        block: str | None,
        message: str,
        *,
        severity: Severity | None = None,
        related_commit: str | None = None,
    ) -> Finding:
        return Finding(self.id, severity or self.severity, file, line, block, message, related_commit)


def sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return the distinct `findings` by descending severity, then by location."""
    return sorted(
        set(findings),
        key=lambda finding: (
            -SEVERITY_RANKS[finding.severity],
            finding.file,
            finding.line,
            finding.rule,
            finding.message,
        ),
    )


@dataclass(frozen=True, slots=True)
class RuleRate:
    """The number of commits with a finding of `rule` and `severity`, and of those that a fix later blamed."""

    rule: str
    severity: Severity
    commit_count: int
    defective_count: int


@dataclass(frozen=True, slots=True)
class RuleRates:
    """The rules that fired on the last `replayed_count` non-merge commits."""

    replayed_count: int
    commit_count: int
    """The number of those commits that change code, which is the denominator of every rate."""
    defective_count: int
    rules: tuple[RuleRate, ...]
