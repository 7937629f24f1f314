"""Plots as inline SVG, in the page's own colours and font. They contain no repository text."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import wraps
from io import StringIO
from typing import Concatenate

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from foreshock.io.dates import to_datetime
from foreshock.reporting.curves import INSPECTED_FRACTIONS, Curves, Period

MAX_PLOT_TIMESTAMP = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
"""Leaves room for the axis margins within the date range of matplotlib."""

# Placeholder colors, which are replaced by CSS variables so that plots follow the color scheme.
MODEL_COLOR, BASELINE_COLOR, TEXT_COLOR, MUTED_COLOR, GRID_COLOR = (
    "#000001",
    "#000002",
    "#000003",
    "#000004",
    "#000005",
)
CSS_VARIABLES = {
    MODEL_COLOR: "model",
    BASELINE_COLOR: "baseline",
    TEXT_COLOR: "text",
    MUTED_COLOR: "muted",
    GRID_COLOR: "border",
}
STYLE = {
    "figure.figsize": (4.9, 3.3),
    "font.size": 10.5,
    "svg.fonttype": "none",
    "text.color": TEXT_COLOR,
    "axes.labelcolor": MUTED_COLOR,
    "axes.edgecolor": GRID_COLOR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": GRID_COLOR,
    "xtick.color": MUTED_COLOR,
    "ytick.color": MUTED_COLOR,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "lines.linewidth": 2,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
}


def _render_as_svg[**Data](draw: Callable[Concatenate[Axes, Data], None]) -> Callable[Data, Markup]:
    @wraps(draw)
    def render_svg(*arguments: Data.args, **options: Data.kwargs) -> Markup:
        buffer = StringIO()
        with style.context(["default", STYLE, {"svg.hashsalt": "foreshock"}]):
            figure = Figure()
            axes = figure.add_axes((0.15, 0.16, 0.81, 0.72))
            draw(axes, *arguments, **options)
            axes.legend(loc="lower left", bbox_to_anchor=(-0.03, 1), ncols=3)
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(buffer, format="svg", transparent=True, metadata=metadata)
        svg = "<svg" + buffer.getvalue().partition("<svg")[2]
        svg = re.sub(r"<style.*?</style>|(?<=<g) id=\S+?(?=[ >])|font-family:[^;\"]*;?", "", svg)
        return Markup(re.sub(r"#00000[1-5]", lambda match: f"var(--{CSS_VARIABLES[match[0]]})", svg))

    return render_svg


@_render_as_svg
def plot_gain(axes: Axes, curves: Curves, level: str) -> None:
    """Plot the recall in `curves` against the inspected fraction of the rows of `level`, on `axes`."""
    axes.plot(
        INSPECTED_FRACTIONS, curves.recall, color=MODEL_COLOR, label="foreshock", zorder=3, clip_on=False
    )
    axes.plot(
        INSPECTED_FRACTIONS,
        curves.size_recall,
        "--",
        color=BASELINE_COLOR,
        label="largest first",
        clip_on=False,
    )
    _draw_diagonal(axes, 0, 1, "chance")
    axes.set(xlabel=f"Share of {level}s read", ylabel="Share of defects found")
    _set_percent_ticks(axes, both_axes=True)


@_render_as_svg
def plot_calibration(axes: Axes, curves: Curves) -> None:
    """Plot the defect rate in `curves` against the predicted risk, on `axes`."""
    risks, defect_rates, _ = zip(*curves.calibration, strict=True)
    axes.plot(risks, defect_rates, "o-", color=MODEL_COLOR, label="foreshock", zorder=3, clip_on=False)
    _draw_diagonal(axes, 0, min(1.1 * max(*risks, *defect_rates), 1), "a perfect match")
    axes.set(xlabel="Risk given", ylabel="Share that needed a fix")
    _set_percent_ticks(axes, both_axes=True)


@_render_as_svg
def plot_risk_over_time(axes: Axes, periods: Sequence[Period]) -> None:
    """Plot the mean risk and the defect rate of each of `periods`, on `axes`."""
    times = _configure_time_axis(axes, periods)
    axes.plot(times, [period.risk for period in periods], "o-", color=MODEL_COLOR, label="mean risk given")
    defect_rates = [period.defect_rate for period in periods]
    axes.plot(times, defect_rates, "s-", color=TEXT_COLOR, linewidth=1, label="needed a fix", clip_on=False)
    axes.set(ylabel="Share of changes", ylim=(0, min(1.1 * axes.get_ylim()[1], 1)))
    _set_percent_ticks(axes)


@_render_as_svg
def plot_auc_over_time(axes: Axes, periods: Sequence[Period]) -> None:
    """Plot the AUC of the model and of the size baseline for each of `periods`, on `axes`."""
    times = _configure_time_axis(axes, periods)
    model_aucs, baseline_aucs = np.array([(period.auc, period.size_auc) for period in periods], float).T
    axes.plot(times, model_aucs, "o-", color=MODEL_COLOR, label="foreshock", zorder=3, clip_on=False)
    axes.plot(times, baseline_aucs, "s--", color=BASELINE_COLOR, label="size", clip_on=False)
    axes.axhline(0.5, linestyle=":", color=MUTED_COLOR, linewidth=1.2, label="chance")
    axes.set(ylabel="AUC", ylim=(np.nanmin([0.45, *model_aucs, *baseline_aucs]), 1))


@_render_as_svg
def plot_auc_against_baseline(
    axes: Axes, model_aucs: Sequence[float], baseline_aucs: Sequence[float]
) -> None:
    """Plot `model_aucs` against `baseline_aucs`, with a point per repository, on `axes`."""
    axes.plot(
        baseline_aucs,
        model_aucs,
        "o",
        color=MODEL_COLOR,
        alpha=0.7,
        label="a repository",
        zorder=3,
        clip_on=False,
    )
    _draw_diagonal(axes, min(0.5, *model_aucs, *baseline_aucs), 1, "level with size")
    axes.set(xlabel="AUC of size", ylabel="AUC of foreshock")


def _draw_diagonal(axes: Axes, low: float, high: float, label: str) -> None:
    axes.plot([low, high], [low, high], ":", color=MUTED_COLOR, linewidth=1.2, label=label)
    axes.set(xlim=(low, high), ylim=(low, high))


def _set_percent_ticks(axes: Axes, both_axes: bool = False) -> None:
    for axis in (axes.yaxis, axes.xaxis)[: 1 + both_axes]:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, None if axis.get_view_interval()[1] < 0.06 else 0))


def _configure_time_axis(axes: Axes, periods: Sequence[Period]) -> Sequence[float]:
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_xlabel("Landed")
    times = [to_datetime(min(period.median_timestamp, MAX_PLOT_TIMESTAMP)) for period in periods]
    return list(date2num(times))  # type: ignore[no-untyped-call]
