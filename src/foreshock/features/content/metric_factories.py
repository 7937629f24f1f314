"""Factories that declare a Terraform code metric, or a count with its summary statistics."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from foreshock.features.declaration import Feature
from foreshock.languages.terraform.blocks import BlockContent

type MetricGetter = Callable[[BlockContent], float]
type SeriesGetter = Callable[[BlockContent], Sequence[float]]


def make_metric_getter(field_name: str) -> MetricGetter:
    """Return a function that reads `field_name` from a block's `BlockMetrics`."""
    return attrgetter(f"metrics.{field_name}")


def make_attribute_getter(field_name: str) -> SeriesGetter:
    """Return a function that reads the per-attribute series `field_name` from `AttributeCounts`."""
    return attrgetter(f"metrics.per_attribute.{field_name}")


def declare_metric(
    feature_id: str,
    study_column: str,
    description: str,
    compute: MetricGetter,
    deviation: str = "",
) -> Feature[BlockContent]:
    """Declare the feature `feature_id` in the group `code`. The other parameters are fields of `Feature`."""
    return Feature(
        feature_id,
        "code",
        description,
        compute,
        study_column=study_column,
        deviation=deviation,
    )


def declare_summaries(
    base_id: str,
    get_series: SeriesGetter,
    description: str,
    unit: str,
    *,
    deviation: str = "",
    **study_columns: str,
) -> Iterator[Feature[BlockContent]]:
    """Declare summary statistics of `get_series`, which returns one value per `unit`.

    `study_columns` maps each requested statistic (total, mean, min or max) to its column in the study.
    The total has the id `base_id` and takes `description` and `deviation`.
    """
    quantity = f"`{base_id}`" if "total" in study_columns else description
    statistics: dict[str, tuple[str, MetricGetter]] = {
        "mean": ("Mean", lambda content: _compute_mean(get_series(content))),
        "min": ("Minimum", lambda content: min(get_series(content) or (0,))),
        "max": ("Maximum", lambda content: max(get_series(content) or (0,))),
    }
    for statistic, study_column in study_columns.items():
        if statistic == "total":
            yield declare_metric(
                base_id,
                study_column,
                description,
                lambda content: sum(get_series(content)),
                deviation,
            )
        else:
            label, compute = statistics[statistic]
            yield declare_metric(
                f"{base_id}_{statistic}", study_column, f"{label} {quantity} per {unit}", compute
            )


def declare_attribute_summaries(
    base_id: str,
    study_suffix: str,
    description: str,
    deviation: str = "",
    **overrides: str,
) -> Iterator[Feature[BlockContent]]:
    """Declare the total, mean and maximum of the `AttributeCounts` field `base_id`.

    The study's column names end in `study_suffix` unless `overrides` replaces them. `description`
    and `deviation` apply to the total.
    """
    return declare_summaries(
        base_id,
        make_attribute_getter(base_id),
        description,
        "attribute",
        deviation=deviation,
        **(_build_study_columns(study_suffix) | overrides),
    )


def declare_item_summaries(
    base_id: str, field_name: str, study_suffix: str, description: str, unit: str
) -> Iterator[Feature[BlockContent]]:
    """Declare the total, mean and maximum of `field_name` in `ExpressionItems`, which has a value per `unit`.

    The study's column names end in `study_suffix`. `base_id` and `description` apply to the total.
    """
    return declare_summaries(
        base_id,
        attrgetter(f"metrics.items.{field_name}"),
        description,
        unit,
        **_build_study_columns(study_suffix),
    )


def _build_study_columns(suffix: str) -> dict[str, str]:
    return {"total": f"num{suffix}", "mean": f"avg{suffix}", "max": f"max{suffix}"}


def _compute_mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
