"""The submodels of a pretrained model: the rows, labels and features of each."""

from typing import NamedTuple

from foreshock.config.settings import ProfileName
from foreshock.features.registry import FEATURES
from foreshock.models.rows import Labels, Rows


class SubmodelSpec(NamedTuple):
    """The kind of rows and labels that a submodel is trained on."""

    level: str
    has_message: bool = True
    """Whether it uses features of the commit message."""
    is_ma_szz: bool = False
    """Whether it is trained on the MA-SZZ labels of its training sets."""
    profile: ProfileName | None = None
    """If not None, it applies only to this profile, and has training sets under its own name."""


SUBMODEL_SPECS = {
    "commit": SubmodelSpec("commit"),
    "commit-bare": SubmodelSpec("commit", has_message=False),
    "commit-plain": SubmodelSpec("commit", is_ma_szz=True),
    "block": SubmodelSpec("block"),
    "block-bare": SubmodelSpec("block", has_message=False),
    "block-plain": SubmodelSpec("block", is_ma_szz=True),
    "block-paper": SubmodelSpec("block", profile="paper"),
    "file": SubmodelSpec("file", has_message=False),
    "line": SubmodelSpec("line", has_message=False),
}
"""Keyed by the submodel's name in pool files."""


def select_submodel_name(rows: Rows, labels: Labels) -> str:
    """Return the best match for `rows` and `labels`: by message first, then by profile, then by SZZ."""
    matches = {
        name: (
            spec.has_message == rows.has_message,
            spec.profile == rows.profile,
            spec.is_ma_szz == labels.is_ma_szz,
        )
        for name, spec in SUBMODEL_SPECS.items()
        if spec.level == rows.level and spec.profile in (None, rows.profile)
    }
    return max(matches, key=matches.__getitem__)


def list_model_columns(level: str, has_message: bool) -> list[str]:
    """Return the default model's feature ids at `level`, with message features only if `has_message`.

    The Terraform study's code metrics and their deltas are excluded, because they add only noise.
    """
    return [
        feature.id
        for feature in FEATURES[level]
        if (has_message or feature.group != "message") and feature.group not in ("code", "delta")
    ]
