"""The default model's recent accuracy, from the last checkpoints of the rolling backtest."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from foreshock.evaluation.backtest import execute_plan
from foreshock.evaluation.bootstrap import ConfidenceInterval, bootstrap_aucs, compute_interval
from foreshock.evaluation.metrics import compute_auc
from foreshock.evaluation.predictions import select_reviewable_rows
from foreshock.evaluation.results import BaselineVerdict, EvaluationSetup
from foreshock.evaluation.rolling import plan_rolling
from foreshock.io.dates import format_date
from foreshock.models.population import get_reviewable_mask
from foreshock.models.registry import DEFAULT_MODEL, ModelSpec
from foreshock.models.rows import Level
from foreshock.session.snapshot import HistorySnapshot

MIN_CHECKPOINT_COUNT = 6
TARGET_DEFECTIVE_COMMITS = 100
"""Earlier checkpoints are added until the test set has this many defective commits."""
RECENT_FRACTION = 1 / 3


@dataclass(frozen=True)
class AccuracyTrend:
    """The AUC on the newest third of the tested commits (`recent_auc`) and on the rest (`earlier_auc`)."""

    earlier_auc: float | None
    recent_auc: float | None
    fallen: bool | None
    """Whether the 95% interval of the difference is below zero. None if defects are too few."""


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """The AUC of the default model and of the size baseline at `level`, from `since` to `until`."""

    level: Level
    since: str | None
    until: str | None
    tested: int
    defective: int
    auc: float | None
    size_auc: float | None
    size_feature: str
    lead_interval: ConfidenceInterval | None
    verdict: BaselineVerdict
    trend: AccuracyTrend


def compute_recent_accuracy(snapshot: HistorySnapshot, level: Level) -> Accuracy:
    """Backtest the default model of `level` on the last checkpoints of `snapshot`."""
    dataset = snapshot.datasets.get_dataset(level)
    plan = plan_rolling(snapshot.datasets, snapshot.models, dataset, snapshot.results)
    defective = dataset.defective & get_reviewable_mask(dataset.rows)
    test_sets = [step.folds[None].test for step in reversed(plan.steps)]
    defect_counts = np.cumsum([len(set(dataset.commit_index[test[defective[test]]])) for test in test_sets])
    step_count = max(MIN_CHECKPOINT_COUNT, int(np.searchsorted(defect_counts, TARGET_DEFECTIVE_COMMITS)) + 1)
    setup = EvaluationSetup(
        protocol="rolling",
        level=level,
        refs={},
        profile=snapshot.context.profile.name,
        labels="",
        seed=0,
        runs=1,
        population="reviewable",
    )
    recent_plan = replace(plan, steps=plan.steps[-step_count:])
    result = execute_plan(
        recent_plan,
        dataset,
        [ModelSpec(DEFAULT_MODEL)],
        setup,
        reporter=snapshot.reporter,
        jobs=snapshot.context.jobs,
    )
    model = result.models[0]
    timestamps = [
        timestamp for test in test_sets[:step_count] for timestamp in dataset.rows.landed_at[test[[0, -1]]]
    ]
    return Accuracy(
        level=level,
        since=format_date(min(timestamps)) if timestamps else None,
        until=format_date(max(timestamps)) if timestamps else None,
        tested=result.tested,
        defective=result.defective,
        auc=model.measures.auc,
        size_auc=result.size.measures.auc,
        size_feature=result.size.feature,
        lead_interval=model.lead_interval,
        verdict=model.verdict,
        trend=compute_trend(select_reviewable_rows(result.predictions)),
    )


def compute_trend(predictions: pl.DataFrame) -> AccuracyTrend:
    """Compare the recent and earlier AUC of one model's `predictions`, which are sorted oldest first."""
    commit_indices = predictions["commit"].rle_id().to_numpy()
    defective, risk = predictions["defective"].to_numpy() == 1, predictions["risk"].to_numpy()
    is_recent = commit_indices > commit_indices.max(initial=0) * (1 - RECENT_FRACTION)
    period_masks = (~is_recent, is_recent)
    earlier_resamples, recent_resamples = (
        bootstrap_aucs(defective[mask], [risk[mask]], commit_indices[mask], [np.arange(mask.sum())], seed)[0]
        for seed, mask in enumerate(period_masks)
    )
    difference = compute_interval(recent_resamples - earlier_resamples)
    earlier_auc, recent_auc = (compute_auc(defective[mask], risk[mask]) for mask in period_masks)
    return AccuracyTrend(earlier_auc, recent_auc, None if difference is None else difference.high < 0)
