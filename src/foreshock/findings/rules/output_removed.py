"""`output-removed`: a module loses an output."""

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
    id="output-removed",
    severity="warning",
    summary="A module's output is deleted or renamed",
    meaning=(
        "A caller or a reader of the remote state that uses the output fails. It is an error if a caller in "
        "the repository, examples aside, still reads it as `module.NAME.OUTPUT`. Deleting the whole module "
        "is not reported."
    ),
    remedy="Update the readers and release a major version, or keep the output until they have migrated.",
)
_INSTANCE_SELECTOR = r"(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\.\*|\.\d+)?"


def check_change(context: RuleContext) -> Iterator[Finding]:
    outputs = context.change.list_blocks(lambda module: module.list_deleted("output"))
    return map_readable(lambda item: _check_output(context.change, *item), outputs)


def _check_output(change: TerraformChange, module: ModuleChange, output: Block) -> Finding:
    calls = change.callers_after.find_module_calls(module.after)
    suffix = rf"{_INSTANCE_SELECTOR}\.{re.escape(output.name)}"
    readers = [
        location
        for call in calls
        for location in find_references(call.module, output.name, re.escape(call.block.address) + suffix)
    ]
    if readers:
        consequence = f", and is still read at {format_locations(change, readers)}."
    else:
        consequence = ", so a caller, script or remote state reader that uses it will fail."
    return RULE.create_finding(
        *module.locate_deletion(output),
        describe_deletion(module, output) + consequence,
        severity=classify_breakage(change, readers),
    )
