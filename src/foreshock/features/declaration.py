"""A feature's declaration: the single source of its column and its reference entry."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

MISSING_VALUE = float("nan")

SourceLevel = Literal["commit", "file"]


@dataclass(frozen=True, slots=True)
class Feature[Context]:
    """One column of a feature matrix, whose value `compute` derives from a `Context`."""

    id: str
    group: str
    description: str
    compute: Callable[[Context], float]
    study_column: str = ""
    """The column name in the published study that defines the feature."""
    deviation: str = ""
    """How and why this definition differs from the study's."""
    source_level: SourceLevel | None = None
    """For an inherited feature, the level whose value it copies."""
    source_id: str | None = None
    """For an inherited feature, its id at `source_level`."""


def inherit_features(
    features: Iterable[Feature[Any]], source_level: SourceLevel, prefix: str, source_description: str
) -> tuple[Feature[Any], ...]:
    """Declare columns that copy the values of `features` from `source_level`.

    Each id starts with `prefix`, and each description names `source_description`.
    """
    return tuple(
        replace(
            feature,
            id=prefix + feature.id,
            description=f"`{feature.id}` of {source_description}",
            study_column="",
            deviation="",
            source_level=source_level,
            source_id=feature.id,
        )
        for feature in features
    )


def compute_values[Context](features: Iterable[Feature[Context]], context: Context) -> bytes:
    """Return the value of each of `features` for `context`, as packed float32."""
    return array("f", [feature.compute(context) for feature in features]).tobytes()
