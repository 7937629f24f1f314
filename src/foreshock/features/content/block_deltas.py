"""The change in each code metric of a Terraform block, after Begoug et al. (MSR 2024)."""

from array import array
from operator import itemgetter, sub

from foreshock.diff_analysis.records import BlockEdit
from foreshock.features.content.block_metrics import CODE_FEATURES, compute_code_metrics
from foreshock.features.declaration import Feature

_METRIC_INDICES = [
    index
    for index, feature in enumerate(CODE_FEATURES)
    if feature.group != "type" and feature.id not in ("has_description", "lookup_calls")
]
"""The indices in `CODE_FEATURES` of the metrics that have a delta."""
_select_metrics = itemgetter(*_METRIC_INDICES)


def compute_deltas(edit: BlockEdit) -> array[float]:
    """Return the values of `DELTA_FEATURES` for `edit`. A new block's deltas equal its code metrics."""
    values = _select_metrics(compute_code_metrics(edit.after.content))
    if edit.before:
        values = list(
            map(sub, values, _select_metrics(compute_code_metrics(edit.before.content)), strict=True)
        )
    return array("f", values)


def _declare_delta(delta_index: int) -> Feature[BlockEdit]:
    metric = CODE_FEATURES[_METRIC_INDICES[delta_index]]
    return Feature(
        f"{metric.id}_delta",
        "delta",
        f"Change in `{metric.id}`",
        lambda edit: compute_deltas(edit)[delta_index],
        study_column=f"{metric.study_column}_delta",
    )


DELTA_FEATURES: tuple[Feature[BlockEdit], ...] = tuple(map(_declare_delta, range(len(_METRIC_INDICES))))
