"""McIntosh and Kamei's change metrics (Table II of the DeepJIT paper), standardized."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foreshock.errors import ForeshockError
from foreshock.features.registry import FEATURES
from foreshock.models.base import Explanation, State
from foreshock.models.censoring import get_uncensored_mask
from foreshock.models.feature_ids import OPTIONAL_FEATURE_PREFIXES, validate_feature_ids
from foreshock.models.rows import BoolArray, FloatArray, Labels, Rows
from foreshock.models.scaling import SignedLogScaler
from foreshock.models.serialization import require_finite

MIN_CLASS_COUNT = 2
MAX_Z_SCORE = 5.0
"""Standardized values are clipped, so that an outlier cannot dominate a prediction."""


def select_uncensored_rows(rows: Rows, labels: Labels, model_name: str) -> tuple[Rows, BoolArray]:
    """Return the uncensored `rows` and their defect mask from `labels`.

    Raise ForeshockError, naming `model_name`, if a class has fewer than MIN_CLASS_COUNT rows.
    """
    is_uncensored = get_uncensored_mask(labels)
    defective = labels.defective[is_uncensored]
    defective_count, clean_count = int(defective.sum()), int((~defective).sum())
    if min(defective_count, clean_count) < MIN_CLASS_COUNT:
        raise ForeshockError(
            f"{model_name} needs {MIN_CLASS_COUNT} defective and {MIN_CLASS_COUNT} clean commits "
            f"for training, and has {defective_count} and {clean_count}",
            "use more history or labels, or the default model, which needs none",
        )
    return rows.take(is_uncensored), defective


@dataclass(frozen=True)
class ChangeMetrics:
    """The feature ids `columns`, and the `scaler` that standardizes them."""

    columns: tuple[str, ...]
    scaler: SignedLogScaler

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        """Select the study's, external and review features that vary among `rows`, and fit the scaler."""
        study_ids = {feature.id for feature in FEATURES["commit"] if feature.study_column}
        columns = tuple(
            name for name in rows.columns if name in study_ids or name.startswith(OPTIONAL_FEATURE_PREFIXES)
        )
        values = rows.select_columns(columns).astype(np.float64)
        scaler = SignedLogScaler.fit(values)
        has_variance = np.isfinite(values).any(axis=0) & (scaler.scale > 1e-9)
        return cls(columns, scaler).select_columns(np.flatnonzero(has_variance).tolist())

    @classmethod
    def fit_nonempty(cls, rows: Rows, model_name: str) -> Self:
        """Fit to `rows`. Raise ForeshockError, naming `model_name`, if no feature varies."""
        metrics = cls.fit(rows)
        if not metrics.columns:
            raise ForeshockError(
                f"{model_name} has no feature that differs between commits", "use more commits"
            )
        return metrics

    @classmethod
    def create_empty(cls) -> Self:
        """Return an instance with no columns."""
        return cls((), SignedLogScaler(np.zeros(0), np.zeros(0)))

    def transform(self, rows: Rows) -> FloatArray:
        """Return the standardized `columns` of `rows`, with NaN imputed by the training mean."""
        z_scores = self.scaler.transform(rows.select_columns(self.columns).astype(np.float64))
        return np.asarray(np.nan_to_num(z_scores).clip(-MAX_Z_SCORE, MAX_Z_SCORE))

    def select_columns(self, indices: list[int]) -> Self:
        """Return a copy restricted to the columns at `indices`."""
        scaler = SignedLogScaler(self.scaler.mean[indices], self.scaler.scale[indices])
        return type(self)(tuple(self.columns[index] for index in indices), scaler)

    def build_explanations(self, contributions: FloatArray) -> list[Explanation]:
        """Convert each row of `contributions`, in the order of `columns`, to an explanation."""
        return [Explanation(dict(zip(self.columns, row, strict=True))) for row in contributions.tolist()]

    def extend_state(self, state: State) -> State:
        """Return `state` with the columns and the scaler's parameters added."""
        arrays = {"metrics.mean": self.scaler.mean, "metrics.spread": self.scaler.scale}
        return State({**state.arrays, **arrays}, {**state.facts, "columns": list(self.columns)})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Restore an instance from `state`. Raise KeyError or ValueError if it is malformed."""
        columns = validate_feature_ids(state.facts["columns"], "commit", allow_optional=True)
        mean = require_finite(state.arrays["metrics.mean"], len(columns))
        scale = require_finite(state.arrays["metrics.spread"], len(columns))
        if np.any(scale <= 0):
            raise ValueError("the array `metrics.spread` has a value that is not positive")
        return cls(columns, SignedLogScaler(mean, scale))
