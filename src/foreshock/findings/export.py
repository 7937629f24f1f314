"""Exports the findings of past commits as a data frame."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from foreshock.datasets.export import make_datetime_series
from foreshock.datasets.loader import DatasetLoader
from foreshock.findings.replay import find_fix_times, replay_rules
from foreshock.progress import ProgressReporter

FINDING_COLUMNS = {
    "commit": pl.String,
    "rule": pl.String,
    "severity": pl.String,
    "file": pl.String,
    "line": pl.Int64,
    "block": pl.String,
    "message": pl.String,
    "related_commit": pl.String,
}


def export_findings(
    datasets: DatasetLoader, cutoff: float, store_directory: Path, reporter: ProgressReporter
) -> pl.DataFrame:
    """Return a row for each finding, oldest first, with the commits and fixes landed by the time `cutoff`."""
    commit_rows = datasets.history.iterate_commit_rows()
    nodes = {index: row.node for index, row in commit_rows if row.node.landed_at <= cutoff}
    indices = sorted(nodes)
    results = zip(indices, replay_rules(datasets, indices, store_directory, reporter), strict=True)
    rows = [(index, finding) for index, result in results for finding in result.findings]
    fixed_at = find_fix_times(datasets, [index for index, _ in rows])
    is_fixed = fixed_at <= cutoff
    landed_at = make_datetime_series(np.array([nodes[index].landed_at for index, _ in rows], np.float64))
    records = [{"commit": nodes[index].id, **asdict(finding)} for index, finding in rows]
    return (
        pl.DataFrame(records, schema=FINDING_COLUMNS)
        .insert_column(1, landed_at.alias("landed_at"))
        .with_columns(
            defective=pl.Series(is_fixed.astype(np.int8)),
            label_known_at=make_datetime_series(np.where(is_fixed, fixed_at, np.nan)),
        )
    )
