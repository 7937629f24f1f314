"""The result of scoring a change. The JSON output has the same fields."""

from dataclasses import dataclass
from typing import Literal

from foreshock.config.settings import FailOn
from foreshock.findings.records import Finding
from foreshock.languages.file_roles import FileRole

RiskLevel = Literal["low", "medium", "high", "not-assessed"]
FileStatus = Literal["added", "modified", "renamed", "deleted"]
_REVIEW_RANKS: dict[FileRole, int] = {"code": 0, "build": 1, "test": 2}


@dataclass(frozen=True)
class Target:
    """What was scored, and against which base."""

    base_ref: str | None
    """The name of the base. None for a single commit and for staged edits."""
    commit_count: int
    """The number of commits, without merges."""
    uncommitted: bool
    """Whether the target includes edits in the index or the work tree."""
    description: str
    """For example, `2 commits and uncommitted edits since origin/develop`."""


@dataclass(frozen=True)
class Reason:
    """A fact about a change or a location that bears on its risk. `feature` names the kind of fact."""

    feature: str
    text: str
    """May contain paths, names and a commit's subject, but never source text or an author's identity."""
    related_commit: str | None = None
    """The full id of the commit that `text` cites."""


@dataclass(frozen=True)
class ChangeRisk:
    """The risk of the whole scoring target."""

    base: str | None
    """None for a root commit."""
    head: str | None
    """None if the target includes uncommitted edits."""
    risk: float | None
    """The probability that a later fix changes these lines. None if no file could be analyzed."""
    percentile: int | None
    level: RiskLevel
    reasons: tuple[Reason, ...]
    kind: Literal["commit", "range", "staged"]
    usual_risk: float | None
    """The median risk of the recent changes that `percentile` ranks it among."""


@dataclass(frozen=True)
class CommitRisk:
    """The risk of one commit of the target."""

    commit: str
    subject: str
    risk: float | None
    percentile: int | None
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class FileRisk:
    """The risk of one changed file."""

    file: str
    risk: float
    line: int
    """The riskiest added line, or the line number of the first edit if no added line was scored."""
    reasons: tuple[Reason, ...]
    status: FileStatus = "modified"
    old_file: str | None = None
    """The path at the base, if the file was renamed."""
    role: FileRole = "code"


@dataclass(frozen=True)
class BlockRisk:
    """The risk of one changed Terraform block, with line numbers as of the target's head."""

    file: str
    block: str
    start_line: int
    end_line: int
    line: int
    """The riskiest added line in the block, or the line number of its first edit."""
    risk: float
    percentile: int
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class SymbolRisk:
    """The risk of one changed function, class, resource, task, job or service."""

    file: str
    symbol: str
    kind: str
    start_line: int
    end_line: int
    line: int
    """The riskiest added line in the symbol, or the line number of its first edit."""
    risk: float
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class LineRisk:
    """The risk of one added line."""

    file: str
    line: int
    risk: float


@dataclass(frozen=True)
class Skipped:
    """A file that was not analyzed, and the reason (`why`)."""

    file: str
    why: str
    status: FileStatus = "modified"
    old_file: str | None = None


@dataclass(frozen=True)
class ModelUsed:
    """The model's name, its numbers of training and defective rows, and its checkpoint's commit id."""

    name: str
    trained_on: int
    defective: int
    trained_through: str | None


@dataclass(frozen=True)
class Gate:
    """The result of comparing the change's percentile with `threshold`, and its findings with `fail_on`."""

    threshold: float | None
    """None if only `fail_on` applies."""
    failed: bool
    waiver: str | None
    """The label or trailer that passed a change that would otherwise have failed."""
    waivable_by: str = ""
    pattern: str | None = None
    """The key of `[gate.paths]` that set `threshold`, or None if `fail_above` did."""
    fail_on: FailOn | None = None
    exceeds_threshold: bool = False
    finding_count: int = 0
    """The number of findings of the severity `fail_on` or worse."""


@dataclass(frozen=True)
class Place:
    """A location to review: a Terraform block, a symbol, or the top level of a file."""

    file: str
    line: int
    block: str | None
    risk: float
    reasons: tuple[Reason, ...]
    symbol: str | None = None


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """The result of `score`. `files`, `blocks`, `symbols` and `lines` are sorted by descending risk."""

    schema: int = 1
    target: Target
    change: ChangeRisk
    findings: tuple[Finding, ...] = ()
    commits: tuple[CommitRisk, ...]
    files: tuple[FileRisk, ...]
    blocks: tuple[BlockRisk, ...]
    symbols: tuple[SymbolRisk, ...] = ()
    lines: tuple[LineRisk, ...]
    skipped: tuple[Skipped, ...]
    model: ModelUsed
    notes: tuple[str, ...] = ()
    """Caveats about the reliability of the score."""
    gate: Gate | None = None

    def places(self, most: int = 5) -> list[Place]:
        """Return up to `most` locations to review: production code first, then by descending risk.

        Documentation, deleted files and files without a substantive edit, have nothing to review.
        """
        locations = [
            Place(block.file, block.line, block.block, block.risk, block.reasons) for block in self.blocks
        ]
        locations += [
            Place(symbol.file, symbol.line, None, symbol.risk, symbol.reasons, symbol.symbol)
            for symbol in self.symbols
        ]
        paths_with_blocks = {block.file for block in self.blocks}
        symbols_by_path: dict[str, list[SymbolRisk]] = {}
        for symbol in self.symbols:
            symbols_by_path.setdefault(symbol.file, []).append(symbol)
        for file in self.files:
            symbols = symbols_by_path.get(file.file, [])
            is_in_symbol = any(symbol.start_line <= file.line <= symbol.end_line for symbol in symbols)
            if (
                file.file in paths_with_blocks
                or file.status == "deleted"
                or file.role == "docs"
                or is_in_symbol
            ):
                continue
            top_level_risk = file.risk - sum(symbol.risk for symbol in symbols)
            if top_level_risk > max((symbol.risk for symbol in symbols), default=0):
                locations.append(Place(file.file, file.line, None, top_level_risk, file.reasons))
        role_ranks = {file.file: _REVIEW_RANKS.get(file.role, len(_REVIEW_RANKS)) for file in self.files}
        return sorted(locations, key=lambda location: (role_ranks.get(location.file, 0), -location.risk))[
            :most
        ]
