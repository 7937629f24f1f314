"""The rolling protocol: predicts each change with the model that `score` had when it was merged."""

from collections import defaultdict
from math import ceil
from time import perf_counter

import numpy as np

from foreshock.datasets.dataset import Checkpoint, Dataset
from foreshock.datasets.loader import DatasetLoader
from foreshock.evaluation.runner import Fold, FoldPrediction
from foreshock.evaluation.splits import EvaluationPlan, PlanStep, count_minority_class, format_start_date
from foreshock.models.base import Model
from foreshock.models.censoring import estimate_verification_latency, get_uncensored_mask
from foreshock.models.default import DefaultModel
from foreshock.models.registry import DEFAULT_MODEL, MODELS, ModelSpec
from foreshock.models.rows import IndexArray
from foreshock.store.result_cache import ResultCache
from foreshock.training.checkpoint_cache import CheckpointCache

MAX_SAMPLED_TRAINING_ROWS = 150_000
"""A sample of checkpoints aims at this many training rows in all, within the two minimums below."""
MIN_SAMPLED_DEFECTS = 300
MIN_SAMPLED_CHECKPOINTS = 10
CHECKPOINT_CACHED_MODELS = frozenset({DEFAULT_MODEL, "size"})
"""Their fits read only the dataset and share no state, so they can be cached and can run in threads."""


def plan_rolling(
    datasets: DatasetLoader,
    models: CheckpointCache,
    dataset: Dataset,
    results: ResultCache | None = None,
    sample_checkpoints: bool = False,
) -> EvaluationPlan:
    """Plan one step per checkpoint of `datasets`, in which `models` predicts its rows of `dataset`.

    Rows younger than the verification latency are not tested. With `results`, the predictions of
    `CHECKPOINT_CACHED_MODELS` are cached there, and the folds return no fitted model for them. With
    `sample_checkpoints`, a long history is tested only at evenly spaced checkpoints.
    """
    final_labels = dataset.get_labels(dataset.end)
    uncensored = get_uncensored_mask(final_labels)
    steps = []
    if dataset.rows.level == "block":
        # Commits' risks cap blocks' risks. Folds may run in threads, which cannot read the store.
        datasets.get_dataset("commit", dataset.szz)
    groups = list(group_by_checkpoint(datasets, dataset, np.flatnonzero(uncensored)).items())
    stride = _compute_sampling_stride(dataset, groups) if sample_checkpoints else 1
    for checkpoint, test in groups[::stride]:
        training_labels = dataset.get_labels(checkpoint).defective[
            dataset.commit_index < checkpoint.commit_count
        ]
        fold = make_checkpoint_fold(models, dataset, checkpoint, test)
        if results:
            fold = _cache_predictions(fold, models, dataset, checkpoint, results)
        steps.append(PlanStep({None: fold}, count_minority_class(training_labels)))
    notes = []
    if stride > 1:
        notes.append(
            f"Tested at {len(steps):,} of {len(groups):,} checkpoints, evenly spaced, to save time. "
            "`foreshock backtest` tests them all."
        )
    if not uncensored.all():
        notes.append(
            "Too recent to judge by how long fixes take here: "
            f"the last {estimate_verification_latency(final_labels):,.0f} days "
            f"({(~uncensored).sum():,} of {len(uncensored):,} {dataset.rows.level}s)."
        )
    return EvaluationPlan(steps, notes, pooled=True)


def _compute_sampling_stride(dataset: Dataset, groups: list[tuple[Checkpoint, IndexArray]]) -> int:
    """Return the step between the checkpoints to test, of the `groups` of test rows in `dataset`."""
    row_counts = np.searchsorted(dataset.commit_index, [checkpoint.commit_count for checkpoint, _ in groups])
    training_row_count = int(np.minimum(row_counts, DefaultModel.max_training_rows).sum())
    defective = dataset.defective
    defect_count = sum(len(set(dataset.commit_index[test[defective[test]]])) for _, test in groups)
    stride = ceil(training_row_count / MAX_SAMPLED_TRAINING_ROWS)
    return max(1, min(stride, defect_count // MIN_SAMPLED_DEFECTS, len(groups) // MIN_SAMPLED_CHECKPOINTS))


def group_by_checkpoint(
    datasets: DatasetLoader, dataset: Dataset, row_indices: IndexArray
) -> dict[Checkpoint, IndexArray]:
    """Group the ascending `row_indices` of `dataset` by the checkpoint of `datasets` that scores them."""
    groups: dict[Checkpoint, list[int]] = defaultdict(list)
    for row_index in row_indices.tolist():
        groups[datasets.find_checkpoint(int(dataset.commit_index[row_index]))].append(row_index)
    return {checkpoint: np.array(indices, np.int64) for checkpoint, indices in groups.items()}


def make_checkpoint_fold(
    models: CheckpointCache, dataset: Dataset, checkpoint: Checkpoint, test: IndexArray
) -> Fold:
    """Make the fold in which `models` fits at `checkpoint` and predicts the rows `test` of `dataset`."""

    def fit_and_predict(spec: ModelSpec) -> tuple[FoldPrediction, Model]:
        start_time = perf_counter()
        prediction = models.predict_rows(dataset, spec, checkpoint, test)
        duration = perf_counter() - start_time
        return FoldPrediction(
            prediction.risk, prediction.flagged, prediction.percentile, duration
        ), prediction.model

    return Fold(f"{format_start_date(dataset, test)}@{checkpoint.commit_count}", test, fit_and_predict)


def _cache_predictions(
    fold: Fold, models: CheckpointCache, dataset: Dataset, checkpoint: Checkpoint, results: ResultCache
) -> Fold:
    """Return `fold`, which `models` fits on `dataset` at `checkpoint`, with its predictions in `results`."""
    # The history up to the last test row determines the training set and the test rows' features.
    history_fingerprint = models.compute_history_fingerprint(int(dataset.mainline_index[fold.test[-1]]) + 1)
    rows = (dataset.rows.level, dataset.szz, dataset.commit_index[fold.test].tobytes())

    def predict_with_cache(spec: ModelSpec) -> tuple[FoldPrediction, Model | None]:
        if not is_cacheable(spec) or spec.name not in CHECKPOINT_CACHED_MODELS:
            return fold.predict(spec)
        inputs = (history_fingerprint, checkpoint.commit_count, rows, spec)
        return results.get_or_compute(FoldPrediction, inputs, lambda: fold.predict(spec)[0]), None

    return fold._replace(predict=predict_with_cache)


def is_cacheable(spec: ModelSpec) -> bool:
    """Return whether the history and `spec` determine the model's predictions.

    They do not for a user's own class, a pool file given as a setting, or a model that uses reviews or a GPU.
    """
    return spec.name in MODELS and ".deepjit." not in MODELS[spec.name] and "pool" not in spec.settings
