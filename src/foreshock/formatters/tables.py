"""Writes a table as CSV or Parquet."""

from io import BytesIO
from pathlib import Path

import polars as pl

from foreshock.errors import ForeshockError
from foreshock.io.atomic_write import write_atomically


def validate_table_path(path: Path) -> None:
    """Raise `ForeshockError` if `path` has an unsupported extension or its directory is missing."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise ForeshockError(f"{path.name} has an unsupported file extension", "end it in .csv or .parquet")
    if not path.parent.is_dir():
        raise ForeshockError(f"the directory {path.parent} does not exist", "create it first")


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write `table` to `path` atomically, in the format that its extension selects."""
    validate_table_path(path)
    # Polars reports a full disk as one of its own errors, so it only serializes.
    content = BytesIO()
    if path.suffix.lower() == ".parquet":
        table.write_parquet(content)
    else:
        # A spreadsheet would evaluate a cell that starts like a formula.
        escaped = pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1")
        table.with_columns(escaped).write_csv(content, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    write_atomically(path, content.getvalue())
