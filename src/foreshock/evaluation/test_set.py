"""The concatenated test rows of all folds, on which every model and size baseline is evaluated."""

from collections.abc import Sequence

import numpy as np

from foreshock.evaluation import metrics
from foreshock.evaluation.bootstrap import bootstrap_aucs, bootstrap_means
from foreshock.evaluation.metrics import MIN_DEFECT_COUNT, Metrics
from foreshock.evaluation.results import PrimaryMetric
from foreshock.evaluation.runner import EvaluationData, Fold, FoldPrediction
from foreshock.models.baselines import SIZE_COLUMNS
from foreshock.models.population import Population, get_reviewable_mask
from foreshock.models.rows import BoolArray, FloatArray, IndexArray


class TestSet:
    """The test rows of `folds` in `data`. If `pooled` is true, they form one partition, not one per fold.

    Metrics cover the labeled rows in `population`.
    """

    def __init__(
        self, data: EvaluationData, folds: Sequence[Fold], pooled: bool, population: Population = "all"
    ) -> None:
        self.row_indices = np.concatenate([np.zeros(0, np.int64), *(fold.test for fold in folds)])
        self.fold_indices = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        self.is_line_level = data.rows.level == "line"
        self.primary_metric: PrimaryMetric = "top_lines" if self.is_line_level else "auc"
        is_labeled = np.ones(len(data.rows), bool) if data.is_labeled is None else data.is_labeled
        self.is_labeled = is_labeled[self.row_indices]
        self.is_reviewable = get_reviewable_mask(data.rows)[self.row_indices]
        self.is_measured = self.is_labeled & (self.is_reviewable | (population == "all"))
        self.defective = data.defective[self.row_indices] & self.is_measured
        self.commit_indices = np.unique(data.rows.commits[self.row_indices], return_inverse=True)[1]
        self.sizes = {
            name: np.nan_to_num(data.rows.column(name)[self.row_indices].astype(np.float64))
            for name in SIZE_COLUMNS[data.rows.level]
        }
        self.folds = {
            fold.name: np.flatnonzero((self.fold_indices == index) & self.is_measured)
            for index, fold in enumerate(folds)
        }
        partitions = [np.flatnonzero(self.is_measured)] if pooled else list(self.folds.values())
        self.partitions = [rows for rows in partitions if metrics.is_measurable(self.defective[rows])]
        """The sets of rows whose metrics are computed separately and then averaged."""

    def compute_metrics(self, prediction: FoldPrediction) -> list[Metrics]:
        """Compute the metrics of `prediction` in each partition."""
        risk, flagged = prediction.risk, prediction.flagged
        if self.is_line_level:
            return [Metrics(top_lines=self._evaluate_rows(risk, rows)) for rows in self.partitions]
        return [
            metrics.compute_metrics(
                self.defective[rows], risk[rows], flagged[rows], self.sizes["churn"][rows]
            )
            for rows in self.partitions
        ]

    def compute_primary_metric(self, scores: FloatArray) -> float | None:
        """Compute the primary metric of `scores`, averaged over the partitions."""
        return compute_optional_mean([self._evaluate_rows(scores, rows) for rows in self.partitions])

    def compute_fold_metrics(self, scores_by_run: Sequence[FloatArray]) -> dict[str, float | None]:
        """Compute the primary metric of each fold, averaged over `scores_by_run`."""
        return {
            name: compute_optional_mean([self._evaluate_rows(scores, rows) for scores in scores_by_run])
            for name, rows in self.folds.items()
        }

    def bootstrap_primary_metric(self, score_arrays: Sequence[FloatArray], seed: int) -> FloatArray:
        """Compute the primary metric of each of `score_arrays` in each resample drawn from `seed`."""
        if self.is_line_level:
            return bootstrap_means(
                [self._compute_hits(scores, self.is_measured) for scores in score_arrays], seed
            )
        return bootstrap_aucs(self.defective, score_arrays, self.commit_indices, self.partitions, seed)

    def count_defective_commits(self) -> int:
        """Count the commits with a defective test row. At the line level, only large commits count."""
        if self.is_line_level:
            return len(self._compute_hits(np.zeros(len(self.row_indices)), self.is_measured))
        return len(np.unique(self.commit_indices[self.defective]))

    def _evaluate_rows(self, scores: FloatArray, rows: IndexArray) -> float | None:
        if not self.is_line_level:
            return metrics.compute_auc(self.defective[rows], scores[rows])
        hits = self._compute_hits(scores, rows)
        return float(hits.mean()) if len(hits) >= MIN_DEFECT_COUNT else None

    def _compute_hits(self, scores: FloatArray, rows: IndexArray | BoolArray) -> FloatArray:
        return metrics.compute_top_line_hits(self.defective[rows], scores[rows], self.commit_indices[rows])


def compute_optional_mean(values: Sequence[float | None]) -> float | None:
    """Average `values`, ignoring None. Return None if no value remains."""
    numbers = [value for value in values if value is not None]
    return sum(numbers) / len(numbers) if numbers else None


def concatenate_predictions(predictions: Sequence[FoldPrediction]) -> FoldPrediction:
    """Concatenate the per-fold `predictions` of one run, in the row order of the test set."""
    percentiles = [fold.percentile for fold in predictions if fold.percentile is not None]
    return FoldPrediction(
        np.concatenate([np.zeros(0), *(fold.risk for fold in predictions)]),
        np.concatenate([np.zeros(0, bool), *(fold.flagged for fold in predictions)]),
        np.concatenate(percentiles) if percentiles else None,
        sum(fold.train_seconds for fold in predictions),
        sum(fold.predict_seconds for fold in predictions),
    )
