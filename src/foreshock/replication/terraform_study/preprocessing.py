"""The Terraform study's preprocessing: median imputation, feature selection and min-max scaling."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from foreshock.errors import ForeshockError
from foreshock.features.registry import FEATURES
from foreshock.models.base import State
from foreshock.models.feature_ids import validate_feature_ids
from foreshock.models.rows import BoolArray, FeatureMatrix, FloatArray, Level, Rows
from foreshock.models.serialization import require_finite


@dataclass(frozen=True)
class MinMaxScaler:
    """The minimum, range and median of each selected feature over the training rows."""

    feature_ids: tuple[str, ...]
    minimums: FloatArray
    ranges: FloatArray
    medians: FloatArray

    def transform(self, values: FeatureMatrix) -> FeatureMatrix:
        """Impute non-finite `values` with the median, and map the training range to [0, 1]."""
        imputed = np.where(np.isfinite(values), values, self.medians)
        return ((imputed - self.minimums) / self.ranges).astype(np.float32)

    def to_state(self) -> State:
        """Return the parameters in serializable form."""
        parameters = np.stack([self.minimums, self.ranges, self.medians])
        return State({"scaling": parameters}, {"features": list(self.feature_ids)})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Restore a scaler from `state`. Raise KeyError or ValueError if it is malformed."""
        feature_ids = validate_feature_ids(state.facts["features"], allow_optional=True)
        minimums, ranges, medians = require_finite(state.arrays["scaling"], 3, len(feature_ids))
        if not np.all(ranges > 0):
            raise ValueError("the array `scaling` has a range that is not positive")
        return cls(feature_ids, minimums, ranges, medians)


@dataclass(frozen=True, eq=False)
class StudyTrainingSet:
    """Preprocessed `values`, their labels, and the `scaler` that produced them. Hashed by identity."""

    scaler: MinMaxScaler
    values: FeatureMatrix
    defective: BoolArray


def list_study_features(level: Level) -> tuple[str, ...]:
    """Return the ids of the features at `level` that the replicated studies use."""
    return tuple(feature.id for feature in FEATURES[level] if feature.study_column)


def prepare_training_set(
    rows: Rows, defective: BoolArray, feature_ids: tuple[str, ...], max_correlation: float, max_vif: float
) -> StudyTrainingSet:
    """Preprocess the columns `feature_ids` of `rows`, whose labels are `defective`.

    `max_correlation` and `max_vif` are the limits of feature selection. Consecutive calls with equal
    arguments return the same object, so that models and runs share feature selection and tuning.
    """
    if defective.all() or not defective.any():
        raise ForeshockError(
            f"{defective.sum()} of the {len(rows)} {rows.level}s in the training set are defective, "
            "and the study's models need both classes",
            "use the default model, which needs little history",
        )
    value_bytes = rows.select_columns(feature_ids).astype(np.float32).tobytes()
    return _build_training_set(value_bytes, defective.tobytes(), feature_ids, max_correlation, max_vif)


@lru_cache(maxsize=1)
def _build_training_set(
    value_bytes: bytes,
    label_bytes: bytes,
    feature_ids: tuple[str, ...],
    max_correlation: float,
    max_vif: float,
) -> StudyTrainingSet:
    from foreshock.replication.feature_selection import select_features

    defective = np.frombuffer(label_bytes, np.bool_)
    values = np.frombuffer(value_bytes, np.float32).reshape(len(defective), len(feature_ids))
    finite_columns = (column[np.isfinite(column)] for column in values.T)
    medians = np.array([np.median(column) if len(column) else 0 for column in finite_columns], np.float64)
    imputed = np.where(np.isfinite(values), values, medians)
    selected = select_features(imputed, max_correlation, max_vif)
    if not selected:
        raise ForeshockError("no feature varies among the training rows", "use the default model")
    scaler = MinMaxScaler(
        tuple(feature_ids[index] for index in selected),
        imputed.min(axis=0)[selected],
        np.ptp(imputed, axis=0)[selected],
        medians[selected],
    )
    return StudyTrainingSet(scaler, scaler.transform(values[:, selected]), defective)
