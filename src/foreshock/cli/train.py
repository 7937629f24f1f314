"""`foreshock train`."""

from typing import Annotated, Literal

import typer

from foreshock.cli import evaluation_options
from foreshock.cli.options import get_options


def run_train(
    context: typer.Context,
    model: Annotated[str, typer.Option("--model", metavar="NAME")] = "default",
    level: Annotated[
        Literal["commit", "block"] | None,
        typer.Option(help="Default: block for the Terraform study's models, else commit."),
    ] = None,
    seed: Annotated[int, typer.Option()] = 0,
    assignments: evaluation_options.SetOption = None,
) -> None:
    """Train a named model on this repository's own labels, and keep it for `score --model`."""
    from foreshock.formatters.confirmations import render_training_summary

    settings = evaluation_options.parse_model_settings(assignments)
    summary = get_options(context).open_project().train(model, level=level, settings=settings, seed=seed)
    typer.echo(
        render_training_summary(
            summary.model, summary.level, summary.trained_on, summary.defective, summary.file
        )
    )
