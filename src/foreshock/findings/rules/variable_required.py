"""`variable-required`: an existing module needs another input."""

from collections.abc import Iterator

from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import TerraformChange, map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.interface import classify_breakage, find_new_name, format_locations
from foreshock.findings.terraform.module_change import ModuleChange
from foreshock.findings.terraform.modules import Module

RULE = Rule(
    id="variable-required",
    severity="warning",
    summary="An existing module gains a required variable",
    meaning=(
        "A variable without a default is added, or a default is dropped, so every caller must set it. It is "
        "an error if a module call or Terragrunt unit in the repository, examples aside, does not. New "
        "modules, and variables that `terraform.tfvars` or an `.auto.tfvars` file sets, are not reported."
    ),
    remedy="Give the variable a default that keeps the old behavior, or update the callers.",
)
_AUTOMATIC_FILES = ("/terraform.tfvars", ".auto.tfvars")


def check_change(context: RuleContext) -> Iterator[Finding]:
    variables = context.change.list_blocks(
        lambda module: module.list_added("variable") + [pair.new for pair in module.list_modified("variable")]
    )
    return map_readable(lambda item: _check_variable(context.change, *item), variables)


def _check_variable(change: TerraformChange, module: ModuleChange, variable: Block) -> Finding | None:
    if variable.body.get_entry("default"):
        return None
    previous = next((pair.old for pair in module.modified if pair.new is variable), None)
    if previous and not previous.body.get_entry("default"):
        return None
    callers = change.callers_after.find_callers(module.after)
    if not callers and _is_set_automatically(module.after, variable.name):
        return None
    omitting_callers = [caller for caller in callers if not caller.arguments.get_entry(variable.name)]
    locations = [caller.location for caller in omitting_callers if not caller.has_hidden_arguments]
    if not locations and any(
        find_new_name(module, old) is variable for old in module.list_deleted("variable")
    ):
        return None  # `variable-removed` reports the rename.
    cause = "loses its default" if previous else "is added without a default"
    if locations:
        consequence = f", and is not set at {format_locations(change, locations)}."
    elif callers and not omitting_callers:
        consequence = ". Every caller in this repository sets it; any other caller must too."
    else:
        consequence = ", so every caller or run must now set it."
    return RULE.create_finding(
        *variable.locate(),
        f"Variable `{variable.name}` {cause}{consequence}",
        severity=classify_breakage(change, locations),
    )


def _is_set_automatically(module: Module, name: str) -> bool:
    return any(
        block.key == ("value", name)
        for path in module.tree.paths_by_directory[module.directory]
        if f"/{path}".removesuffix(".json").endswith(_AUTOMATIC_FILES)
        for block in module.tree.parse_file(path)
    )
