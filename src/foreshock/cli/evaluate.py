"""`foreshock evaluate`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from foreshock.cli import evaluation_options
from foreshock.cli.options import get_options


def run_evaluate(
    context: typer.Context,
    labels: Annotated[
        Path, typer.Option(metavar="FILE", help="A table with `commit`, `buggy`, and `split` or `period`.")
    ],
    directories: Annotated[
        list[Path] | None,
        typer.Option(
            "-C", metavar="DIR", help="A repository that holds labelled commits. Repeat it for each."
        ),
    ] = None,
    models: evaluation_options.ModelsOption = None,
    setting: Annotated[
        str | None,
        typer.Option(
            metavar="given|cv|short|long",
            help="How to divide the commits. Default: given with `split`, long with `period`, else cv.",
        ),
    ] = None,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of extra columns by `commit`.")
    ] = None,
    runs: evaluation_options.RunsOption = None,
    seed: evaluation_options.SeedOption = 0,
    assignments: evaluation_options.SetOption = None,
    predictions: evaluation_options.PredictionsOption = None,
    format: evaluation_options.FormatOption = "text",
) -> None:
    """Test models on labels from a file, beside the best size baseline.

    With several repositories, --store names a directory that holds a store for each.
    """
    from foreshock.api.evaluate import evaluate
    from foreshock.formatters.evaluate import render_timings

    evaluation_options.validate_predictions_path(predictions)
    options, directories_by_name = get_options(context), _assign_unique_names(directories or [Path()])
    projects = {}
    for name, directory in directories_by_name.items():
        store = options.store / name if options.store and len(directories_by_name) > 1 else options.store
        projects[name] = replace(options, directory=directory, store=store).open_project()
    result = evaluate(
        projects,
        labels,
        models=models or [],
        setting=setting,
        features=features,
        runs=1 if runs is None else runs,
        seed=seed,
        settings=evaluation_options.parse_model_settings(assignments),
    )
    evaluation_options.print_result(result, format, predictions)
    if format == "text":
        print(f"\n{render_timings(result)}")


def _assign_unique_names(directories: list[Path]) -> dict[str, Path]:
    """Key `directories` by base name, appending `+` on a collision. Symbolic links keep their own names."""
    directories_by_name: dict[str, Path] = {}
    for directory in dict.fromkeys(Path(os.path.abspath(path)) for path in directories):
        name = directory.name
        while name in directories_by_name:
            name += "+"
        directories_by_name[name] = directory
    return directories_by_name
