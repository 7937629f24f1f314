"""The `foreshock` entry point. Only the requested command's module is imported."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from foreshock.cli.conversion import FastConversionCommand
from foreshock.cli.invocation import Invocation
from foreshock.errors import ForeshockError
from foreshock.formatters.terminal import escape_text

# The command NAME is the function `run_NAME` in the module `foreshock.cli.NAME`.
COMMAND_SUMMARIES = {
    "score": "Say how risky a change is, where to read first, and why.",
    "explain": "Show the past fixes of a file, block or function.",
    "backtest": "Test a model on this repository's own past, beside counting lines.",
    "status": "Show what is stored, and how far to trust predictions here.",
    "report": "Write one HTML page on the repository.",
    "fixes": "Show a sample of commits taken as fixes and not, and why.",
    "trace": "Show what a fix blames.",
    "mine": "Read new history into the store.",
    "train": "Train a named model and keep it.",
    "export": "Write features and labels as CSV or Parquet.",
    "evaluate": "Test models on labels from a file.",
    "comment": "Create or update the one comment on a pull or merge request.",
    "reviews": "Import review data from the code host.",
    "fleet": "Mine, train and back-test many repositories.",
    "mcp": "Serve this repository to coding agents.",
}
EXIT_GATE_FAILED = 1
EXIT_ERROR = 2


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line `arguments` (default: `sys.argv`) and exit with its status."""
    sys.exit(run_command_line(arguments, owns_process=arguments is None))


def run_command_line(arguments: Sequence[str] | None, *, owns_process: bool) -> int:
    """Run `arguments`, print any error and return the exit code. Tune the interpreter if `owns_process`."""
    invocation = Invocation(owns_process)
    invocation.configure_process()
    try:
        return _build_app()(arguments, prog_name="foreshock", obj=invocation, standalone_mode=False) or 0
    except typer.TyperException as error:
        error.show()  # type: ignore[attr-defined]
        return error.exit_code
    except ForeshockError as error:
        _print_error(error.cause, error.hint)
    except OSError as error:
        _print_error(str(error), "check the path, its permissions and the free disk space")
    except Exception as error:
        # An uncaught exception would exit with 1, which is EXIT_GATE_FAILED.
        if invocation.is_verbose:
            import traceback

            traceback.print_exception(error)
        _print_error(f"internal error: {error!r}", "please report it with the output of --verbose")
    return EXIT_ERROR


class LazyCommandGroup(FastConversionCommand, TyperGroup):
    """A group of placeholder commands, each replaced by its implementation when it is invoked."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        """Import the command that `args[0]` names, and forward to it a `-C` option parsed into `ctx`."""
        name, _, arguments = super().resolve_command(ctx, args)
        from foreshock.cli.options import build_command

        command = build_command(getattr(import_module(f"foreshock.cli.{name}"), f"run_{name}"))
        directory = ctx.params["directory"]
        return name, command, arguments if directory is None else ["-C", directory, *arguments]


def _build_app() -> typer.Typer:
    app = typer.Typer(
        cls=LazyCommandGroup,
        callback=_declare_root_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, summary in COMMAND_SUMMARIES.items():
        app.command(name, short_help=summary)(lambda: None)
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        typer.echo(f"foreshock {version('foreshock')}")
        raise typer.Exit


def _declare_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    # As in git, `-C DIR` may precede the command.
    directory: Annotated[str | None, typer.Option("-C", hidden=True)] = None,
) -> None:
    """Tells you which part of a change needs attention, and why.

    Start with `foreshock score` in any git repository.
    """


def _print_error(cause: str, hint: str) -> None:
    typer.echo(
        f"{typer.style('error:', fg='red', bold=True)} {escape_text(cause)}",
        err=True,
        color=False if os.environ.get("NO_COLOR") else None,
    )
    if hint:
        typer.echo(f"  {escape_text(hint)}", err=True)
