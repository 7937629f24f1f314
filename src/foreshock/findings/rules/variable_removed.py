"""`variable-removed`: a module loses an input."""

import re
from collections.abc import Iterator

from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import TerraformChange, map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.interface import (
    classify_breakage,
    describe_deletion,
    find_references,
    format_locations,
)
from foreshock.findings.terraform.module_change import ModuleChange

RULE = Rule(
    id="variable-removed",
    severity="warning",
    summary="A module's variable is deleted or renamed",
    meaning=(
        "A call that still sets the variable fails. It is an error if the module still reads the variable, "
        "or if a module call or Terragrunt unit in the repository, examples aside, still sets it. Deleting "
        "the whole module is not reported."
    ),
    remedy="Update the callers and release a major version, or keep the variable and mark it as deprecated.",
)


def check_change(context: RuleContext) -> Iterator[Finding]:
    variables = context.change.list_blocks(lambda module: module.list_deleted("variable"))
    return map_readable(lambda item: _check_variable(context.change, *item), variables)


def _check_variable(change: TerraformChange, module: ModuleChange, variable: Block) -> Finding:
    readers = find_references(module.after, variable.name, re.escape(variable.address))
    callers = change.callers_after.find_callers(module.after)
    setters = [caller.location for caller in callers if caller.arguments.get_entry(variable.name)]
    uses = [
        f"still {verb} at {format_locations(change, locations)}"
        for verb, locations in (("read", readers), ("set", setters))
        if locations
    ]
    if uses:
        consequence = f", and is {' and '.join(uses)}."
    elif callers:
        consequence = ". No caller in this repository sets it; any other caller that does will fail."
    else:
        consequence = ", so a caller or a `-var` option that sets it will fail."
    return RULE.create_finding(
        *module.locate_deletion(variable),
        describe_deletion(module, variable) + consequence,
        severity=classify_breakage(change, readers + setters),
    )
