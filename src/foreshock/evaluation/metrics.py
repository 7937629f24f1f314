"""Classification, calibration and effort-aware metrics. Tied scores count as if in random order.

AUC, average precision and MCC are computed here, and tested against scikit-learn. Importing scikit-learn
would slow `status`, and its input validation would dominate permutation importance.
"""

from dataclasses import dataclass, fields
from math import comb, sqrt
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.models.rows import BoolArray, FloatArray

MIN_DEFECT_COUNT = 3
"""No metric is computed for fewer defects. This is the Terraform study's minimum for a test window."""
TOP_CHANGE_FRACTION = 0.1
LINE_EFFORT_FRACTION = 0.2
TOP_LINE_COUNT = 10
LARGE_COMMIT_THRESHOLD = 30
"""Line-level accuracy counts only commits with more than this number of added lines."""


@dataclass(frozen=True)
class Metrics:
    """The metrics of a set of predictions. A field is None if it does not apply or defects are too few."""

    auc: float | None = None
    average_precision: float | None = None
    mcc: float | None = None
    g_mean: float | None = None
    brier: float | None = None
    calibration_error: float | None = None
    found_in_top_changes: float | None = None
    """Recall in the riskiest 10% of changes."""
    found_in_lines: float | None = None
    """Recall at 20% of changed lines, in descending order of risk per changed line."""
    found_in_lines_by_risk: float | None = None
    """Recall at 20% of changed lines, in descending order of risk."""
    top_lines: float | None = None
    """Top-10 accuracy: the fraction of large defective commits with a defective line in the top ten."""

    @classmethod
    def compute_mean(cls, samples: list[Metrics]) -> Self:
        """Average each metric over `samples`, ignoring None values."""
        values_by_name = {field.name: get_metric_values(samples, field.name) for field in fields(cls)}
        return cls(**{name: fmean(values) for name, values in values_by_name.items() if values})


class CalibrationBin(NamedTuple):
    """A point of the calibration curve: the mean `risk` and the `defect_rate` of `row_count` rows."""

    risk: float
    defect_rate: float
    row_count: int


def get_metric_values(samples: list[Metrics], name: str) -> list[float]:
    """Return the values of the metric `name` in `samples`, omitting None."""
    return [value for sample in samples if (value := getattr(sample, name)) is not None]


def is_measurable(defective: BoolArray) -> bool:
    """Return whether the labels `defective` include `MIN_DEFECT_COUNT` positives and one negative."""
    return MIN_DEFECT_COUNT <= int(defective.sum()) < len(defective)


def compute_metrics(
    defective: BoolArray, risk: FloatArray, flagged: BoolArray, changed_lines: FloatArray
) -> Metrics:
    """Compute all metrics of `risk` and `flagged` against `defective`, with `changed_lines` as effort."""
    if not is_measurable(defective):
        return Metrics()
    effort = np.maximum(changed_lines, 1)
    return Metrics(
        auc=compute_auc(defective, risk),
        average_precision=compute_average_precision(defective, risk),
        mcc=compute_mcc(defective, flagged),
        g_mean=compute_g_mean(defective, flagged),
        brier=float(np.mean((risk - defective) ** 2)),
        calibration_error=compute_calibration_error(defective, risk),
        found_in_top_changes=compute_effort_recall(defective, risk, np.ones(len(risk)), TOP_CHANGE_FRACTION),
        found_in_lines=compute_effort_recall(defective, risk / effort, effort, LINE_EFFORT_FRACTION),
        found_in_lines_by_risk=compute_effort_recall(defective, risk, effort, LINE_EFFORT_FRACTION),
    )


def compute_auc(defective: BoolArray, scores: FloatArray) -> float | None:
    """Compute the area under the ROC curve of `scores` against the labels `defective`."""
    if not is_measurable(defective):
        return None
    positives, negatives = _sum_by_descending_score(scores, defective, ~defective)
    return float(negatives @ (np.cumsum(positives) - positives / 2) / (positives.sum() * negatives.sum()))


def compute_average_precision(defective: BoolArray, scores: FloatArray) -> float | None:
    """Compute the average precision of `scores` against the labels `defective`."""
    if not is_measurable(defective):
        return None
    positives, row_counts = _sum_by_descending_score(scores, defective, np.ones(len(scores)))
    return float(positives @ (np.cumsum(positives) / np.cumsum(row_counts)) / positives.sum())


