"""Fits models on each fold for each seed, and collects their predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import getsourcefile
from time import perf_counter
from traceback import extract_tb
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.errors import ForeshockError
from foreshock.models.base import Model
from foreshock.models.registry import MODELS, ModelSpec, get_model_class
from foreshock.models.rows import BoolArray, FloatArray, IndexArray, Labels, Level, Rows
from foreshock.progress import AdvanceCallback

ModelBuilder = Callable[[ModelSpec, Level], Model]

MAX_RUN_COUNT = 1000
MAX_SEED = 2**31 - 1 - MAX_RUN_COUNT


class FoldPrediction(NamedTuple):
    """A model's output for the test rows of a fold, with the training and prediction times."""

    risk: FloatArray
    flagged: BoolArray
    percentile: NDArray[Any] | None = None
    train_seconds: float = 0.0
    predict_seconds: float = 0.0


class Fold(NamedTuple):
    """A train/test split, in which `test` holds the indices of the test rows."""

    name: str
    test: IndexArray
    predict: Callable[[ModelSpec], tuple[FoldPrediction, Model | None]]
    """Fits the specified model on the fold's training rows, and predicts its test rows.

    The model is None if the fold caches its predictions.
    """


@dataclass(frozen=True)
class EvaluationData:
    """The `rows` that folds index, with their ground-truth labels `defective`."""

    rows: Rows
    defective: BoolArray
    is_labeled: BoolArray | None = None
    """Unlabeled rows are predicted, but excluded from the metrics."""
    location_columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Columns that identify a row within its commit: `file`, `block`, `line`."""


@dataclass
class ModelRuns:
    """The predictions of the model `spec`. `runs` is indexed by run and then by fold."""

    spec: ModelSpec
    runs: list[list[FoldPrediction]]
    trained_on: str | None = None
    """The name of the training set, if the protocol compares several."""
    models: list[list[Model]] = field(default_factory=list)
    """The fitted models, if they were retained, indexed like `runs`."""

    @classmethod
    def create_empty(cls, spec: ModelSpec, run_count: int, trained_on: str | None = None) -> Self:
        """Create `run_count` runs without folds, for the model `spec` and the training set `trained_on`."""
        return cls(spec, [[] for _ in range(run_count)], trained_on, [[] for _ in range(run_count)])

    def extend(self, other: ModelRuns) -> None:
        """Append the folds of each run in `other` to the corresponding run."""
        for predictions, new_predictions in zip(self.runs, other.runs, strict=True):
            predictions.extend(new_predictions)
        for models, new_models in zip(self.models, other.models, strict=True):
            models.extend(new_models)


def make_holdout_fold(
    name: str,
    rows: Rows,
    labels: Labels,
    train: IndexArray,
    test: IndexArray,
    build_model: ModelBuilder = ModelSpec.build_model,
) -> Fold:
    """Make the fold `name`, which fits on the indices `train` of `rows` and `labels` and predicts `test`.

    `build_model` creates the unfitted model.
    """

    def fit_and_predict(spec: ModelSpec) -> tuple[FoldPrediction, Model]:
        model = build_model(spec, rows.level)
        start_time = perf_counter()
        model.fit(rows.take(train), labels.take(train))
        fit_end_time = perf_counter()
        risk = _validate_risks(model.predict(rows.take(test)), len(test), spec.name)
        durations = (fit_end_time - start_time, perf_counter() - fit_end_time)
        return FoldPrediction(risk, risk > model.threshold, None, *durations), model

    return Fold(name, test, fit_and_predict)


def run_models(
    specs: Sequence[ModelSpec],
    folds: Sequence[Fold],
    run_count: int = 1,
    advance: AdvanceCallback = lambda _: None,
    keep_models: bool = False,
) -> list[ModelRuns]:
    """Run each of `specs` on each of `folds`. See `run_fold` for `run_count`, `advance` and `keep_models`."""
    validate_runs(run_count, [spec.seed for spec in specs])
    model_runs = [ModelRuns.create_empty(spec, run_count) for spec in specs]
    # Folds are the outer loop, so that models can share cached preprocessing of the same training rows.
    for fold in folds:
        for accumulated in model_runs:
            accumulated.extend(run_fold(accumulated.spec, fold, run_count, advance, keep_models))
    return model_runs


def run_fold(
    spec: ModelSpec, fold: Fold, run_count: int, advance: AdvanceCallback, keep_models: bool
) -> ModelRuns:
    """Fit and test `spec` on `fold` `run_count` times, incrementing its seed for each run.

    `advance` is called after each fit. The fitted models are retained if `keep_models` is true.
    """
    model_runs = ModelRuns.create_empty(spec, run_count)
    for run_index in range(run_count):
        prediction, model = _predict_fold(fold, replace(spec, seed=spec.seed + run_index))
        risk = _validate_risks(prediction.risk, len(fold.test), spec.name)
        model_runs.runs[run_index].append(prediction._replace(risk=risk))
        if keep_models and model is not None:
            model_runs.models[run_index].append(model)
        advance(1)
    return model_runs


def validate_runs(run_count: int, seeds: Sequence[int]) -> None:
    """Raise `ForeshockError` if `run_count` or any of `seeds` is out of range."""
    if not 1 <= run_count <= MAX_RUN_COUNT:
        raise ForeshockError(
            f"the run count {run_count} is out of range", f"set --runs from 1 to {MAX_RUN_COUNT}"
        )
    for seed in seeds:
        if not 0 <= seed <= MAX_SEED:
            raise ForeshockError(f"the seed {seed} is out of range", f"set --seed from 0 to {MAX_SEED}")


def _predict_fold(fold: Fold, spec: ModelSpec) -> tuple[FoldPrediction, Model | None]:
    """Run `spec` on `fold`. An exception in a user-defined model becomes a `ForeshockError`, not a crash."""
    try:
        return fold.predict(spec)
    except Exception as error:
        if spec.name in MODELS or isinstance(error, ForeshockError):
            raise
        frames = extract_tb(error.__traceback__)
        source_file = getsourcefile(get_model_class(spec.name))
        frame = next((frame for frame in reversed(frames) if frame.filename == source_file), frames[-1])
        raise ForeshockError(
            f"{spec.name} failed on the fold {fold.name}: {error!r}", f"see {frame.filename}:{frame.lineno}"
        ) from error


def _validate_risks(output: Any, row_count: int, model_name: str) -> FloatArray:
    risks = np.asarray(output, np.float64)
    if risks.shape != (row_count,) or not np.all((risks >= 0) & (risks <= 1)):
        raise ForeshockError(
            f"{model_name} did not return a valid risk for each of {row_count} rows",
            "`predict` must return numbers from 0 to 1",
        )
    return risks
