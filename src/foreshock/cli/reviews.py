"""`foreshock reviews`."""

from typing import Annotated

import typer

from foreshock.cli import forge_options
from foreshock.cli.options import get_options


def run_reviews(
    context: typer.Context,
    forge: forge_options.ForgeOption = None,
    api_url: forge_options.ApiUrlOption = None,
    project_path: forge_options.ProjectPathOption = None,
    wait: Annotated[
        int, typer.Option(min=0, max=1440, metavar="MINUTES", help="The longest wait for a rate limit.")
    ] = 5,
) -> None:
    """Import review data for the jit, dbnjit and deepjit-combined models. Resumes where it stopped."""
    from foreshock.api.forge_address import find_forge_address
    from foreshock.api.reviews import sync_reviews
    from foreshock.formatters.confirmations import render_review_import

    with get_options(context).open_project().open_session() as session:
        address = find_forge_address(session.repository, forge, api_url, project_path)
        summary = sync_reviews(session.resolve_context(), address, retry_timeout=wait * 60)
    typer.echo(
        render_review_import(
            summary.new_review_count,
            summary.stored_review_count,
            summary.reviewed_commit_count,
            summary.commit_count,
        )
    )
