"""The importance of each feature group to a trained model.

It sums per-row feature contributions, which is far cheaper than permutation importance.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from foreshock.features.registry import FEATURES
from foreshock.models.rows import FloatArray, Rows
from foreshock.training.trainer import TrainedModel

MIN_IMPORTANCE_FRACTION = 0.02
MAX_GROUP_COUNT = 8


@dataclass(frozen=True)
class GroupImportance:
    """The importance of the feature group `group`."""

    group: str
    fraction: float
    """The standard deviation of its contribution, as a fraction of the sum over all groups."""


def compute_group_importances(trained: TrainedModel, rows: Rows) -> tuple[GroupImportance, ...]:
    """Rank feature groups by their contributions to the predictions of `trained` for `rows`."""
    groups_by_feature = {feature.id: feature.group for feature in FEATURES[rows.level]}
    explanations = trained.model.explain(rows) if len(rows) else []
    contributions: dict[str, dict[str, FloatArray]] = defaultdict(dict)
    for name in sorted({name for explanation in explanations for name in explanation.features}):
        weights = np.array([explanation.features.get(name, 0.0) for explanation in explanations])
        contributions[groups_by_feature.get(name, name)][name] = weights
    group_sums = {group: np.sum([*features.values()], axis=0) for group, features in contributions.items()}
    deviations = {group: float(sums.std()) for group, sums in group_sums.items()}
    total = sum(deviations.values())

    top_groups = sorted(deviations, key=lambda group: -deviations[group])[:MAX_GROUP_COUNT]
    return tuple(
        GroupImportance(group, deviations[group] / total)
        for group in top_groups
        if deviations[group] > MIN_IMPORTANCE_FRACTION * total
    )
