"""Generates docs/reference/features.md from the feature declarations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from foreshock.features.content.block_deltas import DELTA_FEATURES
from foreshock.features.content.block_metrics import CODE_FEATURES
from foreshock.features.declaration import Feature
from foreshock.features.registry import FEATURES

PAGE_PATH = Path(__file__).parent.parent / "docs" / "reference/features.md"
INTRODUCTION = """# Features

Each feature is computed from the change and from the commits that reached the mainline before it. Its id is
its column in `foreshock export`. **Study** is its name in the published work that defines it: for a block,
the column in the tables of Begoug et al. (MSR 2024), [compared here](../research/block-agreement.md);
for a commit, its usual short name in just-in-time defect prediction. A note in italics says where our
definition differs.

`python benchmarks/feature_reference.py` writes this page from the declarations in `foreshock.features`.
"""
SUMMARY_SUFFIX = re.compile(r"_(mean|min|max)$")


def _format_ids(feature_ids: Iterable[str]) -> str:
    return ", ".join(f"`{feature_id}`" for feature_id in feature_ids)


def _format_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _describe_feature(feature: Feature) -> str:
    return f"{feature.description}. *{feature.deviation}*" if feature.deviation else feature.description


def _render_table(features: Sequence[Feature]) -> str:
    column_count = 4 if any(feature.study_column for feature in features) else 3
    header = ["Family", "Feature", "Meaning", "Study"][:column_count]
    rows = [
        [feature.group, _format_ids([feature.id]), _describe_feature(feature), feature.study_column]
        for feature in features
    ]
    return "\n".join(
        [
            _format_row(*header),
            "|---" * column_count + "|",
            *[_format_row(*row[:column_count]) for row in rows],
        ]
    )


def _render_code_metric_table() -> str:
    """Render `CODE_FEATURES`, with a count and its mean, minimum and maximum in one row."""
    features_by_base_id = defaultdict(list)
    for feature in CODE_FEATURES:
        features_by_base_id[SUMMARY_SUFFIX.sub("", feature.id)].append(feature)
    rows = [_format_row("Feature", "Meaning", "Summaries", "Study"), "|---|---|---|---|"]
    for base_id, features in features_by_base_id.items():
        totals = [feature for feature in features if feature.id == base_id]
        summaries = [feature for feature in features if feature.id != base_id]
        suffixes = _format_ids(feature.id.removeprefix(base_id) for feature in summaries)
        summary_description = summaries[0].description.partition(" ")[2] if summaries else ""
        quantity, _, unit = summary_description.rpartition(" per ")
        rows.append(
            _format_row(
                _format_ids([base_id if totals else f"{base_id}_…"]),
                _describe_feature(totals[0]) if totals else quantity.capitalize(),
                f"{suffixes} per {unit}" if summaries else "",
                ", ".join(feature.study_column for feature in totals + summaries),
            )
        )
    return "\n".join(rows)


def _render_code_metric_section() -> list[str]:
    ids_with_delta = {feature.id.removesuffix("_delta") for feature in DELTA_FEATURES}
    ids_without_delta = [feature.id for feature in CODE_FEATURES if feature.id not in ids_with_delta]
    return [
        "### Code metrics",
        "These describe the block after the change. Attributes of nested blocks count as attributes of the\n"
        "block. Nothing inside a heredoc is counted. The summary of an empty series is 0.",
        _render_code_metric_table(),
        "### Deltas",
        "`NAME_delta` is a code metric after the commit, minus its value before the commit; for a new block\n"
        "it is the value itself. The study adds `_delta` to its names too. *It subtracts the value in the\n"
        "block's latest earlier row, so changes that it skipped count in the next delta. Its\n"
        "`numResourceDependency_delta` is always 0 and has no column here.*",
        f"These have no delta: {_format_ids(ids_without_delta)}.",
    ]


def _render_level_section(level: str, documented_levels: dict[Feature, str]) -> list[str]:
    """Render the features of `level`, and add those that it documents first to `documented_levels`."""
    new_features, ids_by_heading = [], defaultdict(list)
    for feature in FEATURES[level]:
        if feature.source_id:
            source = feature.description.removeprefix(f"`{feature.source_id}` of ")
            prefix = feature.id.removesuffix(feature.source_id)
            ids_by_heading[f"Of {source}, prefixed `{prefix}`"].append(feature.source_id)
        elif feature in documented_levels:
            ids_by_heading[f"As for a {documented_levels[feature]}"].append(feature.id)
        elif feature not in (*CODE_FEATURES, *DELTA_FEATURES):
            new_features.append(feature)
            documented_levels[feature] = level
    return [
        f"## {level.title()} ({len(FEATURES[level])} features)",
        _render_table(new_features),
        *[f"{heading}: {_format_ids(feature_ids)}." for heading, feature_ids in ids_by_heading.items()],
        *(_render_code_metric_section() if level == "block" else []),
    ]


def render_page() -> str:
    """Return the Markdown text of the feature reference."""
    documented_levels = {}
    paragraphs = [
        paragraph for level in FEATURES for paragraph in _render_level_section(level, documented_levels)
    ]
    return INTRODUCTION + "\n" + "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
