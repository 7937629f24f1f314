"""`foreshock trace`."""

from typing import Annotated, Literal

import typer

from foreshock.cli.options import get_options
from foreshock.formatters.json import render_json
from foreshock.formatters.trace import render_trace


def run_trace(
    context: typer.Context,
    fix: Annotated[str, typer.Argument(metavar="FIX")],
    szz: Annotated[
        str, typer.Option(metavar="b|ag|ma|l|r", help="A published variant in place of the default.")
    ] = "default",
    no_message: Annotated[bool, typer.Option("--no-message", help="Use only the fix's diff.")] = False,
    format: Annotated[Literal["text", "json"], typer.Option()] = "text",
) -> None:
    """Take a commit as a fix, and show the commits and lines that it blames, with the evidence."""
    trace = get_options(context).open_project().trace(fix, szz=szz.lower(), use_message=not no_message)
    typer.echo(render_json(trace) if format == "json" else render_trace(trace))
