"""Aggregates the predictions of a rolling backtest into gain, calibration and time series curves."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foreshock.evaluation.metrics import (
    CalibrationBin,
    compute_auc,
    compute_calibration_bins,
    compute_effort_recall,
)
from foreshock.models.rows import BoolArray, FloatArray

INSPECTED_FRACTIONS = np.linspace(0, 1, 51)
MAX_PERIOD_COUNT = 10
DEFECTIVE_COMMITS_PER_PERIOD = 20
"""With fewer, sampling noise looks like a trend."""


@dataclass(frozen=True)
class Period:
    """The mean `risk`, `defect_rate` and AUCs of the rows merged around `median_timestamp`."""

    median_timestamp: float
    risk: float
    defect_rate: float
    auc: float | None
    size_auc: float | None


@dataclass(frozen=True)
class Curves:
    """The data of the accuracy plots for one level."""

    recall: FloatArray
    """Recall at each of `INSPECTED_FRACTIONS` of the rows, in descending order of risk."""
    size_recall: FloatArray
    calibration: tuple[CalibrationBin, ...]
    periods: tuple[Period, ...]


def compute_curves(predictions: pl.DataFrame) -> Curves:
    """Compute the curves of one model's `predictions`, which are sorted oldest first and are measurable."""
    defective = predictions["defective"].to_numpy() == 1
    risk, size = predictions["risk"].to_numpy(), predictions["size"].to_numpy()
    commit_indices = predictions["commit"].rle_id().to_numpy()
    landed_at = predictions["landed_at"].dt.epoch("s").to_numpy()
    defective_commit_count = len(np.unique(commit_indices[defective]))
    period_count = int(np.clip(defective_commit_count // DEFECTIVE_COMMITS_PER_PERIOD, 3, MAX_PERIOD_COUNT))
    period_indices = commit_indices.astype(np.int64) * period_count // (int(commit_indices.max()) + 1)
    periods = (
        Period(
            float(np.median(landed_at[mask])),
            float(risk[mask].mean()),
            float(defective[mask].mean()),
            compute_auc(defective[mask], risk[mask]),
            compute_auc(defective[mask], size[mask]),
        )
        for mask in (period_indices == index for index in np.unique(period_indices))
    )
    calibration = compute_calibration_bins(defective, risk, max(period_count, 5))
    return Curves(
        _compute_gain_curve(defective, risk),
        _compute_gain_curve(defective, size),
        tuple(calibration),
        tuple(periods),
    )


def _compute_gain_curve(defective: BoolArray, scores: FloatArray) -> FloatArray:
    effort = np.ones(len(scores))
    return np.array(
        [compute_effort_recall(defective, scores, effort, fraction) for fraction in INSPECTED_FRACTIONS]
    )
