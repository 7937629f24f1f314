"""Reasons that state the inputs to which a model other than the default attributes a risk."""

from collections.abc import Mapping
from math import isnan

import numpy as np
from numpy.typing import NDArray

from foreshock.features.registry import COLUMN_INDICES, FEATURES
from foreshock.scoring.records import Reason

MAX_INPUT_REASONS = 2
MIN_REASON_WEIGHT = 0.04


def describe_model_inputs(
    level: str, weights: Mapping[str, float], values: NDArray[np.float32]
) -> tuple[Reason, ...]:
    """State the `values` of the features at `level` with the largest `weights`, one per feature group."""
    reasons_by_group: dict[str, Reason] = {}
    for feature_id, weight in sorted(weights.items(), key=lambda item: -item[1]):
        index = COLUMN_INDICES[level].get(feature_id)
        if weight < MIN_REASON_WEIGHT or index is None or isnan(value := float(values[index])):
            continue
        feature = FEATURES[level][index]
        text = f"{feature.description}: {round(value, 2):,.10g}."
        reasons_by_group.setdefault(feature.group, Reason(feature_id, text))
    return tuple(reasons_by_group.values())[:MAX_INPUT_REASONS]
