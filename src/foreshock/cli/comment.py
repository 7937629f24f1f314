"""`foreshock comment`."""

from typing import Annotated

import typer

from foreshock.cli import forge_options, score
from foreshock.cli.main import EXIT_GATE_FAILED
from foreshock.cli.options import get_options


def run_comment(
    context: typer.Context,
    change: score.ChangeArgument = None,
    base: score.BaseOption = None,
    model: score.ModelOption = "default",
    fail_above: score.FailAboveOption = None,
    fail_on: score.FailOnOption = None,
    plan: score.PlanOption = None,
    number: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The request's number. Default: the CI job's.")
    ] = None,
    forge: forge_options.ForgeOption = None,
    api_url: forge_options.ApiUrlOption = None,
    project_path: forge_options.ProjectPathOption = None,
) -> None:
    """Create or update the one comment on a pull or merge request. The token comes from FORESHOCK_TOKEN."""
    from foreshock.api.comment import find_destination, post_comment
    from foreshock.api.forge_address import find_forge_address
    from foreshock.formatters.confirmations import render_comment_outcome
    from foreshock.formatters.markdown import render_markdown
    from foreshock.formatters.phrases import format_gate_result

    project = get_options(context).open_project()
    reporter = project.options.reporter
    with project.open_session() as session:
        address = find_forge_address(session.repository, forge, api_url, project_path)
    destination = find_destination(address, number)
    assessment = project.score(
        change,
        committed=True,
        base=base,
        model=model,
        fail_above=fail_above,
        fail_on=fail_on,
        plans=plan or (),
    )
    delivery = post_comment(assessment, destination, reporter.warn)
    if delivery.failure_reason:
        reporter.warn(f"No comment was posted: {delivery.failure_reason}.")
    if delivery.outcome == "log":
        typer.echo(render_markdown(assessment), nl=False)
    else:
        typer.echo(render_comment_outcome(delivery.outcome, destination.number))
    if assessment.gate and assessment.gate.failed:
        reporter.warn(format_gate_result(assessment))
        raise typer.Exit(EXIT_GATE_FAILED)
