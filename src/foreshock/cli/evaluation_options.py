"""The options and the output that `backtest` and `evaluate` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock.evaluation.results import EvaluationResult

ModelsOption = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME", help="A model's name, or module:Class. Repeat it to compare."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting for the models that have it."),
]
SeedOption = Annotated[int, typer.Option("--seed", help="The first run's seed. Each further run adds one.")]
RunsOption = Annotated[int | None, typer.Option("--runs", help="How often each model is trained and tested.")]
FormatOption = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
PredictionsOption = Annotated[
    Path | None,
    typer.Option("--predictions", metavar="FILE", help="Write each tested item's risk, as CSV or Parquet."),
]


def parse_model_settings(assignments: list[str] | None) -> dict[str, str]:
    """Parse the `KEY=VALUE` strings in `assignments` into a dictionary."""
    settings = {}
    for assignment in assignments or []:
        key, separator, value = assignment.partition("=")
        if not separator:
            raise ForeshockError(f"--set {assignment} has no value", "write it as KEY=VALUE")
        settings[key.strip()] = value.strip()
    return settings


def validate_predictions_path(path: Path | None) -> None:
    """Raise if a table cannot be written to `path`. Call it before training, in order to fail early."""
    from foreshock.formatters.tables import validate_table_path

    if path:
        validate_table_path(path)


def print_result(result: EvaluationResult, format: str, predictions_path: Path | None) -> None:
    """Print `result` in `format`, and write its predictions to `predictions_path` if that is set."""
    from foreshock.formatters.backtest import render_evaluation
    from foreshock.formatters.json import render_json
    from foreshock.formatters.tables import write_table

    print(render_json(result) if format == "json" else render_evaluation(result))
    if predictions_path:
        write_table(result.predictions, predictions_path)
