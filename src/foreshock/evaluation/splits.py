"""Evaluation plans, and the Terraform study's two chronological train/test splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foreshock.datasets.dataset import Dataset
from foreshock.evaluation.runner import Fold, ModelBuilder, make_holdout_fold
from foreshock.io.dates import format_date
from foreshock.models.registry import ModelSpec
from foreshock.models.rows import BoolArray, IndexArray
from foreshock.replication.terraform_study.criteria import get_test_window_mask

LABEL_LEAKAGE_NOTE = (
    "As in the Terraform study, the training labels include fixes made during and after the tested period, "
    "and the newest changes count as clean. The rolling protocol shows what `score` would have said."
)
DRIFT_TRAINING_SETS = ("old", "recent")


class PlanStep(NamedTuple):
    """The `folds` that share one set of test rows."""

    folds: Mapping[str | None, Fold]
    """Keyed by the name of the training set, or by None if the protocol has only one."""
    minority_class_count: int
    """The number of training rows in the smaller class."""


@dataclass(frozen=True)
class EvaluationPlan:
    """The `steps` of a protocol, with `notes` for the result. `pooled` computes metrics over all steps."""

    steps: list[PlanStep]
    notes: list[str]
    training_set_names: tuple[str | None, ...] = (None,)
    pooled: bool = False


def plan_last_six_months(
    dataset: Dataset, build_model: ModelBuilder = ModelSpec.build_model
) -> EvaluationPlan:
    """Plan to test on the last six months of `dataset`, and train `build_model`'s models on earlier rows."""
    in_test_window = get_test_window_mask(dataset)
    train, test = np.flatnonzero(~in_test_window), np.flatnonzero(in_test_window)
    labels = dataset.get_labels(dataset.end)
    fold = make_holdout_fold(format_start_date(dataset, test), dataset.rows, labels, train, test, build_model)
    step = PlanStep({None: fold}, count_minority_class(dataset.defective[train]))
    return EvaluationPlan([step], [LABEL_LEAKAGE_NOTE])


def plan_drift(dataset: Dataset, build_model: ModelBuilder = ModelSpec.build_model) -> EvaluationPlan:
    """Plan to test on the last third of `dataset`, and train `build_model`'s models on each other third."""
    row_count, merge_groups = len(dataset.rows), dataset.mainline_index
    # A merge group is never split: all its rows go to the third that contains its midpoint.
    midpoints = sum(np.searchsorted(merge_groups, merge_groups, side) for side in ("left", "right")) / 2
    *training_sets, test = (np.flatnonzero(midpoints * 3 // row_count == third) for third in range(3))
    if not len(test):
        return EvaluationPlan([], [LABEL_LEAKAGE_NOTE], DRIFT_TRAINING_SETS)
    labels = dataset.get_labels(dataset.end)
    folds: dict[str | None, Fold] = {
        name: make_holdout_fold(
            format_start_date(dataset, test), dataset.rows, labels, train, test, build_model
        )
        for name, train in zip(DRIFT_TRAINING_SETS, training_sets, strict=True)
    }
    minority_class_count = min(count_minority_class(dataset.defective[train]) for train in training_sets)
    return EvaluationPlan([PlanStep(folds, minority_class_count)], [LABEL_LEAKAGE_NOTE], DRIFT_TRAINING_SETS)


def format_start_date(dataset: Dataset, row_indices: IndexArray) -> str:
    """Format the earliest merge time among `row_indices` of `dataset` as a date."""
    return format_date(dataset.rows.landed_at[row_indices].min())


def count_minority_class(defective: BoolArray) -> int:
    """Count the rows of the smaller class in the labels `defective`."""
    return int(min(defective.sum(), (~defective).sum()))
