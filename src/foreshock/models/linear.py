"""A linear model of the log-odds over standardized logarithms of the features.

Defective rows are scarce, and trees need many of them to approximate a smooth trend with splits.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foreshock.models.base import NamedArrays
from foreshock.models.logistic import LogisticObjective
from foreshock.models.rows import FeatureMatrix, FloatArray, TargetArray
from foreshock.models.scaling import SignedLogScaler
from foreshock.models.serialization import require_finite

NEWTON_ITERATIONS = 4
MIN_SCALE = 0.1


@dataclass(frozen=True)
class LinearModel:
    """Linear `coefficients`, without an intercept, over features standardized by `scaler`."""

    scaler: SignedLogScaler
    coefficients: NDArray[np.float32]

    @classmethod
    def create_zero_model(cls, values: FeatureMatrix) -> Self:
        """Return a model with zero coefficients whose scaler is fitted to `values`."""
        return cls(SignedLogScaler.fit(values, MIN_SCALE), np.zeros(values.shape[1], np.float32))

    def standardize_values(self, values: FeatureMatrix) -> FeatureMatrix:
        """Return `values` standardized, with non-finite values imputed by the mean."""
        z_scores: FeatureMatrix = self.scaler.transform(values)
        return np.nan_to_num(z_scores, copy=False, posinf=0, neginf=0)

    def compute_contributions(self, values: FeatureMatrix) -> FeatureMatrix:
        """Return each feature's term in the log-odds of each row of `values`."""
        return self.standardize_values(values) * self.coefficients

    def predict_log_odds(self, values: FeatureMatrix) -> FloatArray:
        """Return the log-odds of each row of `values`."""
        return np.asarray(self.compute_contributions(values).sum(axis=1, dtype=np.float64))

    def add_coefficients(self, deltas: FloatArray) -> Self:
        """Return a copy with `deltas` added to the coefficients."""
        return replace(self, coefficients=(self.coefficients + deltas).astype(np.float32))

    def to_arrays(self, prefix: str) -> NamedArrays:
        """Return the parameters as one array whose name starts with `prefix`."""
        return {f"{prefix}.slopes": np.array([self.scaler.mean, self.scaler.scale, self.coefficients])}

    @classmethod
    def from_arrays(cls, arrays: NamedArrays, prefix: str, feature_count: int) -> Self:
        """Restore the model over `feature_count` features that is stored in `arrays` under `prefix`."""
        parameters = require_finite(arrays[f"{prefix}.slopes"], 3, feature_count)
        mean, scale, coefficients = parameters.astype(np.float32)
        return cls(SignedLogScaler(mean, np.maximum(scale, MIN_SCALE)), coefficients)


def fit_coefficients(
    design: FeatureMatrix,
    defective: TargetArray,
    sample_weights: FloatArray,
    offset: FloatArray,
    prior_std: FloatArray,
) -> FloatArray:
    """Fit a logistic regression of `defective` on `design`, with `sample_weights` and a log-odds `offset`.

    `prior_std` is the standard deviation of each coefficient's zero-mean normal prior.
    """
    objective = LogisticObjective(design, defective, sample_weights, offset, prior_std**-2.0)
    return objective.minimize_loss(NEWTON_ITERATIONS, max_step=1)
