"""The records of an evaluation. The JSON output has the same fields, except `predictions`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from foreshock.evaluation.bootstrap import ConfidenceInterval
from foreshock.evaluation.metrics import Metrics
from foreshock.findings.records import RuleRates
from foreshock.models.population import Population

BaselineVerdict = Literal["beats-size", "level-with-size", "behind-size", "too-few-defects"]
PrimaryMetric = Literal["auc", "top_lines"]


@dataclass(frozen=True, kw_only=True)
class EvaluationSetup:
    """The parameters needed to reproduce an evaluation."""

    protocol: str
    level: str
    refs: Mapping[str, str]
    """The commit id of each ref or repository."""
    profile: str
    labels: str
    """The SZZ variant, or the name of the label file."""
    seed: int
    runs: int
    population: Population = "all"
    """The test rows that the metrics cover."""
    config: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class GateOutcome:
    """The simulated outcome of `--fail-above` with the threshold `percentile`."""

    percentile: int
    stopped: int
    """The number of flagged changes."""
    caught: int
    """The number of true positives."""


@dataclass(frozen=True)
class FeatureImportance:
    """The permutation importance of `feature`, with its Scott-Knott ESD `rank`."""

    feature: str
    auc_drop: float
    """The mean decrease in AUC when the feature is permuted among the test rows."""
    rank: int


@dataclass(frozen=True, kw_only=True)
class ModelResult:
    """The metrics of one model, and their comparison with the size baseline."""

    model: str
    trained_on: str | None
    """`old` or `recent` in the drift protocol."""
    settings: Mapping[str, Any]
    measures: Metrics
    """Means over the runs."""
    interval: ConfidenceInterval | None
    """Of the primary metric."""
    lead: float | None
    """The difference from the baseline in the primary metric."""
    lead_interval: ConfidenceInterval | None
    verdict: BaselineVerdict
    ranks: Mapping[str, int]
    """Scott-Knott ESD ranks, by metric. Empty for a single run of a single fold."""
    by_fold: Mapping[str, float | None]
    thresholds: tuple[GateOutcome, ...]
    importance: tuple[FeatureImportance, ...]
    train_seconds: float
    """For one run over all folds."""
    predict_seconds: float


@dataclass(frozen=True, kw_only=True)
class BaselineResult:
    """The metrics of the size `feature` that has the highest primary metric on the test rows."""

    feature: str
    measures: Metrics
    """Metrics that need a probability or a class come from the `size` model, fitted on the training rows."""
    interval: ConfidenceInterval | None
    by_fold: Mapping[str, float | None]
    candidates: Mapping[str, float | None]
    """The primary metric of each size feature."""
    smallest_first: float | None
    """Recall at 20% of changed lines, in ascending order of size."""
    random_order: float | None
    """At the line level, the expected `top_lines` of a random ranking."""


@dataclass(frozen=True)
class FoldResult:
    """The counts of `tested` and `defective` rows in the fold `name`."""

    name: str
    tested: int
    defective: int


@dataclass(frozen=True, kw_only=True)
class EvaluationResult:
    """The result of `backtest` or `evaluate`."""

    schema: int = 1
    setup: EvaluationSetup
    versions: Mapping[str, str]
    headline: PrimaryMetric
    pooled: bool
    """Whether metrics are computed over the union of the folds, instead of per fold and then averaged."""
    tested: int
    """The number of labeled test rows in the population."""
    defective: int
    defective_commits: int
    """At the line level, only commits above `LARGE_COMMIT_THRESHOLD` count."""
    models: tuple[ModelResult, ...]
    size: BaselineResult
    folds: tuple[FoldResult, ...]
    findings: RuleRates | None = None
    """Only in a backtest of commits."""
    notes: tuple[str, ...]
    predictions: pl.DataFrame = field(repr=False, compare=False, metadata={"json": False})
    """The predictions of the first run, with a row per model and test row."""
