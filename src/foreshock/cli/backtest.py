"""`foreshock backtest`."""

from typing import Annotated

import typer

from foreshock.cli import evaluation_options
from foreshock.cli.options import get_options
from foreshock.cli.symbol_backtest import print_symbol_backtest


def run_backtest(
    context: typer.Context,
    level: Annotated[
        str | None,
        typer.Option(
            metavar="commit|block|symbol|line",
            help="What to test. Default: commits, or blocks for the Terraform study's profile and protocols.",
        ),
    ] = None,
    models: evaluation_options.ModelsOption = None,
    protocol: Annotated[
        str, typer.Option(metavar="rolling|last-6-months|drift", help="How to split the history.")
    ] = "rolling",
    population: Annotated[
        str,
        typer.Option(
            metavar="reviewable|all",
            help="The changes to measure. reviewable: those by people that add production code.",
        ),
    ] = "reviewable",
    importance: Annotated[bool, typer.Option("--importance", help="Rank the features too.")] = False,
    szz: Annotated[str | None, typer.Option(metavar="default|ma", help="ma: plain MA-SZZ labels.")] = None,
    runs: evaluation_options.RunsOption = None,
    seed: evaluation_options.SeedOption = 0,
    assignments: evaluation_options.SetOption = None,
    predictions: evaluation_options.PredictionsOption = None,
    format: evaluation_options.FormatOption = "text",
) -> None:
    """Test models on the repository's own past, beside the best size baseline."""
    evaluation_options.validate_predictions_path(predictions)
    project = get_options(context).open_project()
    if level == "symbol":
        inapplicable_options: dict[str, object] = {
            "--model": models,
            "--protocol": protocol != "rolling",
            "--population": population != "reviewable",
            "--importance": importance,
            "--runs": runs,
            "--set": assignments,
            "--predictions": predictions,
        }
        print_symbol_backtest(project, szz, seed, format, inapplicable_options)
        return
    result = project.backtest(
        level=level,
        models=models or [],
        protocol=protocol,
        population=population,
        importance=importance,
        szz=szz,
        runs=runs,
        seed=seed,
        settings=evaluation_options.parse_model_settings(assignments),
    )
    evaluation_options.print_result(result, format, predictions)
