"""`instance-keys-changed`: a block keeps its address and its instances do not."""

from collections.abc import Iterator

from foreshock.findings.phrases import format_move
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.addresses import (
    Step,
    classify_key,
    format_address,
    get_repetition,
    list_instance_keys,
)
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.moves import Outcome
from foreshock.findings.terraform.state_changes import Loss

RULE = Rule(
    id="instance-keys-changed",
    severity="error",
    summary="A change of `count` or `for_each` gives existing instances new keys",
    meaning=(
        "A block switches between one instance, `count` and `for_each`, or a literal `for_each` key is "
        "renamed, so Terraform destroys the instances with the old keys. Terraform moves a resource between "
        "`x` and `x[0]` by itself, which is not reported. Only OpenTofu does that for a module call, which "
        "is a warning. Scaling down is not reported."
    ),
    remedy="Add a `moved` block from each old instance to its new key.",
)
_DESCRIPTIONS = {"single": "a single instance", "count": "`count`", "for_each": "`for_each`"}


def check_change(context: RuleContext) -> Iterator[Finding]:
    return map_readable(_check_loss, context.state_changes.losses)


def _check_loss(loss: Loss) -> Finding | None:
    outcome, address, _, block = loss.destination
    if outcome not in (Outcome.KEY_MISMATCH, Outcome.MODULE_INDEX_MISMATCH) or block is None:
        return None
    child = loss.change.before.find_child(loss.block) if loss.block.kind == "module" else None
    if child and child.find_block("variable", "count"):  # Before 0.12, `count` was an ordinary argument.
        return None
    old_keys, declared_keys = list_instance_keys(loss.block), list_instance_keys(block)
    new_keys = [key for key in declared_keys if key not in old_keys]
    index = max(index for index, step in enumerate(address) if step.block_key == block.key)
    lost_key = address[index].instance_key
    old_repetition, new_repetition = classify_key(lost_key), get_repetition(block)
    is_scaled_down = old_repetition == new_repetition == get_repetition(loss.block) and not new_keys
    if not declared_keys or (is_scaled_down and index == len(address) - 1 and lost_key in old_keys):
        return None
    source = format_address(address[: index + 1])
    target = format_address((*address[:index], Step(block.key, (new_keys or declared_keys)[0])))
    if old_repetition == new_repetition:
        cause = f"The instance keys of `{block.address}` change"
    else:
        transition = f"from {_DESCRIPTIONS[old_repetition]} to {_DESCRIPTIONS[new_repetition]}"
        cause = f"`{block.address}` changes {transition}"
    if loss.block.key != block.key:
        cause += f" as it moves from `{loss.block.address}`"
    is_terraform_only = outcome is Outcome.MODULE_INDEX_MISMATCH
    remedy = f"Add {format_move(source, target)}"
    if new_repetition == "single" and isinstance(lost_key, int) and lost_key > 0:
        remedy = "Move each further instance to another block with a `moved` block"
    return RULE.create_finding(
        *block.locate_attribute("for_each", "count"),
        f"{cause}, so Terraform{' (not OpenTofu)' * is_terraform_only} destroys `{source}`. {remedy}.",
        severity="warning" if is_terraform_only else None,
    )
