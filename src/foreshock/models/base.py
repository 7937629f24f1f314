"""The base class of all models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.errors import ForeshockError
from foreshock.models.rows import FeatureMatrix, FloatArray, Labels, Level, Rows

NamedArrays = Mapping[str, NDArray[Any]]
DECILE_COUNT = 11
"""The nine deciles, the minimum and the maximum."""


def compute_deciles(values: FeatureMatrix) -> FeatureMatrix:
    """Return the deciles of each column of `values`, ignoring NaN, with shape (DECILE_COUNT, columns)."""
    # NaN sorts last, so the non-missing values of a column are a prefix of the sorted column.
    last_indices = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    indices = (np.linspace(0, 1, DECILE_COUNT)[:, None] * last_indices).astype(np.int64)
    return np.take_along_axis(np.sort(values, axis=0), indices, axis=0)


class State(NamedTuple):
    """A serializable fitted model: numeric `arrays`, and JSON-compatible metadata in `facts`."""

    arrays: NamedArrays
    facts: Mapping[str, Any]


class Explanation(NamedTuple):
    """Contributions to the risk of one row. A positive contribution increases the risk."""

    features: Mapping[str, float] = {}
    """Keyed by feature id."""
    lines: Mapping[tuple[str, int], float] = {}
    """Keyed by the path and number of an added line."""


class Model(ABC):
    """A defect predictor. Its settings are the constructor's keyword arguments, each with a default."""

    levels: ClassVar[tuple[Level, ...]] = ("commit", "block", "line")
    """The row levels that the model supports."""
    max_training_rows: ClassVar[int | None] = None
    """If not None, the model is fitted on only this many of the newest rows."""
    uses_pool: ClassVar[bool] = False
    """Whether the model takes the `pool` setting. Such a model needs no explicit training, distributes a
    commit's risk over its files with the pretrained model, and caps block risks by the commit's risk."""
    prefers_blocks: ClassVar[bool] = False
    """Whether `train` and `score` default to the block level when blocks have changed."""
    uses_reviews: ClassVar[bool] = False
    """Whether `evaluate` and `backtest` add review features to the model's rows."""
    threshold: float = 0.5
    """A risk above this value is flagged. `fit` may select it from the training rows."""

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed

    @abstractmethod
    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Fit the model to `rows` and their `labels`, and return it."""

    @abstractmethod
    def predict(self, rows: Rows) -> FloatArray:
        """Return a risk in [0, 1] for each of `rows`."""

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return the contributions to the risk of each of `rows`. They are empty by default."""
        return [Explanation()] * len(rows)

    def get_prior_risks(self) -> FloatArray:
        """Return reference risks for percentiles, used while the repository has too few rows."""
        return np.linspace(0.01, 0.99, 50)

    def get_prior_deciles(self, columns: Sequence[str]) -> FeatureMatrix:
        """Return reference deciles of `columns`, used while the repository has too few rows."""
        return np.full((DECILE_COUNT, len(columns)), np.nan, np.float32)

    def state(self) -> State:
        """Return the fitted parameters in serializable form."""
        raise ForeshockError(
            f"{type(self).__name__} cannot be saved", "implement its `state` and `restore` methods"
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`. Raise KeyError, TypeError or ValueError if it is malformed."""
        raise NotImplementedError
