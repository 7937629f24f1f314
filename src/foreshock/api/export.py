"""Builds the tables of `export`."""

from datetime import date

import polars as pl

from foreshock.datasets.export import export_links, export_rows, parse_cutoff
from foreshock.errors import make_unknown_name_error
from foreshock.session.snapshot import HistorySnapshot

TABLES = ("commits", "blocks", "symbols", "links", "findings")


def export_table(snapshot: HistorySnapshot, name: str, as_of: str | date | None) -> pl.DataFrame:
    """Build the table `name` from `snapshot`, with only the commits and fixes landed by the date `as_of`."""
    if name not in TABLES:
        raise make_unknown_name_error("table", name, TABLES)
    datasets, cutoff = snapshot.datasets, parse_cutoff(as_of)
    if name == "findings":
        from foreshock.findings.export import export_findings

        return export_findings(datasets, cutoff, snapshot.context.store_directory, snapshot.reporter)
    if name == "symbols":
        from foreshock.symbols.export import export_symbols

        return export_symbols(datasets, cutoff, snapshot.reporter)
    if name == "links":
        return export_links(datasets, cutoff)
    return export_rows(datasets, "commit" if name == "commits" else "block", cutoff)
