"""`foreshock fleet`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from foreshock.cli.options import get_options
from foreshock.errors import ForeshockError


def run_fleet(
    context: typer.Context,
    out: Annotated[Path, Option(metavar="DIR", help="For the tables, the overview and the pooled model.")],
    repositories: Annotated[
        list[str] | None, Argument(metavar="REPO...", help="Paths or clone URLs.")
    ] = None,
    list_path: Annotated[
        Path | None, Option("--list", metavar="FILE", help="More repositories, one per line.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler. Default: processes on this machine.")
    ] = None,
    base_directory: Annotated[
        Path, Option("-C", metavar="DIR", help="Where relative repository paths start.")
    ] = Path(),
    store: Annotated[
        Path | None,
        Option(metavar="DIR", help="Each worker's clones and stores. Default: ~the user's cache directory."),
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings for all. Default: each one's foreshock.toml.")
    ] = None,
) -> None:
    """Mine, train and back-test many repositories, and pool a model over them."""
    from foreshock.api.fleet import fleet
    from foreshock.fleet.rendering import render_fleet_text
    from foreshock.fleet.repository_specs import read_repository_list
    from foreshock.fleet.results import OVERVIEW_FILE, POOL_FILE

    options = get_options(context)
    summary = fleet(
        [*(repositories or ()), *(read_repository_list(list_path) if list_path else ())],
        out,
        scheduler=scheduler,
        folder=base_directory,
        ref=options.ref,
        store=store,
        config=config,
        profile=options.profile,
        jobs=options.jobs,
        reporter=options.create_reporter(),
    )
    typer.echo(render_fleet_text(summary, out / OVERVIEW_FILE, out / POOL_FILE))
    if len(summary.filter_rows("failed")) == len(summary.rows):
        raise ForeshockError("no repository could be read", "fix the errors above, and run the command again")
