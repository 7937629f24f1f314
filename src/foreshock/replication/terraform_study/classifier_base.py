"""Preprocessing, time-series tuning and serialization for the Terraform study's six classifiers."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.models.base import Explanation, Model, NamedArrays, State
from foreshock.models.rows import FeatureMatrix, FloatArray, Labels, Rows
from foreshock.models.serialization import require_finite
from foreshock.replication.terraform_study.preprocessing import (
    MinMaxScaler,
    StudyTrainingSet,
    list_study_features,
    prepare_training_set,
)

ParameterGrid = Mapping[str, tuple[float, ...]]
MAX_SPLITS = 100


class StudyModel(Model):
    """A classifier that is fitted with scikit-learn or LightGBM, and predicts with NumPy alone.

    `features` is "study" or "all". `correlation` and `inflation` are the limits of feature selection.
    `splits` is the number of time-series splits for tuning, and `threshold` the decision threshold.
    """

    levels = ("commit", "block")
    prefers_blocks = True
    parameter_grid: ClassVar[ParameterGrid]
    """Candidate values of each hyperparameter. The first values are used if tuning is impossible."""
    scaler: MinMaxScaler
    arrays: NamedArrays

    def __init__(
        self,
        *,
        seed: int = 0,
        features: str = "study",
        correlation: float = 0.7,
        inflation: float = 5.0,
        splits: int = 3,
        threshold: float = 0.5,
    ) -> None:
        super().__init__(seed=seed)
        if features not in ("study", "all"):
            raise make_unknown_name_error("set of features", features, ("study", "all"))
        for name, value, is_valid, valid_range in (
            ("correlation", correlation, 0 < correlation <= 1, "above 0 and at most 1"),
            ("inflation", inflation, inflation > 1, "above 1"),
            ("splits", splits, 2 <= splits <= MAX_SPLITS, f"from 2 to {MAX_SPLITS}"),
            ("threshold", threshold, 0 <= threshold <= 1, "from 0 to 1"),
        ):
            if not is_valid:
                raise ForeshockError(f"the setting {name} cannot be {value}", f"use a number {valid_range}")
        self.features = features
        self.correlation = correlation
        self.inflation = inflation
        self.splits = splits
        self.threshold = threshold

    @staticmethod
    @abstractmethod
    def create_estimator(seed: int) -> Any:
        """Return an unfitted scikit-learn classifier with the random seed `seed`."""

    @staticmethod
    @abstractmethod
    def export_arrays(estimator: Any, values: FeatureMatrix) -> NamedArrays:
        """Return the parameters of `estimator`, which was fitted on `values`."""

    @abstractmethod
    def load_arrays(self, arrays: NamedArrays, feature_count: int) -> None:
        """Load exported `arrays` for `feature_count` features. Raise KeyError or ValueError if malformed."""

    @abstractmethod
    def compute_risks(self, values: FeatureMatrix) -> FloatArray:
        """Return the risk of each row of the preprocessed `values`."""

    @abstractmethod
    def compute_contributions(self, values: FeatureMatrix) -> FloatArray:
        """Return each feature's contribution to the risk of each row of the preprocessed `values`."""

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Preprocess `rows`, tune the hyperparameters and fit the estimator to `labels`."""
        feature_ids = rows.columns if self.features == "all" else list_study_features(rows.level)
        data = prepare_training_set(rows, labels.defective, feature_ids, self.correlation, self.inflation)
        hyperparameters = _tune_hyperparameters(type(self), data, self.splits)
        estimator = self.create_estimator(self.seed).set_params(**hyperparameters)
        self.scaler = data.scaler
        self.arrays = self.export_arrays(estimator.fit(data.values, data.defective), data.values)
        self.load_arrays(self.arrays, len(self.scaler.feature_ids))
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return a risk in [0, 1] for each of `rows`."""
        return np.clip(self.compute_risks(self._preprocess_rows(rows)), 0, 1)

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return the contributions of the selected features for each of `rows`."""
        contributions = self.compute_contributions(self._preprocess_rows(rows)).tolist()
        return [Explanation(dict(zip(self.scaler.feature_ids, row, strict=True))) for row in contributions]

    def state(self) -> State:
        """Return the parameters of the scaler and the estimator, and the threshold."""
        arrays, metadata = self.scaler.to_state()
        return State({**arrays, **self.arrays, "threshold": np.array([self.threshold])}, metadata)

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        model.threshold = require_finite(state.arrays["threshold"], 1).item()
        model.scaler = MinMaxScaler.from_state(state)
        model.arrays = state.arrays
        model.load_arrays(state.arrays, len(model.scaler.feature_ids))
        return model

    def _preprocess_rows(self, rows: Rows) -> FeatureMatrix:
        return self.scaler.transform(rows.select_columns(self.scaler.feature_ids))


@lru_cache(maxsize=1)
def _tune_hyperparameters(
    model_class: type[StudyModel], training_set: StudyTrainingSet, split_count: int
) -> dict[str, float]:
    """Return the grid point with the best AUC over `split_count` time-series splits of `training_set`.

    The seed is fixed, so repeated runs of `model_class` differ only in the final fit.
    """
    from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

    values, defective, grid = training_set.values, training_set.defective, dict(model_class.parameter_grid)
    splits = TimeSeriesSplit(split_count).split(values) if len(values) > split_count else []
    two_class_splits = [
        split for split in splits if all(0 < defective[indices].sum() < len(indices) for indices in split)
    ]
    if not two_class_splits:
        return {name: candidates[0] for name, candidates in grid.items()}
    estimator = model_class.create_estimator(0)
    search = GridSearchCV(estimator, grid, scoring="roc_auc", cv=two_class_splits, refit=False)
    return dict(search.fit(values, defective).best_params_)
