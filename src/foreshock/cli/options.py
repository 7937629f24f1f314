"""The options that every command accepts, and the command class that parses them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from foreshock.cli.conversion import FastConversionCommand
from foreshock.cli.progress import TerminalReporter
from foreshock.config.settings import ProfileName

if TYPE_CHECKING:
    from foreshock.api.project import Project


@dataclass(frozen=True)
class CommonOptions:
    """The parsed common options. Typer reads the option declarations from these fields."""

    directory: Annotated[
        Path, Option("-C", metavar="DIR", help="The repository, or any directory in it.")
    ] = Path()
    ref: Annotated[
        str | None,
        Option("--ref", metavar="REF", help="The mainline to learn from. Default: detected."),
    ] = None
    store: Annotated[
        Path | None, Option("--store", metavar="DIR", help="Default: foreshock/ in the git directory.")
    ] = None
    config: Annotated[
        Path | None,
        Option("--config", metavar="FILE", help="Default: foreshock.toml at the repository's root."),
    ] = None
    profile: Annotated[
        ProfileName,
        Option("--profile", help="paper: the Terraform study's rules for fixes, labels and rows."),
    ] = "default"
    jobs: Annotated[int | None, Option("--jobs", metavar="N", help="Workers. Default: all cores.")] = None
    quiet: Annotated[bool, Option("--quiet", help="No progress or warnings.")] = False
    verbose: Annotated[bool, Option("--verbose", help="Log each step and its duration.")] = False

    def create_reporter(self) -> TerminalReporter:
        """Return a progress reporter that follows `quiet` and `verbose`."""
        return TerminalReporter(self.quiet, self.verbose)

    def open_project(self) -> Project:
        """Return the project of the repository at `directory`, configured by the other options."""
        from foreshock.api import project

        return project.open(
            self.directory,
            ref=self.ref,
            store=self.store,
            config=self.config,
            profile=self.profile,
            jobs=self.jobs,
            reporter=self.create_reporter(),
        )


class CommonOptionsCommand(FastConversionCommand, TyperCommand):
    """A command that also accepts the common options, except any whose flag it declares itself."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        declared_flags = {flag for parameter in self.params for flag in parameter.opts}
        self._common_parameters = [
            parameter
            for parameter in build_command(CommonOptions, TyperCommand).params
            if declared_flags.isdisjoint(parameter.opts)
        ]
        self.params += self._common_parameters

    def invoke(self, ctx: Any) -> Any:
        """Move the common options from `ctx.params` to `ctx.obj`, and call the command's function."""
        values = {parameter.name: ctx.params.pop(parameter.name) for parameter in self._common_parameters}
        ctx.obj = CommonOptions(**values)
        ctx.find_root().obj.is_verbose = ctx.obj.verbose
        return super().invoke(ctx)


def build_command(
    function: Callable[..., object], command_class: type[TyperCommand] = CommonOptionsCommand
) -> Any:
    """Return an instance of `command_class` whose options are the parameters of `function`."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(cls=command_class)(function)
    return typer.main.get_command(app)


def get_options(context: typer.Context) -> CommonOptions:
    """Return the common options of the command that is running in `context`."""
    options: CommonOptions = context.obj
    return options
