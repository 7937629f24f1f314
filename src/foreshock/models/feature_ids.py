"""Validation of the feature ids that a model file refers to."""

from collections.abc import Iterable

from foreshock.features.registry import COLUMNS

EXTERNAL_FEATURE_PREFIX = "given_"
"""Prefix of the columns read from a user's feature file."""
REVIEW_FEATURE_PREFIX = "review_"
OPTIONAL_FEATURE_PREFIXES = (EXTERNAL_FEATURE_PREFIX, REVIEW_FEATURE_PREFIX)


def validate_feature_ids(
    ids: Iterable[object], level: str | None = None, *, allow_optional: bool = False
) -> tuple[str, ...]:
    """Return `ids` as strings. Raise ValueError, naming the id, if one is not a registered feature.

    The ids must be features of `level`, or of any single level if `level` is None. If `allow_optional` is
    true, ids of external and review features are also accepted.
    """
    feature_ids = tuple(map(str, ids))
    prefixes = OPTIONAL_FEATURE_PREFIXES if allow_optional else ()
    required_ids = {feature_id for feature_id in feature_ids if not feature_id.startswith(prefixes)}
    levels = COLUMNS if level is None else [level]
    if unknown_ids := min((required_ids.difference(COLUMNS[name]) for name in levels), key=len):
        raise ValueError(f"unknown feature id {min(unknown_ids)!r}")
    return feature_ids
