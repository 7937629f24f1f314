"""`resource-renamed`: a new address without a `moved` block."""

from collections.abc import Iterator
from dataclasses import replace
from posixpath import dirname

from foreshock.findings.phrases import format_move
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.addresses import (
    Address,
    Step,
    format_address,
    get_repetition,
    list_instance_keys,
)
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.renames import Rename

RULE = Rule(
    id="resource-renamed",
    severity="error",
    summary="A resource or module call gets a new address without a `moved` block",
    meaning=(
        "Terraform tracks objects by address, so it destroys the object at the old address and creates "
        "another. A deleted and an added block count as a rename if they have the same type or source and "
        "mostly equal arguments. Data sources, moves between the files of a module, and calls of modules "
        "that manage no resource are not reported."
    ),
    remedy=(
        "Add the `moved` block that the message gives. Between two states, add a `removed` block with "
        "`destroy = false` to the old one and an `import` block to the new one."
    ),
)


def check_change(context: RuleContext) -> Iterator[Finding]:
    for rename in context.rename_detector.renames:
        # A module that is deleted as a whole and reappears elsewhere may have taken its state along.
        if rename.moved_block or rename.old.change.after.paths:
            finding = _create_finding(rename)
            is_example = context.change.is_example(f"{rename.old.change.before.directory}/")
            yield replace(finding, severity="note") if is_example else finding


def _create_finding(rename: Rename) -> Finding:
    old, new, moved_block = rename
    is_changed_block = new.call is None or new.block.path not in new.change.before.tree.blob_ids
    call = new.change.after.find_block(*new.address[0].block_key)
    location = (new.block if is_changed_block or call is None else call).locate()
    if moved_block is None:
        message = (
            f"`{old.block.address}` moves here from `{dirname(old.block.path) or '.'}`, whose next apply "
            "destroys it. Add a `removed` block with `destroy = false` there, and an `import` block here."
        )
        return RULE.create_finding(*location, message)
    if old.call and new.call and old.block.path == new.block.path:
        # The whole call moves. Its resources yield equal findings, which are reported once.
        moved_block = moved_block._replace(source=moved_block.source[:-1], target=moved_block.target[:-1])
        old, new = old._replace(block=old.call), new._replace(block=new.call)
    needs_keys = get_repetition(old.block) != get_repetition(new.block)
    source = format_address(_set_last_key(moved_block.source, old.block if needs_keys else None))
    target = format_address(_set_last_key(moved_block.target, new.block if needs_keys else None))
    message = (
        f"`{source}` is renamed to `{target}`, so Terraform destroys it and creates it again. "
        f"Add {format_move(source, target)}"
    )
    if moved_block.directory != dirname(location.file):
        message += f" in `{moved_block.directory}`" if moved_block.directory else " in the top-level module"
    return RULE.create_finding(*location, f"{message}.")


def _set_last_key(address: Address, block: Block | None) -> Address:
    """Return the address of the first instance of `block`, or of the whole block if it is None."""
    keys = list_instance_keys(block) if block else []
    return (*address[:-1], Step(address[-1].block_key, next(iter(keys), None)))
