"""Renders the HTML report on a repository."""

from collections.abc import Sequence
from typing import NamedTuple

import squarify

from foreshock.formatters.phrases import format_estimate
from foreshock.formatters.report import plots
from foreshock.formatters.report.pages import render_template
from foreshock.reporting.hotspots import Hotspot
from foreshock.reporting.report_records import LevelEvaluation, RepositoryReport

MAP_WIDTH, MAP_HEIGHT = 120, 100
SIZE_LABELS = {
    "lines_added": "lines added",
    "churn": "lines changed",
    "fresh_characters": "characters of new text",
    "fresh_lines": "new lines",
    "fresh_code_lines": "new lines of production code",
    "fresh_code_characters": "characters of new production code",
}
GROUP_LABELS = {
    "size": "How much it changes",
    "diffusion": "How widely it spreads",
    "content": "What kind of lines it adds",
    "history": "How often the code changed before",
    "fixes": "Earlier fixes in the same place",
    "lineage": "The past of the lines it touches",
    "experience": "Familiarity with the code",
    "coupling": "Files that usually change with it",
    "message": "What its message says",
    "project": "The project's pace and rate of fixes",
    "file": "The kind of file",
    "type": "The kind of block",
    "code": "What the block holds",
    "edit": "How the block is edited",
    "delta": "How the block grows",
    "terraform": "The block's place in its module",
    "words": "The names and words in it",
}


class TreemapTile(NamedTuple):
    """The rectangle of `hotspot`, in fractions of the treemap. `intensity` is its relative defect rate."""

    hotspot: Hotspot
    left: float
    top: float
    width: float
    height: float
    intensity: float


def render_report(report: RepositoryReport) -> str:
    """Render `report` as a self-contained HTML page."""
    helpers = {
        "plots": plots,
        "list_tab_labels": list_tab_labels,
        "layout_treemap": layout_treemap,
        "format_estimate": format_estimate,
    }
    return render_template(
        "repository.html", report=report, SIZE_LABELS=SIZE_LABELS, GROUP_LABELS=GROUP_LABELS, **helpers
    )


def list_tab_labels(levels: Sequence[LevelEvaluation]) -> list[str]:
    """List the tab label of each of `levels`."""
    return [f"{level.result.setup.level.title()}s" for level in levels]


def layout_treemap(hotspots: Sequence[Hotspot]) -> list[TreemapTile]:
    """Lay out `hotspots` as a squarified treemap, with areas proportional to their defect counts."""
    areas = squarify.normalize_sizes([hotspot.defect_count for hotspot in hotspots], MAP_WIDTH, MAP_HEIGHT)
    max_defect_rate = max(hotspot.defect_rate for hotspot in hotspots)
    return [
        TreemapTile(
            hotspot,
            box["x"] / MAP_WIDTH,
            box["y"] / MAP_HEIGHT,
            box["dx"] / MAP_WIDTH,
            box["dy"] / MAP_HEIGHT,
            hotspot.defect_rate / max_defect_rate,
        )
        for hotspot, box in zip(hotspots, squarify.squarify(areas, 0, 0, MAP_WIDTH, MAP_HEIGHT), strict=True)
    ]
