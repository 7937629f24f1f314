"""Baseline models that use only the size of a change, or no feature."""

from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from foreshock.models.base import Explanation, Model, State
from foreshock.models.censoring import get_uncensored_mask
from foreshock.models.feature_ids import validate_feature_ids
from foreshock.models.logistic import LogisticObjective, sigmoid
from foreshock.models.rows import BoolArray, FloatArray, Labels, Level, Rows
from foreshock.models.serialization import require_finite

PRIOR_MEAN = np.array([-1.7, 0.5])
"""The intercept (a risk of 15% at the mean log size) and the slope."""
MIN_SLOPE = 0.01
MAX_NEWTON_ITERATIONS = 50
LINE_SEARCH_SCALES = (1, 1 / 4, 1 / 16, 1 / 64)
SIZE_COLUMNS: dict[Level, tuple[str, ...]] = {
    "commit": ("lines_added", "churn", "fresh_characters", "fresh_code_lines", "fresh_code_characters"),
    "block": ("lines_added", "churn", "fresh_characters", "fresh_lines"),
    "line": ("line_length",),
}
"""The ids of the features that measure the size of a row at each level."""


class SizeModel(Model):
    """Logistic regression on the logarithm of the size feature with the lowest training loss."""

    feature: str
    mean_log_size: float
    intercept: float
    slope: float

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Fit a curve for each size feature to the uncensored `rows` and `labels`, and select the best."""
        is_uncensored = get_uncensored_mask(labels)
        rows, defective = rows.take(is_uncensored), labels.defective[is_uncensored]
        curves = {
            feature_id: _fit_size_curve(np.log1p(_get_sizes(rows, feature_id)), defective)
            for feature_id in SIZE_COLUMNS[rows.level]
        }
        self.feature = min(curves, key=lambda feature_id: curves[feature_id].loss)
        _, self.mean_log_size, self.intercept, self.slope = curves[self.feature]
        if defective.any():
            # The flagged fraction of the training rows equals their defect rate.
            self.threshold = float(np.quantile(self.predict(rows), 1 - defective.mean()))
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return the defect probability of each of `rows`."""
        return sigmoid(self.intercept + self._compute_size_terms(rows))

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return the size feature's term in the log-odds of each of `rows`."""
        return [Explanation({self.feature: term}) for term in self._compute_size_terms(rows).tolist()]

    def state(self) -> State:
        """Return the selected feature, the curve's parameters and the threshold."""
        parameters = np.array([self.mean_log_size, self.intercept, self.slope, self.threshold])
        return State({"curve": parameters}, {"feature": self.feature})

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        (model.feature,) = validate_feature_ids([state.facts["feature"]])
        parameters = require_finite(state.arrays["curve"], 4)
        model.mean_log_size, model.intercept, model.slope, model.threshold = parameters.tolist()
        return model

    def _compute_size_terms(self, rows: Rows) -> FloatArray:
        return self.slope * (np.log1p(_get_sizes(rows, self.feature)) - self.mean_log_size)


class ChurnModel(Model):
    """The Terraform study's baseline: flags rows whose churn is above the training median."""

    levels = ("commit", "block")
    median: float

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Store the median churn of `rows`. `labels` is unused."""
        self.median = float(np.median(_get_sizes(rows, "churn"))) if len(rows) else 0.0
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return for each of `rows` a score that increases with churn and is 0.5 at the median."""
        churn = _get_sizes(rows, "churn")
        return (churn + 1) / (churn + self.median + 2)

    def explain(self, rows: Rows) -> list[Explanation]:
        """Attribute to churn the deviation from 0.5 of the score of each of `rows`."""
        return [Explanation({"churn": risk - 0.5}) for risk in self.predict(rows).tolist()]

    def state(self) -> State:
        """Return the training median."""
        return State({"median": np.array([self.median])}, {})

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        model.median = abs(require_finite(state.arrays["median"], 1).item())
        return model


class RandomModel(Model):
    """Uniform pseudorandom risks."""

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Return the model unchanged. `rows` and `labels` are unused."""
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Hash the seed with each of `rows`, so that a risk is independent of the other rows."""
        digests = b"".join(
            blake2b(f"{self.seed} {commit}".encode() + values.tobytes(), digest_size=4).digest()
            for commit, values in zip(rows.commits, np.nan_to_num(rows.values), strict=True)
        )
        return np.asarray(np.frombuffer(digests, "<u4") / 2.0**32)

    def state(self) -> State:
        """Return the seed."""
        return State({}, {"seed": self.seed})

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a model with the seed in `state`."""
        return cls(seed=int(state.facts["seed"]))


class _SizeCurve(NamedTuple):
    loss: float
    mean_log_size: float
    intercept: float
    slope: float


def _get_sizes(rows: Rows, feature_id: str) -> FloatArray:
    return np.nan_to_num(rows.column(feature_id).astype(np.float64))


def _fit_size_curve(log_sizes: FloatArray, defective: BoolArray) -> _SizeCurve:
    """Regress `defective` on `log_sizes`, with a unit-variance normal prior around PRIOR_MEAN."""
    mean_log_size = float(log_sizes.mean()) if len(log_sizes) else 3.0
    ones = np.ones(len(log_sizes))
    design = np.column_stack([ones, log_sizes - mean_log_size])
    objective = LogisticObjective(design, defective, ones, offset=design @ PRIOR_MEAN, l2_penalty=1.0)
    deltas = objective.minimize_loss(MAX_NEWTON_ITERATIONS, step_scales=LINE_SEARCH_SCALES, tolerance=1e-7)
    coefficients = np.maximum(PRIOR_MEAN + deltas, [-np.inf, MIN_SLOPE])
    return _SizeCurve(
        objective.compute_loss(coefficients - PRIOR_MEAN), mean_log_size, *coefficients.tolist()
    )
