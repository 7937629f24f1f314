"""The summary of a fleet run. The fields of `RepositorySummary` are the columns of `summary.parquet`."""

from dataclasses import dataclass
from typing import Literal

from foreshock.evaluation.results import BaselineVerdict

RepositoryStatus = Literal["updated", "unchanged", "failed"]


@dataclass(frozen=True, kw_only=True)
class RepositorySummary:
    """One repository's rolling backtest metrics: at block level for `block_*`, else at commit level."""

    repository: str
    status: RepositoryStatus
    error: str | None = None
    warning: str | None = None
    tip: str | None = None
    commits: int | None = None
    new_commits: int | None = None
    """The number of commits mined in this run."""
    fixes: int | None = None
    tested: int | None = None
    defective: int | None = None
    verdict: BaselineVerdict | None = None
    auc: float | None = None
    size_auc: float | None = None
    lead_low: float | None = None
    lead_high: float | None = None
    """With `lead_low`, the 95% confidence interval of `auc - size_auc`."""
    block_verdict: BaselineVerdict | None = None
    block_auc: float | None = None
    block_size_auc: float | None = None
    recent_risk: float | None = None
    """The mean risk of the most recent commits under the latest model."""
    cpu_seconds: float | None = None
    """The CPU time of this run, including git subprocesses."""


@dataclass(frozen=True)
class FleetSummary:
    """The result of a fleet run."""

    rows: tuple[RepositorySummary, ...]
    """In input order."""
    pooled: int
    """The number of repositories that the pretrained model was fitted on, or 0 if none was fitted."""

    def filter_rows(self, status: RepositoryStatus) -> list[RepositorySummary]:
        """Return the rows that have `status`."""
        return [row for row in self.rows if row.status == status]
