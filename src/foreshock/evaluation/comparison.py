"""Computes each model's metrics and compares them with those of the best size baseline."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from foreshock.evaluation.bootstrap import ConfidenceInterval, compute_interval
from foreshock.evaluation.importance import compute_permutation_importance
from foreshock.evaluation.metrics import Metrics, compute_smallest_first_recall, get_metric_values
from foreshock.evaluation.predictions import build_prediction_table
from foreshock.evaluation.results import (
    BaselineResult,
    BaselineVerdict,
    EvaluationResult,
    EvaluationSetup,
    FoldResult,
    GateOutcome,
    ModelResult,
)
from foreshock.evaluation.runner import EvaluationData, Fold, FoldPrediction, ModelRuns, run_models
from foreshock.evaluation.scott_knott import compute_scott_knott_ranks
from foreshock.evaluation.test_set import TestSet, compute_optional_mean, concatenate_predictions
from foreshock.models.registry import ModelSpec
from foreshock.models.rows import FloatArray
from foreshock.store.result_cache import get_library_versions

RANKED_METRICS = ("auc", "mcc", "g_mean", "top_lines")
CALIBRATED_METRICS = ("mcc", "g_mean", "brier", "calibration_error", "found_in_lines")
"""Metrics that need a probability or a predicted class, which a raw size feature does not provide."""
GATE_PERCENTILES = (50, 70, 80, 90, 95, 99)


def compare_models(
    data: EvaluationData,
    folds: Sequence[Fold],
    model_runs: Sequence[ModelRuns],
    setup: EvaluationSetup,
    *,
    pooled: bool = False,
    notes: Sequence[str] = (),
) -> EvaluationResult:
    """Compare the predictions `model_runs` with the best size baseline on the test rows of `folds` in `data`.

    Metrics are computed over all folds if `pooled` is true, and otherwise averaged. Runs that retained their
    models also get permutation importance. `setup` and `notes` are copied to the result.
    """
    test_set = TestSet(data, folds, pooled, setup.population)
    size_metrics = {name: test_set.compute_primary_metric(size) for name, size in test_set.sizes.items()}
    best_size = max(size_metrics, key=lambda name: size_metrics[name] or 0)
    runs_by_model = [[concatenate_predictions(run) for run in model.runs] for model in model_runs]
    samples_by_model = [
        [metrics for run in runs for metrics in test_set.compute_metrics(run)] for runs in runs_by_model
    ]
    ranks_by_metric = {
        name: compute_scott_knott_ranks(
            {str(index): get_metric_values(samples, name) for index, samples in enumerate(samples_by_model)}
        )
        for name in RANKED_METRICS
    }
    scores = [test_set.sizes[best_size], *(run.risk for runs in runs_by_model for run in runs)]
    offsets = np.cumsum([1, *map(len, runs_by_model)])[:-1]
    baseline_resamples, *model_resamples = (
        rows.mean(axis=0) for rows in np.split(test_set.bootstrap_primary_metric(scores, setup.seed), offsets)
    )

    def build_model_result(index: int, model: ModelRuns) -> ModelResult:
        metrics, runs = Metrics.compute_mean(samples_by_model[index]), runs_by_model[index]
        model_value, baseline_value = getattr(metrics, test_set.primary_metric), size_metrics[best_size]
        difference_interval = compute_interval(model_resamples[index] - baseline_resamples)
        return ModelResult(
            model=model.spec.name,
            trained_on=model.trained_on,
            settings=model.spec.resolve_settings(),
            measures=metrics,
            interval=compute_interval(model_resamples[index]),
            lead=None if baseline_value is None else model_value - baseline_value,
            lead_interval=difference_interval,
            verdict=_classify_difference(difference_interval),
            ranks={name: ranks[str(index)] for name, ranks in ranks_by_metric.items() if ranks},
            by_fold=test_set.compute_fold_metrics([run.risk for run in runs]),
            thresholds=_simulate_gates(test_set, runs[0]),
            importance=compute_permutation_importance(data.rows, test_set, model.models, setup.seed),
            train_seconds=fmean(run.train_seconds for run in runs),
            predict_seconds=fmean(run.predict_seconds for run in runs),
        )

    return EvaluationResult(
        setup=setup,
        versions=get_library_versions(),
        headline=test_set.primary_metric,
        pooled=pooled,
        tested=int(test_set.is_measured.sum()),
        defective=int(test_set.defective.sum()),
        defective_commits=test_set.count_defective_commits(),
        models=tuple(build_model_result(index, model) for index, model in enumerate(model_runs)),
        size=_build_baseline_result(test_set, folds, best_size, size_metrics, baseline_resamples),
        folds=tuple(
            FoldResult(name, len(rows), int(test_set.defective[rows].sum()))
            for name, rows in test_set.folds.items()
        ),
        notes=(*notes, *_describe_excluded_rows(data, test_set)),
        predictions=build_prediction_table(data, test_set, model_runs, best_size),
    )


def _build_baseline_result(
    test_set: TestSet,
    folds: Sequence[Fold],
    feature: str,
    size_metrics: dict[str, float | None],
    resamples: FloatArray,
) -> BaselineResult:
    size = test_set.sizes[feature]
    metrics = Metrics.compute_mean(test_set.compute_metrics(FoldPrediction(size, size > 0)))
    smallest_first = random_order = None
    if test_set.is_line_level:
        random_order = test_set.compute_primary_metric(np.zeros(len(size)))
    elif test_set.partitions:
        [size_model] = run_models([ModelSpec("size")], folds)
        calibrated = Metrics.compute_mean(
            test_set.compute_metrics(concatenate_predictions(size_model.runs[0]))
        )
        metrics = replace(metrics, **{name: getattr(calibrated, name) for name in CALIBRATED_METRICS})
        smallest_first = compute_optional_mean(
            [
                compute_smallest_first_recall(test_set.defective[rows], test_set.sizes["churn"][rows])
                for rows in test_set.partitions
            ]
        )
    return BaselineResult(
        feature=feature,
        measures=metrics,
        interval=compute_interval(resamples),
        by_fold=test_set.compute_fold_metrics([size]),
        candidates=size_metrics,
        smallest_first=smallest_first,
        random_order=random_order,
    )


def _describe_excluded_rows(data: EvaluationData, test_set: TestSet) -> list[str]:
    excluded_indices = test_set.row_indices[test_set.is_labeled & ~test_set.is_measured]
    if not len(excluded_indices):
        return []
    return [
        f"Not measured, as they add no production code or come from a bot: {len(excluded_indices):,} "
        f"{data.rows.level}s, {data.defective[excluded_indices].sum():,} defective. "
        "`backtest --population all` includes them."
    ]


def _classify_difference(interval: ConfidenceInterval | None) -> BaselineVerdict:
    if interval is None:
        return "too-few-defects"
    return "beats-size" if interval.low > 0 else "behind-size" if interval.high < 0 else "level-with-size"


def _simulate_gates(test_set: TestSet, prediction: FoldPrediction) -> tuple[GateOutcome, ...]:
    if prediction.percentile is None:
        return ()
    masks = {
        threshold: (prediction.percentile > threshold) & test_set.is_measured
        for threshold in GATE_PERCENTILES
    }
    return tuple(
        GateOutcome(threshold, int(flagged.sum()), int((flagged & test_set.defective).sum()))
        for threshold, flagged in masks.items()
    )
