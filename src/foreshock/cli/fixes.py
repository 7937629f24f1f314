"""`foreshock fixes`."""

from typing import Annotated, Literal

import typer

from foreshock.cli.options import get_options
from foreshock.formatters.fixes import render_fix_audit
from foreshock.formatters.json import render_json


def run_fixes(
    context: typer.Context,
    sample: Annotated[
        int, typer.Option(metavar="N", help="How many fixes, and other commits, to show.")
    ] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws another sample.")] = 0,
    format: Annotated[Literal["text", "json"], typer.Option()] = "text",
) -> None:
    """Show a sample of commits taken as fixes and not, each with the rule that decided."""
    audit = get_options(context).open_project().fixes(sample, seed=seed)
    typer.echo(render_json(audit) if format == "json" else render_fix_audit(audit).rstrip("\n"))
