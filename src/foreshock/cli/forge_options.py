"""The options of the commands that call a forge's API."""

from typing import Annotated

import typer

ForgeOption = Annotated[
    str | None,
    typer.Option(metavar="github|gitlab|gitea|gerrit", help="The kind of host. Default: from its address."),
]
ApiUrlOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="The root of its API. Default: the CI job's, else origin's if that is a public host.",
    ),
]
ProjectPathOption = Annotated[
    str | None,
    typer.Option(
        "--project", metavar="OWNER/NAME", help="The project there. Default: the job's, else origin's."
    ),
]
