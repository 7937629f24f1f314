"""`foreshock score`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from foreshock.cli.main import EXIT_GATE_FAILED
from foreshock.cli.options import get_options
from foreshock.config.settings import FailOn
from foreshock.formatters.registry import ScoreFormat, get_score_formatter

ChangeArgument = Annotated[
    str | None,
    typer.Argument(metavar="[REV | A..B]", help="Default: the branch and its uncommitted edits, else HEAD."),
]
BaseOption = Annotated[str | None, typer.Option("--base", metavar="REF", help="Where the branch starts.")]
ModelOption = Annotated[str, typer.Option("--model", metavar="NAME", help="The model that scores.")]
FailAboveOption = Annotated[
    float | None,
    typer.Option("--fail-above", metavar="PERCENTILE", help="Exit with status 1 above this percentile."),
]
FailOnOption = Annotated[
    FailOn | None, typer.Option("--fail-on", help="Exit with status 1 on a finding this severe or worse.")
]
PlanOption = Annotated[
    list[Path] | None,
    typer.Option("--plan", metavar="FILE", help="The output of `terraform show -json`. Repeatable."),
]


def run_score(
    context: typer.Context,
    change: ChangeArgument = None,
    staged: Annotated[bool, typer.Option("--staged", help="Score the index.")] = False,
    committed: Annotated[bool, typer.Option("--committed", help="Leave out uncommitted edits.")] = False,
    base: BaseOption = None,
    format: Annotated[ScoreFormat, typer.Option()] = "text",
    model: ModelOption = "default",
    fail_above: FailAboveOption = None,
    fail_on: FailOnOption = None,
    plan: PlanOption = None,
) -> None:
    """Say how risky a commit, range, branch or the index is, where to read first, and why."""
    # A model selected with --model may need scikit-learn.
    if (source := context.get_parameter_source("model")) and source.name == "DEFAULT":
        context.find_root().obj.disable_sklearn_import()
    project = get_options(context).open_project()
    assessment = project.score(
        change,
        staged=staged,
        committed=committed,
        base=base,
        model=model,
        fail_above=fail_above,
        fail_on=fail_on,
        plans=plan or (),
    )
    output = get_score_formatter(format)(assessment)
    typer.echo(output, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    if assessment.gate and assessment.gate.failed:
        raise typer.Exit(EXIT_GATE_FAILED)
