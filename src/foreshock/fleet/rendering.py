"""Renders the summary of a fleet run as a table, an HTML page and terminal text."""

from dataclasses import asdict
from pathlib import Path
from typing import get_args, get_type_hints

import polars as pl

from foreshock.fleet.records import FleetSummary, RepositoryStatus, RepositorySummary
from foreshock.formatters.phrases import format_count, truncate_text
from foreshock.formatters.terminal import escape_text

MAX_LISTED_FAILURES = 10


def build_summary_table(summary: FleetSummary) -> pl.DataFrame:
    """Return the rows of `summary`, typed by their annotations so that an all-null column keeps its type."""
    schema = {
        name: next((number_type for number_type in (int, float) if number_type in get_args(annotation)), str)
        for name, annotation in get_type_hints(RepositorySummary).items()
    }
    return pl.DataFrame([asdict(row) for row in summary.rows], schema=schema)


def render_overview_page(summary: FleetSummary) -> str:
    """Render `summary` as a self-contained HTML page."""
    from foreshock.formatters.report import plots
    from foreshock.formatters.report.pages import render_template

    return render_template("fleet.html", fleet=summary, plots=plots)


def render_fleet_text(summary: FleetSummary, overview_path: Path, pool_path: Path) -> str:
    """Render the counts and failures of `summary`, followed by `overview_path` and `pool_path`."""
    failed_rows, verdicts = summary.filter_rows("failed"), [row.verdict for row in summary.rows]
    status_counts = (
        f"{len(summary.filter_rows(status)):,} {status}" for status in get_args(RepositoryStatus)
    )
    lines = [f"Repositories: {', '.join(status_counts)}."]
    lines += [f"  {truncate_text(row.repository)}: {row.error}" for row in failed_rows[:MAX_LISTED_FAILURES]]
    if len(failed_rows) > MAX_LISTED_FAILURES:
        lines.append(f"  and {format_count(len(failed_rows) - MAX_LISTED_FAILURES, 'other')}")
    if evaluated_count := len(verdicts) - verdicts.count(None) - verdicts.count("too-few-defects"):
        lines.append(
            f"Of {evaluated_count:,} with enough defects to tell, the model beats size in "
            f"{verdicts.count('beats-size'):,} and does worse in {verdicts.count('behind-size'):,}."
        )
    lines.append(f"Overview: {overview_path}")
    lines.append(
        f"Pooled model: {pool_path if summary.pooled else 'none, as there are too few defects to learn from'}"
    )
    return "\n".join(map(escape_text, lines))
