"""`foreshock report`."""

from pathlib import Path
from typing import Annotated

import typer

from foreshock.cli.options import get_options


def run_report(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the repository's name.")] = None,
) -> None:
    """Write one HTML page: whether the model beats counting lines here, and where the risk lies."""
    from foreshock.formatters.confirmations import render_written_file

    context.find_root().obj.disable_sklearn_import()
    get_options(context).open_project().report(out, title=title)
    typer.echo(render_written_file(out))
