"""Shrinks a submodel towards a fixed curve over size.

Mined labels have biases of their own, which a model learns. Size has none of them, so the average of the two
ranks the causes that developers name better than the model alone.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foreshock.models.pretrained import Submodel
from foreshock.models.tree_ensemble import TreeEnsemble

SIZE_FEATURE_ID = "fresh_lines"


class SizeCurve(NamedTuple):
    """The log-odds `intercept + slope * log(1 + fresh_lines)`."""

    intercept: float
    slope: float
    code_feature_id: str
    """A feature that is 0 for a change without production code."""


SIZE_CURVES = {
    "commit": SizeCurve(-3.5, 0.6, "fresh_code_lines"),
    "block": SizeCurve(-3.6, 0.6, "file_is_code"),
}
NO_CODE_LOG_ODDS = -3.0
"""Added to the curve for a change without production code, which fixes are rarely traced to."""


def blend_with_size(submodel: Submodel, curve: SizeCurve, size_weight: float) -> Submodel:
    """Return the average of the log-odds of `submodel` and `curve`, where `curve` has `size_weight`."""
    size_index, code_index = map(submodel.columns.index, (SIZE_FEATURE_ID, curve.code_feature_id))
    linear = submodel.linear
    deltas = -size_weight * linear.coefficients.astype(np.float64)
    deltas[size_index] += size_weight * curve.slope * linear.scaler.scale[size_index]
    mean = curve.intercept + curve.slope * float(linear.scaler.mean[size_index])
    stump = TreeEnsemble.from_fields(
        [0],
        [code_index, 0, 0],
        [0, 0, 0],
        [False] * 3,
        [1, 1, 2],
        [2, 1, 2],
        [mean, mean + NO_CODE_LOG_ODDS, mean],
    )
    ensembles = [
        TreeEnsemble.sum_ensembles([submodel.trees], 1 - size_weight),
        TreeEnsemble.sum_ensembles([stump], size_weight),
    ]
    return replace(
        submodel, linear=linear.add_coefficients(deltas), trees=TreeEnsemble.sum_ensembles(ensembles)
    )
