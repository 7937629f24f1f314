"""`foreshock mine`."""

import typer

from foreshock.cli.options import get_options


def run_mine(context: typer.Context) -> None:
    """Read new history into the store. Every other command does this by itself."""
    from foreshock.formatters.confirmations import render_mining_summary

    summary = get_options(context).open_project().mine()
    typer.echo(render_mining_summary(summary.new, summary.commits, summary.fixes))
