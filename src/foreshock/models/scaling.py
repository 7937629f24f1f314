"""Standardization of heavy-tailed features on a signed logarithmic scale."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class SignedLogScaler:
    """Maps x to `(sign(x) * log(1 + |x|) - mean) / scale`, with a mean and a scale for each column."""

    mean: NDArray[Any]
    scale: NDArray[Any]

    @classmethod
    def fit(cls, values: NDArray[Any], min_scale: float = 0.0) -> Self:
        """Estimate means and standard deviations, at least `min_scale`, from the finite `values`.

        A column with no finite value gets mean 0 and scale 1. The result has the dtype of `values`.
        """
        logs = np.ma.masked_invalid(_compute_signed_logs(values))
        mean, scale = logs.mean(axis=0).filled(0), np.maximum(logs.std(axis=0).filled(1), min_scale)
        return cls(mean.astype(values.dtype), scale.astype(values.dtype))

    def transform(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return `values` standardized. Non-finite values stay non-finite."""
        return np.asarray((_compute_signed_logs(values) - self.mean) / self.scale)


def _compute_signed_logs(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.copysign(np.log1p(np.abs(values)), values))
