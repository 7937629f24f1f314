"""Fits a model at a checkpoint, with the reference data that ranks and explains its scores."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foreshock.datasets.dataset import Checkpoint, Dataset
from foreshock.models.base import DECILE_COUNT, Model, State, compute_deciles
from foreshock.models.feature_ids import validate_feature_ids
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.models.rows import FeatureMatrix, FloatArray, Level, Rows

REFERENCE_ROW_COUNT = 400
MIN_REFERENCE_ROWS = 30


@dataclass(frozen=True)
class TrainedModel:
    """A fitted `model`, with its training range and its scores on recent rows."""

    name: str
    level: Level
    model: Model
    columns: tuple[str, ...]
    checkpoint: Checkpoint
    training_row_count: int
    defective_row_count: int
    reference_risks: FloatArray
    """The risks of recent rows, bots' excluded, in ascending order."""
    change_reference_risks: FloatArray
    """The same for the net diffs of mainline changes. Empty where they are single commits."""
    deciles: FeatureMatrix
    """Each column's deciles over the recent rows. NaN while there are too few."""

    def get_reference_risks(self, for_changes: bool) -> FloatArray:
        """Return the risks that a commit is ranked among, or a whole change if `for_changes`."""
        if for_changes and len(self.change_reference_risks):
            return self.change_reference_risks
        return self.reference_risks

    def get_median_change_risk(self) -> float:
        """Return the median of the sorted risks of whole changes. `np.median` would import `numpy.ma`."""
        risks = self.get_reference_risks(for_changes=True)
        return float(risks[(len(risks) - 1) // 2] + risks[len(risks) // 2]) / 2

    def compute_percentiles(self, risks: FloatArray, for_changes: bool = False) -> FloatArray:
        """Rank `risks` from 0 to 99 among recent commits, or whole changes if `for_changes`."""
        reference = self.get_reference_risks(for_changes)
        low, high = np.searchsorted(reference, risks, "left"), np.searchsorted(reference, risks, "right")
        return np.minimum(np.floor(50 * (low + high) / len(reference)), 99)

    def to_state(self) -> State:
        """Convert to plain data. The keys are part of the model file format."""
        model_state = self.model.state()
        arrays = {f"model.{name}": array for name, array in model_state.arrays.items()}
        arrays |= {
            "peers": self.reference_risks,
            "request_peers": self.change_reference_risks,
            "deciles": self.deciles,
        }
        metadata = {
            "name": self.name,
            "columns": self.columns,
            "checkpoint": self.checkpoint,
            "model": model_state.facts,
            "trained_on": self.training_row_count,
            "defective": self.defective_row_count,
        }
        return State(arrays, metadata)

    @classmethod
    def from_state(cls, name: str, level: Level, state: State) -> Self:
        """Restore the model `name` of `level` from `state`. A name read from a file is never imported."""
        arrays, metadata = state
        model_arrays = {key.removeprefix("model."): arrays[key] for key in arrays if key.startswith("model.")}
        commit_count, commit, landed_at = metadata["checkpoint"]
        columns = validate_feature_ids(metadata["columns"])
        risks, change_risks = (
            np.sort(arrays[key].astype(np.float64).ravel()) for key in ("peers", "request_peers")
        )
        if metadata["name"] != name or not len(risks) or not np.isfinite([*risks, *change_risks]).all():
            raise ValueError(f"it is not a complete {name} model")
        return cls(
            name,
            level,
            get_model_class(name).restore(State(model_arrays, metadata["model"])),
            columns,
            Checkpoint(int(commit_count), commit and str(commit), float(landed_at)),
            int(metadata["trained_on"]),
            int(metadata["defective"]),
            risks,
            change_risks,
            arrays["deciles"].astype(np.float32).reshape(DECILE_COUNT, len(columns)),
        )


def fit_model(
    dataset: Dataset,
    spec: ModelSpec,
    checkpoint: Checkpoint,
    model: Model,
    has_message: bool = True,
    recent_changes: Rows | None = None,
) -> TrainedModel:
    """Fit `model`, built from `spec`, on what `dataset` held at `checkpoint`.

    Unless `has_message`, the model is for changes that have no commit message yet. `recent_changes`
    are the net diffs that a whole change is ranked among, if they differ from the recent commits.
    """
    training_mask = dataset.get_training_mask(checkpoint)
    indices = np.flatnonzero(training_mask)[-(model.max_training_rows or 0) :]
    rows, labels = dataset.rows.take(indices), dataset.get_labels(checkpoint).take(indices)
    model = model.fit(replace(rows, has_message=has_message), labels)
    is_eligible = training_mask & ~dataset.is_bot
    recent_indices = np.flatnonzero(is_eligible)[-REFERENCE_ROW_COUNT:]
    recent_rows = replace(dataset.rows.take(recent_indices), has_message=has_message)
    risks = model.predict(recent_rows) if len(recent_rows) else np.empty(0)
    has_enough_rows = len(recent_rows) >= MIN_REFERENCE_ROWS
    change_risks = np.empty(0)
    if recent_changes is not None:
        change_risks = model.predict(replace(recent_changes, has_message=has_message))
        if len(change_risks) < MIN_REFERENCE_ROWS:
            change_risks = np.append(change_risks, model.get_prior_risks())
    return TrainedModel(
        spec.name,
        rows.level,
        model,
        rows.columns,
        checkpoint,
        training_row_count=len(rows),
        defective_row_count=int(labels.defective.sum()),
        reference_risks=np.sort(risks if has_enough_rows else np.append(risks, model.get_prior_risks())),
        change_reference_risks=np.sort(change_risks),
        deciles=compute_deciles(recent_rows.values)
        if has_enough_rows
        else model.get_prior_deciles(rows.columns),
    )


def cap_block_risks(block_risks: FloatArray, commit_risks: FloatArray | float) -> FloatArray:
    """Limit `block_risks` to `commit_risks`, since a block is defective only if its commit is."""
    return np.minimum(block_risks, commit_risks)
