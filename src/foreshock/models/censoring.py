"""Right-censoring of labels: a recent change without a fix may still be defective."""

import numpy as np

from foreshock.models.rows import BoolArray, FloatArray, Labels

LATENCY_QUANTILE = 0.75
MAX_HISTORY_FRACTION = 1 / 3
DELAY_BIN_EDGES = np.array([0, 1, 3, 7, 14, 30, 60, 120, 240, 480, 960, 1920])
"""Days from a defective change to its fix."""
PRIOR_DELAY_CDF = np.array([0.08, 0.24, 0.3, 0.35, 0.4, 0.48, 0.56, 0.64, 0.76, 0.87, 0.94, 1])
"""Fraction fixed by each bin edge: the mean over the pretraining repositories, for changes observed for
1,200 days."""
PRIOR_DEFECT_COUNT = 20


def estimate_verification_latency(labels: Labels) -> float:
    """Return the 75th percentile of the days to fix in `labels`, capped at a third of the history."""
    if labels.observation_days is None or labels.days_to_fix is None or not labels.defective.any():
        return 0.0
    delay = np.quantile(labels.days_to_fix[labels.defective], LATENCY_QUANTILE)
    return max(0.0, float(min(delay, labels.observation_days.max() * MAX_HISTORY_FRACTION)))


def get_uncensored_mask(labels: Labels) -> BoolArray:
    """Mark the rows of `labels` that were observed for at least the verification latency.

    The label itself is ignored: including recent rows that are already fixed would bias the defect rate.
    """
    if labels.observation_days is None:
        return np.ones(len(labels.defective), bool)
    return labels.observation_days >= estimate_verification_latency(labels)


def estimate_detection_probability(labels: Labels) -> FloatArray:
    """Return, for each row of `labels`, the probability that a defect in it would be fixed by now.

    A short history contains only short delays. The fix count of each delay bin is therefore divided by
    the fraction of rows observed through that bin, and smoothed with the prior distribution.
    """
    if labels.observation_days is None or labels.days_to_fix is None or not len(labels.defective):
        return np.ones(len(labels.defective))
    edges, observation_days = DELAY_BIN_EDGES, labels.observation_days
    prior = np.diff(PRIOR_DELAY_CDF, prepend=0)
    bin_indices = np.minimum(np.searchsorted(edges, labels.days_to_fix[labels.defective]), len(edges) - 1)
    fix_counts = np.bincount(bin_indices, minlength=len(edges))
    row_exposures = np.clip((observation_days[:, None] - edges[:-1]) / np.diff(edges), 0, 1)
    exposures = np.array([1, *row_exposures.mean(axis=0)])
    defect_count = fix_counts.sum() / (prior @ exposures)
    posterior = (fix_counts + PRIOR_DEFECT_COUNT * prior) / (defect_count * exposures + PRIOR_DEFECT_COUNT)
    return np.asarray(np.interp(observation_days, edges, np.cumsum(posterior) / posterior.sum()))
