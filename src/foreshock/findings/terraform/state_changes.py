"""Which blocks lose their objects in a change, and which keep them under a new address."""

from collections.abc import Iterator
from typing import NamedTuple

from foreshock.findings.terraform.addresses import Address, Step, list_instance_keys
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import TerraformChange, map_readable
from foreshock.findings.terraform.module_change import BlockChange, ModuleChange
from foreshock.findings.terraform.modules import Module
from foreshock.findings.terraform.moves import Destination, Outcome, has_statement_inside, trace_address

MAX_MODULE_DEPTH = 8
"""Of nested module calls that are followed, which also ends a cycle of calls."""

_SAFE_OUTCOMES = (Outcome.KEPT, Outcome.FORGOTTEN)


class Declaration(NamedTuple):
    """A resource or module call, at `address` relative to the changed module `change`."""

    change: ModuleChange
    address: Address
    block: Block
    call: Block | None = None
    """The call of the module that declares `block`, if that is a descendant of `change`."""


class Loss(NamedTuple):
    """A block of `change` with objects that the new configuration destroys."""

    change: ModuleChange
    block: Block
    destination: Destination
    resources: tuple[Declaration, ...] = ()
    """For a call of a local module, the resources inside it that are destroyed."""


class StateChanges:
    def __init__(self, change: TerraformChange) -> None:
        self._change = change
        self.losses: list[Loss] = []
        self.moved: list[BlockChange] = []
        """Blocks that a `moved` block gives a new address."""
        blocks = [
            (module, block)
            for module in change.modules
            for block in [*module.deleted, *map_readable(self._select_readdressed, module.modified)]
            if block.kind in ("resource", "module")
        ]
        self.losses += map_readable(lambda item: self._find_loss(*item), blocks)

    def _select_readdressed(self, pair: BlockChange) -> Block | None:
        """Return the old block if the modification can change the addresses of its objects."""
        if pair.old.kind not in ("resource", "module"):
            return None
        has_same_keys = list_instance_keys(pair.old) == list_instance_keys(pair.new)
        return None if has_same_keys and self._has_same_child(pair) else pair.old

    def _has_same_child(self, pair: BlockChange) -> bool:
        """False only if the two calls instantiate different local modules."""
        if pair.old.kind != "module":
            return True
        old_child, new_child = pair.old_module.find_child(pair.old), pair.new_module.find_child(pair.new)
        return not old_child or not new_child or self._change.get_module_after(old_child) is new_child

    def _find_loss(self, module: ModuleChange, block: Block) -> Loss | None:
        if not module.after.paths and self._change.callers_before.find_module_calls(module.before):
            return None  # The loss belongs to the deleted module's calls.
        for key in list_instance_keys(block):
            address = (Step(block.key, key),)
            destination = self._trace(module.before, address)
            if destination.address != address and _is_occupied(module, block, destination):
                return Loss(module, block, Destination(Outcome.OCCUPIED, destination.address))
            is_safe = destination.outcome in _SAFE_OUTCOMES
            if is_safe and destination.module and destination.block:
                pair = BlockChange(module.before, block, destination.module, destination.block)
                if destination.address != address and pair not in self.moved[-1:]:
                    self.moved.append(pair)
                is_safe = self._has_same_child(pair)
            if is_safe:
                continue
            child = module.before.find_child(block) if block.kind == "module" else None
            if child is None:
                if block.kind == "resource" or not has_statement_inside(module.after, address):
                    return Loss(module, block, destination)
            elif resources := self._list_lost_resources(module, child, address, block):
                return Loss(module, block, destination, resources)
        return None

    def _list_lost_resources(
        self, module: ModuleChange, child: Module, address: Address, call: Block
    ) -> tuple[Declaration, ...]:
        return tuple(
            resource
            for resource in list_resources(module, child, address, call)
            if self._trace(module.before, resource.address).outcome not in _SAFE_OUTCOMES
            and not (resource.block.kind == "module" and has_statement_inside(module.after, resource.address))
        )

    def _trace(self, module_before: Module, address: Address) -> Destination:
        """Trace `address` in its module, and in the module's callers, which can also move or forget it."""
        destination = trace_address(self._change.get_module_after(module_before), address)
        if destination.outcome in _SAFE_OUTCOMES or len(address) > MAX_MODULE_DEPTH:
            return destination
        calls = self._change.prefer_production(self._change.callers_before.find_module_calls(module_before))
        outer_destination = destination
        for call in calls:
            for key in list_instance_keys(call.block):
                outer_destination = self._trace(call.module, (Step(call.block.key, key), *address))
                if outer_destination.outcome not in _SAFE_OUTCOMES:
                    return destination
        return outer_destination


def _is_occupied(module: ModuleChange, block: Block, destination: Destination) -> bool:
    """Whether `block` moves onto a resource that already exists. With `count`, either may be absent."""
    is_local_move = destination.outcome is Outcome.KEPT and destination.module is module.after
    block_key, instance_key = destination.address[-1]
    if not is_local_move or block.kind != "resource" or instance_key is not None:
        return False
    occupant = module.before.find_block(*block_key)
    return occupant is not None and list_instance_keys(occupant) == list_instance_keys(block) == [None]


def list_resources(
    change: ModuleChange, child: Module, prefix: Address, call: Block
) -> Iterator[Declaration]:
    """Yield each instance of the resources and remote calls in `child`, which `call` instantiates."""
    for block in map(child.apply_overrides, [*child.list_blocks("resource"), *child.list_blocks("module")]):
        grandchild = child.find_child(block) if block.kind == "module" else None
        for key in list_instance_keys(block):
            address = (*prefix, Step(block.key, key))
            if grandchild is None:
                yield Declaration(change, address, block, call)
            elif len(address) < MAX_MODULE_DEPTH and grandchild is not child:
                yield from list_resources(change, grandchild, address, block)
