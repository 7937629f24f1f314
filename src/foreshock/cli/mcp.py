"""`foreshock mcp`."""

from importlib.util import find_spec

import typer

from foreshock.cli.options import get_options
from foreshock.errors import ForeshockError


def run_mcp(context: typer.Context) -> None:
    """Serve this repository to coding agents over MCP, on standard input and output."""
    if find_spec("mcp") is None:
        raise ForeshockError(
            "the MCP server needs the `mcp` extra", 'in a checkout of foreshock, run `pip install ".[mcp]"`'
        )
    from foreshock.mcp_server.server import serve_project

    context.find_root().obj.restore_garbage_collector()
    serve_project(get_options(context).open_project())
