"""`foreshock status`."""

import typer

from foreshock.cli.evaluation_options import FormatOption
from foreshock.cli.options import get_options
from foreshock.formatters.json import render_json
from foreshock.formatters.status import render_status


def run_status(context: typer.Context, format: FormatOption = "text") -> None:
    """Show what is stored, the fixes found, the model's age and accuracy, and how far to trust it here."""
    context.find_root().obj.disable_sklearn_import()
    status = get_options(context).open_project().status()
    typer.echo(render_json(status) if format == "json" else render_status(status))
