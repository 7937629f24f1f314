"""Bootstrap confidence intervals. Whole commits are resampled, because rows of one commit are correlated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from foreshock.models.rows import BoolArray, FloatArray, IndexArray

RESAMPLE_COUNT = 1000
RESAMPLE_BATCH_SIZE = 100
MIN_BOOTSTRAP_COMMITS = 5
"""With fewer defective commits, resamples repeat and the interval would be too narrow."""


@dataclass(frozen=True)
class ConfidenceInterval:
    """A 95% percentile bootstrap interval, from `low` to `high`."""

    low: float
    high: float


def compute_interval(statistics: FloatArray) -> ConfidenceInterval | None:
    """Return the 95% percentile interval of the resampled `statistics`, or None if all are NaN."""
    defined = statistics[~np.isnan(statistics)]
    return ConfidenceInterval(*np.quantile(defined, [0.025, 0.975]).tolist()) if len(defined) else None


def bootstrap_aucs(
    defective: BoolArray,
    scores: Sequence[FloatArray],
    commits: NDArray[Any],
    partitions: Sequence[IndexArray],
    seed: int,
) -> FloatArray:
    """Return the mean AUC over `partitions`, with a row per array in `scores` and a column per resample.

    `defective` and `commits` give each row's label and commit. All scores share the resamples drawn from
    `seed`, so subtracting two rows gives a paired difference. A resample only reweights commits, so each
    score array is sorted once and each AUC is a sparse matrix product.
    """
    commit_ids, commit_indices = np.unique(commits, return_inverse=True)
    if len(np.unique(commit_indices[defective])) < MIN_BOOTSTRAP_COMMITS or not partitions:
        return np.full((len(scores), RESAMPLE_COUNT), np.nan)
    histograms = [
        [
            _build_histograms(defective[rows], score[rows], commit_indices[rows], len(commit_ids))
            for rows in partitions
        ]
        for score in scores
    ]
    aucs = np.concatenate(
        [
            [[_compute_weighted_auc(*pair, weights) for pair in by_partition] for by_partition in histograms]
            for weights in _sample_commit_weights(len(commit_ids), seed)
        ],
        axis=2,
    )
    return np.asarray(np.ma.masked_invalid(aucs).mean(axis=1).filled(np.nan))


def bootstrap_means(values: Sequence[FloatArray], seed: int) -> FloatArray:
    """Return the mean of each per-commit array in `values` (rows) in each resample from `seed` (columns)."""
    commit_count = len(values[0])
    if commit_count < MIN_BOOTSTRAP_COMMITS:
        return np.full((len(values), RESAMPLE_COUNT), np.nan)
    return np.hstack(
        [np.array(values) @ weights / commit_count for weights in _sample_commit_weights(commit_count, seed)]
    )


def _sample_commit_weights(commit_count: int, seed: int) -> Iterator[FloatArray]:
    """Yield matrices that count how often each commit (row) occurs in each resample (column)."""
    rng = np.random.default_rng(seed)
    for _ in range(RESAMPLE_COUNT // RESAMPLE_BATCH_SIZE):
        resamples = rng.integers(commit_count, size=(RESAMPLE_BATCH_SIZE, commit_count))
        counts = [np.bincount(resample, minlength=commit_count) for resample in resamples]
        yield np.stack(counts, axis=1).astype(np.float64)


def _build_histograms(
    defective: BoolArray, scores: FloatArray, commit_indices: IndexArray, commit_count: int
) -> tuple[Any, Any]:
    """Count defective rows and clean rows by score bin and commit.

    A bin is either a distinct value of `scores[defective]` or the open interval between two such values.
    """
    edges = np.unique(scores[defective])
    bins = np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")
    shape = (2 * len(edges) + 1, commit_count)
    positives, negatives = (
        csr_array((np.ones(mask.sum()), (bins[mask], commit_indices[mask])), shape=shape)
        for mask in (defective, ~defective)
    )
    return positives, negatives


def _compute_weighted_auc(positive_counts: Any, negative_counts: Any, weights: FloatArray) -> FloatArray:
    positives, negatives = positive_counts @ weights, negative_counts @ weights
    pairs = positives.sum(axis=0) * negatives.sum(axis=0)
    concordant = (positives * (np.cumsum(negatives, axis=0) - negatives / 2)).sum(axis=0)
    return np.asarray(np.divide(concordant, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0))
