"""The DeepJIT paper's baseline `jit`, which uses only change metrics."""

from typing import Self

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LinearRegression, LogisticRegression

from foreshock.models.base import Explanation, Model, State
from foreshock.models.logistic import sigmoid
from foreshock.models.rows import BoolArray, FloatArray, Labels, Rows
from foreshock.models.serialization import require_finite
from foreshock.replication.deepjit.change_metrics import ChangeMetrics, select_uncensored_rows
from foreshock.replication.feature_selection import select_features

MAX_CORRELATION = 0.7
MAX_VIF = 10.0
"""The variance inflation factor of a feature whose regression on the others has an R-squared of 0.9."""
EVENTS_PER_TERM = 15
KNOT_QUANTILES = {3: (0.1, 0.5, 0.9), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}


class SplineRegressionModel(Model):
    """McIntosh and Kamei's logistic regression on restricted cubic splines."""

    levels = ("commit",)
    uses_reviews = True
    metrics: ChangeMetrics
    knots: list[FloatArray]
    coefficients: list[FloatArray]
    """Like `knots`, one array for each feature."""
    mean_effects: FloatArray
    intercept: float

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Select features, allocate knots and fit the regression to the uncensored `rows` and `labels`."""
        rows, defective = select_uncensored_rows(rows, labels, "jit")
        metrics = ChangeMetrics.fit_nonempty(rows, "jit")
        self.metrics = metrics.select_columns(
            select_features(metrics.transform(rows), MAX_CORRELATION, MAX_VIF)
        )
        values = self.metrics.transform(rows)
        self.knots = _allocate_knots(values, defective)
        bases = [
            compute_spline_basis(column, knots) for column, knots in zip(values.T, self.knots, strict=True)
        ]
        # The small L2 penalty only keeps the coefficients finite under perfect separation.
        estimator = LogisticRegression(alpha=0.01, solver="newton-cholesky").fit(np.hstack(bases), defective)
        self.coefficients = np.split(estimator.coef_[0], np.cumsum([basis.shape[1] for basis in bases])[:-1])
        self.mean_effects = self._compute_effects(rows).mean(axis=0)
        self.intercept = float(estimator.intercept_[0])
        self.threshold = float(defective.mean())
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return the defect probability of each of `rows`."""
        return sigmoid(self.intercept + self._compute_effects(rows).sum(axis=1))

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return each feature's log-odds term minus its training mean, for each of `rows`."""
        return self.metrics.build_explanations(self._compute_effects(rows) - self.mean_effects)

    def state(self) -> State:
        """Return the splines, the intercept, the threshold and the scaler."""
        arrays = {"centres": self.mean_effects, "ends": np.array([self.intercept, self.threshold])}
        for index, (knots, coefficients) in enumerate(zip(self.knots, self.coefficients, strict=True)):
            arrays |= {f"knots.{index}": knots, f"weights.{index}": coefficients}
        return self.metrics.extend_state(State(arrays, {}))

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        model.metrics = ChangeMetrics.from_state(state)
        model.mean_effects = require_finite(state.arrays["centres"], len(model.metrics.columns))
        model.intercept, model.threshold = require_finite(state.arrays["ends"], 2).tolist()
        model.knots, model.coefficients = [], []
        for index in range(len(model.mean_effects)):
            term_count = len(state.arrays[f"weights.{index}"])
            model.knots.append(require_finite(state.arrays[f"knots.{index}"], term_count + 1))
            model.coefficients.append(require_finite(state.arrays[f"weights.{index}"], term_count))
            if not term_count or np.any(np.diff(model.knots[-1]) <= 0):
                raise ValueError(f"the array `knots.{index}` is not strictly increasing")
        return model

    def _compute_effects(self, rows: Rows) -> FloatArray:
        """Return each feature's term in the log-odds of each of `rows`."""
        splines = zip(self.metrics.transform(rows).T, self.knots, self.coefficients, strict=True)
        return np.column_stack(
            [compute_spline_basis(column, knots) @ coefficients for column, knots, coefficients in splines]
        )


def compute_spline_basis(values: FloatArray, knots: FloatArray) -> FloatArray:
    """Evaluate at `values` the `len(knots) - 1` basis functions of a restricted cubic spline.

    They are cubic between `knots` and linear beyond the outer two.
    """
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    leading, (penultimate, last) = knots[:-2], knots[-2:]
    tails = (cubes[:, -2:-1] * (last - leading) - cubes[:, -1:] * (penultimate - leading)) / (
        last - penultimate
    )
    return np.column_stack([values, (cubes[:, :-2] - tails) / (last - knots[0]) ** 2])


def _allocate_knots(values: FloatArray, defective: BoolArray) -> list[FloatArray]:
    """Allocate degrees of freedom to the columns of `values` that are most associated with `defective`."""
    ranks = rankdata(values, axis=0) / len(values)
    designs = (np.column_stack([rank, rank**2]) for rank in ranks.T)
    r_squared = np.array(
        [LinearRegression().fit(design, defective).score(design, defective) for design in designs]
    )
    remaining_terms = min(defective.sum(), (~defective).sum()) // EVENTS_PER_TERM - values.shape[1]
    knots = [np.array([column.min(), column.max()]) for column in values.T]
    for index in np.argsort(-r_squared, kind="stable"):
        knot_count = 5 if r_squared[index] >= r_squared.max() / 2 else 3
        candidates = np.unique(np.quantile(values[:, index], KNOT_QUANTILES[knot_count]))
        if 0 < len(candidates) - 2 <= remaining_terms:
            knots[index] = candidates
            remaining_terms -= len(candidates) - 2
    return knots
