"""`foreshock explain`."""

from typing import Annotated, Literal

import typer

from foreshock.cli.options import get_options
from foreshock.formatters.explain import render_location_history
from foreshock.formatters.json import render_json


def run_explain(
    context: typer.Context,
    location: Annotated[str, typer.Argument(metavar="PATH[:LINE]")],
    format: Annotated[Literal["text", "json"], typer.Option()] = "text",
) -> None:
    """Show the fixes and reverts of a file, or of the block or symbol at a line, and what caused each."""
    history = get_options(context).open_project().explain(location)
    typer.echo(render_json(history) if format == "json" else render_location_history(history))
