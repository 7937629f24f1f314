"""`foreshock export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from foreshock.cli.options import get_options


def run_export(
    context: typer.Context,
    table: Annotated[Literal["commits", "blocks", "symbols", "links", "findings"], typer.Argument()],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .csv or .parquet.")],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The rows and labels known by the end of that day (UTC)."),
    ] = None,
) -> None:
    """Write features and labels as CSV or Parquet."""
    from foreshock.formatters.confirmations import render_written_file
    from foreshock.formatters.tables import validate_table_path, write_table

    validate_table_path(out)
    frame = get_options(context).open_project().table(table, as_of=as_of)
    write_table(frame, out)
    typer.echo(render_written_file(out, len(frame)))