def compute_mcc(defective: BoolArray, flagged: BoolArray) -> float | None:
    """Compute the Matthews correlation of `flagged` with `defective`. It is 0 if `flagged` is constant."""
    if not is_measurable(defective):
        return None
    tp, fn, fp, tn = _compute_confusion_matrix(defective, flagged)
    marginal_product = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    return (tp * tn - fp * fn) / sqrt(marginal_product) if marginal_product else 0.0


def compute_g_mean(defective: BoolArray, flagged: BoolArray) -> float | None:
    """Compute the geometric mean of the recall and the specificity of `flagged` against `defective`."""
    if not is_measurable(defective):
        return None
    tp, fn, fp, tn = _compute_confusion_matrix(defective, flagged)
    return sqrt(tp / (tp + fn) * tn / (tn + fp))


def compute_calibration_bins(
    defective: BoolArray, risk: FloatArray, bin_count: int = 10
) -> list[CalibrationBin]:
    """Split the rows into `bin_count` equal-frequency bins by ascending `risk`, and average `defective`."""
    _, tie_groups, group_sizes = np.unique(risk, return_inverse=True, return_counts=True)
    defect_rates = (np.bincount(tie_groups, defective) / group_sizes)[tie_groups]
    return [
        CalibrationBin(float(risk[rows].mean()), float(defect_rates[rows].mean()), len(rows))
        for rows in np.array_split(np.argsort(risk), bin_count)
        if len(rows)
    ]


def compute_calibration_error(defective: BoolArray, risk: FloatArray) -> float | None:
    """Compute the expected calibration error of `risk` against the labels `defective`."""
    if not is_measurable(defective):
        return None
    points = compute_calibration_bins(defective, risk)
    return sum(point.row_count * abs(point.risk - point.defect_rate) for point in points) / len(risk)


def compute_effort_recall(
    defective: BoolArray, scores: FloatArray, effort: FloatArray, effort_fraction: float
) -> float | None:
    """Compute the recall of `defective` within `effort_fraction` of the total `effort`.

    Whole rows are inspected, in descending order of `scores`.
    """
    if not is_measurable(defective):
        return None
    positives, costs, row_counts = _sum_by_descending_score(scores, defective, effort, np.ones(len(scores)))
    remaining_effort = effort_fraction * costs.sum() - (np.cumsum(costs) - costs)
    inspected_counts = np.clip(np.floor(remaining_effort * row_counts / costs + 1e-9), 0, row_counts)
    return float(positives @ (inspected_counts / row_counts) / positives.sum())


def compute_smallest_first_recall(defective: BoolArray, changed_lines: FloatArray) -> float | None:
    """Compute the recall of `defective` at 20% effort, in ascending order of `changed_lines`."""
    effort = np.maximum(changed_lines, 1)
    return compute_effort_recall(defective, -effort, effort, LINE_EFFORT_FRACTION)


def compute_top_line_hits(defective: BoolArray, scores: FloatArray, commits: NDArray[Any]) -> FloatArray:
    """Compute, per large defective commit, the probability that its ten top-scoring lines have a defect.

    `defective`, `scores` and `commits` each have one element per line.
    """
    order = np.argsort(commits, kind="stable")
    offsets = np.unique(commits[order], return_index=True)[1]
    return np.array(
        [
            _compute_hit_probability(defective[lines], scores[lines])
            for lines in np.split(order, offsets[1:])
            if len(lines) > LARGE_COMMIT_THRESHOLD and defective[lines].any()
        ]
    )


def _compute_hit_probability(defective: BoolArray, scores: FloatArray) -> float:
    cutoff = np.sort(scores)[-TOP_LINE_COUNT]
    above, tied = scores > cutoff, scores == cutoff
    if defective[above].any():
        return 1.0
    draw_count = TOP_LINE_COUNT - int(above.sum())
    return 1 - comb(int((tied & ~defective).sum()), draw_count) / comb(int(tied.sum()), draw_count)


def _sum_by_descending_score(scores: FloatArray, *columns: NDArray[Any]) -> list[NDArray[Any]]:
    """Sum each of `columns` per distinct value of `scores`, highest score first."""
    tie_groups = np.unique(-scores, return_inverse=True)[1]
    return [np.bincount(tie_groups, column) for column in columns]


def _compute_confusion_matrix(defective: BoolArray, flagged: BoolArray) -> list[int]:
    """Return the counts TP, FN, FP and TN of `flagged` against `defective`."""
    return [
        int((actual & predicted).sum())
        for actual in (defective, ~defective)
        for predicted in (flagged, ~flagged)
    ]
