"""`resource-removed`: a deleted resource or module call."""

from collections import defaultdict
from collections.abc import Iterator

from foreshock.findings.phrases import format_names
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.addresses import list_instance_keys
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.module_change import ModuleChange
from foreshock.findings.terraform.moves import Outcome
from foreshock.findings.terraform.state_changes import Loss

RULE = Rule(
    id="resource-removed",
    severity="warning",
    summary="A resource or module call is deleted",
    meaning=(
        "The next apply destroys the objects of a block that is deleted or scaled to zero. A `removed` "
        "block prevents that only with an explicit `destroy = false`: without it Terraform destroys the "
        "objects, though OpenTofu does not. A module that is deleted as a whole is reported at its calls, or "
        "once if the repository has none."
    ),
    remedy=(
        "If the objects must survive, add a `removed` block with `lifecycle { destroy = false }`, or a "
        "`moved` block if another block takes them over."
    ),
)


def check_change(context: RuleContext) -> Iterator[Finding]:
    deleted_modules: dict[ModuleChange, list[Loss]] = defaultdict(list)
    for loss in context.rename_detector.removals:
        if loss.change.after.paths:
            yield from map_readable(_describe_removal, [loss])
        else:
            deleted_modules[loss.change].append(loss)
    for module, losses in deleted_modules.items():
        message = (
            f"The module in `{module.before.directory or '.'}` is deleted, with "
            f"{format_names(loss.block.address for loss in losses)}. Objects that it still manages are "
            "orphaned, or destroyed when a caller drops the module."
        )
        yield RULE.create_finding(*losses[0].block.locate(), message)
    yield from map_readable(_check_zero_instances, context.state_changes.losses)


def _describe_removal(loss: Loss) -> Finding:
    resources = format_names(resource.block.address for resource in loss.resources)
    objects = resources or ("it" if loss.block.kind == "resource" else "its resources")
    if call := loss.destination.block:
        message = f"`{call.address}` now calls a module without {objects}, which Terraform destroys."
        return RULE.create_finding(*call.locate_attribute("source"), message)
    message = f"`{loss.block.address}` is deleted, so Terraform destroys {objects}."
    if loss.destination.outcome is Outcome.REMOVED:
        message += " Its `removed` block does not set `destroy = false`."
    elif loss.destination.outcome is Outcome.OCCUPIED:
        message += " Its `moved` block has no effect, because the target already has an object."
    elif loss.destination.address[-1].block_key != loss.block.key:
        message += " Its `moved` block leads to an address that is not declared."
    if loss.block.body.get_boolean("lifecycle", "prevent_destroy"):
        message += " Its `prevent_destroy` is deleted with it and no longer applies."
    return RULE.create_finding(*loss.change.locate_deletion(loss.block), message)


def _check_zero_instances(loss: Loss) -> Finding | None:
    block = loss.destination.block
    if loss.destination.outcome is not Outcome.KEY_MISMATCH or block is None or list_instance_keys(block):
        return None
    message = f"`{block.address}` is left with no instance, so Terraform destroys those that exist."
    return RULE.create_finding(*block.locate_attribute("for_each", "count", "lifecycle"), message)
