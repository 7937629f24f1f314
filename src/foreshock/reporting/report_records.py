"""The records that the HTML report renders."""

from dataclasses import dataclass

from foreshock.evaluation.results import EvaluationResult
from foreshock.reporting.curves import Curves
from foreshock.reporting.feature_importance import GroupImportance
from foreshock.reporting.hotspots import Hotspots
from foreshock.scoring.records import Assessment


@dataclass(frozen=True)
class LevelEvaluation:
    """The default model's backtest `result` and feature group `importances`, for commits or for blocks."""

    result: EvaluationResult
    curves: Curves | None
    """None if there are too few defects to compute metrics."""
    importances: tuple[GroupImportance, ...]


@dataclass(frozen=True)
class RiskyCommit:
    """The `assessment` of a recent high-risk commit, with its current label `defective`."""

    assessment: Assessment
    landed_at: float
    changed_line_count: int
    defective: bool


@dataclass(frozen=True, kw_only=True)
class RepositoryReport:
    """The content of the HTML report on the repository `name`, up to the commit `tip`."""

    name: str
    branch: str
    tip: str
    until: float
    commits: int
    fixes: int
    warnings: tuple[str, ...]
    levels: tuple[LevelEvaluation, ...]
    """Empty if no commit changes a readable file."""
    hotspots: Hotspots
    recent_commit_count: int
    """The number of commits from which `risky_commits` were selected."""
    risky_commits: tuple[RiskyCommit, ...]
