"""`planned-destroy`: a plan deletes or replaces an object."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from foreshock.findings.phrases import format_names
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.addresses import parse_address
from foreshock.findings.terraform.context import RuleContext

if TYPE_CHECKING:
    from foreshock.findings.terraform.blocks import Location
    from foreshock.findings.terraform.plan_reader import ResourceChange

RULE = Rule(
    id="planned-destroy",
    severity="error",
    summary="The plan deletes or replaces an object",
    meaning=(
        "Needs `--plan`. The finding is at the object's block, or at the call of the remote module that "
        "declares it, and names the attributes that force a replacement. The plan's values are never read."
    ),
    remedy=(
        "Check that the object and its data can be lost. Otherwise revert the attributes that force the "
        "replacement, or add a `moved` or `removed` block."
    ),
)
_REASONS = {
    "replace_because_tainted": "it is tainted",
    "replace_by_request": "`-replace` requests it",
    "replace_by_triggers": "`replace_triggered_by` fires",
    "delete_because_no_resource_config": "its block is gone",
    "delete_because_no_module": "its module instance is gone",
    "delete_because_wrong_repetition": "its block switches between one instance, `count` and `for_each`",
    "delete_because_count_index": "its index is outside `count`",
    "delete_because_each_key": "its key is not in `for_each`",
    "delete_because_no_move_target": "the target of its `moved` block is not declared",
}


def check_change(context: RuleContext) -> Iterator[Finding]:
    for plan in context.plans:
        resources = [
            resource
            for resource in plan.resource_changes
            if resource.mode == "managed" and "delete" in resource.change.actions
        ]
        if not resources:
            continue
        from foreshock.findings.terraform.plan_locator import PlanLocator

        locator = PlanLocator(context.change, plan)
        groups: dict[tuple[Location, object, str, str], list[str]] = defaultdict(list)
        for resource in resources:
            address = parse_address(resource.address)
            block_keys = tuple(step.block_key for step in address)
            action = "replaces" if "create" in resource.change.actions else "destroys"
            groups[locator.locate(resource), block_keys, action, _describe_cause(resource)].append(
                resource.address
            )
        for (location, _, action, cause), addresses in groups.items():
            because = f", because {cause}" if cause else ""
            yield RULE.create_finding(*location, f"The plan {action} {format_names(addresses)}{because}.")


def _describe_cause(resource: ResourceChange) -> str:
    if resource.deposed:
        return "a failed replacement left a deposed object"
    attributes = [_format_attribute_path(path) for path in resource.change.replace_paths or () if path]
    if attributes:
        return f"of a change to {format_names(attributes)}"
    return _REASONS.get(resource.action_reason or "", "")


def _format_attribute_path(path: tuple[str | int | float, ...]) -> str:
    """Name the attribute through nested blocks. A string after a string may be a secret map key."""
    names = [str(path[0])]
    for previous, step in pairwise(path):
        if isinstance(step, str):
            if isinstance(previous, str):
                break
            names.append(step)
    return ".".join(names)
