"""Arranges separately computed feature values in the registry's column order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foreshock.features.declaration import Feature
from foreshock.features.registry import FEATURES


class RowLayout:
    """Maps input values to the columns of `level`.

    `inputs` lists, by level, the features whose values are concatenated to form the input, in that order.
    An inherited column copies the input of its source feature. Raises ValueError if a feature computed
    for `level` has no column, and KeyError if a column has no input.
    """

    def __init__(self, level: str, **inputs: Sequence[Feature[Any]]) -> None:
        input_keys = [
            _get_source_key(feature, input_level)
            for input_level, features in inputs.items()
            for feature in features
        ]
        column_keys = [_get_source_key(feature, level) for feature in FEATURES[level]]
        if unregistered := [key[1] for key in set(input_keys) - set(column_keys) if key[0] == level]:
            raise ValueError(f"the registry has no {level} column for the features {sorted(unregistered)}")
        indices_by_key = {key: index for index, key in enumerate(input_keys)}
        self.input_indices = np.array([indices_by_key[key] for key in column_keys])

    def assemble_row(self, input_values: bytes) -> bytes:
        """Return the row for `input_values`. Both are packed float32."""
        return np.frombuffer(input_values, np.float32).take(self.input_indices).tobytes()


def _get_source_key(feature: Feature[Any], level: str) -> tuple[str, str]:
    """Return the level and id under which the value of `feature`, a column of `level`, is computed."""
    return feature.source_level or level, feature.source_id or feature.id
