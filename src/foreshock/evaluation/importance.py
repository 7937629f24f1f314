"""Permutation importance: the decrease in a fitted model's AUC when one feature is permuted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from statistics import fmean

import numpy as np

from foreshock.evaluation.metrics import compute_auc
from foreshock.evaluation.results import FeatureImportance
from foreshock.evaluation.scott_knott import compute_scott_knott_ranks
from foreshock.evaluation.test_set import TestSet
from foreshock.models.base import Model
from foreshock.models.rows import FloatArray, IndexArray, Rows

MIN_PERMUTATION_COUNT = 10
"""The minimum per feature, summed over all runs."""
MAX_ROWS_PER_CLASS = 1000
"""AUC does not depend on the class ratio, so each class is downsampled to this size."""


def compute_permutation_importance(
    rows: Rows, test_set: TestSet, models: Sequence[Sequence[Model]], seed: int
) -> tuple[FeatureImportance, ...]:
    """Rank the features of `rows` by their importance on `test_set`, permuting them with `seed`.

    `models` is indexed by run and then by fold. Features that change no prediction are omitted.
    """
    if not (any(models) and test_set.partitions):
        return ()
    rng = np.random.default_rng(seed)
    class_masks = (test_set.defective, test_set.is_measured & ~test_set.defective)
    sample = np.sort(
        np.concatenate([rng.permutation(np.flatnonzero(mask))[:MAX_ROWS_PER_CLASS] for mask in class_masks])
    )
    defective, sample_folds = test_set.defective[sample], test_set.fold_indices[sample]
    indices_by_fold = {
        int(fold): test_set.row_indices[sample[sample_folds == fold]] for fold in np.unique(sample_folds)
    }
    permutation_count = ceil(MIN_PERMUTATION_COUNT / len(models))
    auc_drops: dict[str, list[float]] = defaultdict(list)
    used_features = set()
    for fold_models in models:
        risks_by_fold = {
            fold: fold_models[fold].predict(rows.take(indices)) for fold, indices in indices_by_fold.items()
        }
        original_risks = np.concatenate(list(risks_by_fold.values()))
        original_auc = compute_auc(defective, original_risks) or 0.0
        for column, name in enumerate(rows.columns):
            permuted_risks = np.hstack(
                [
                    _predict_permuted(fold_models[fold], rows, indices, column, permutation_count, rng)
                    if len(np.unique(rows.values[indices, column])) > 1
                    else np.tile(risks_by_fold[fold], (permutation_count, 1))
                    for fold, indices in indices_by_fold.items()
                ]
            )
            auc_drops[name] += [
                original_auc - (compute_auc(defective, risk) or 0.0) for risk in permuted_risks
            ]
            if not np.allclose(permuted_risks, original_risks, rtol=0, atol=1e-9):
                used_features.add(name)
    ranks = compute_scott_knott_ranks(
        {name: drops for name, drops in auc_drops.items() if name in used_features}
    )
    return tuple(FeatureImportance(name, fmean(auc_drops[name]), rank) for name, rank in ranks.items())


def _predict_permuted(
    model: Model,
    rows: Rows,
    row_indices: IndexArray,
    column: int,
    permutation_count: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Predict `row_indices` of `rows` under `permutation_count` permutations of `column`, in one batch."""
    copies = rows.take(np.tile(row_indices, permutation_count))
    values = copies.values
    values[:, column] = rng.permuted(values[:, column].reshape(permutation_count, -1), axis=1).ravel()
    return model.predict(replace(copies, values=values)).reshape(permutation_count, -1)
