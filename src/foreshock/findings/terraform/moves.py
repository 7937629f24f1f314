"""Predicts what a module's configuration does with an object that the state holds at some address."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from foreshock.findings.terraform.addresses import (
    Address,
    InstanceKey,
    Step,
    UnknownKey,
    classify_key,
    get_repetition,
    list_instance_keys,
    parse_address,
)
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.modules import Module


class Outcome(Enum):
    KEPT = auto()
    FORGOTTEN = auto()
    """A `removed` block with `destroy = false` drops the object from the state."""
    KEY_MISMATCH = auto()
    """The block exists, and has no instance with the object's key."""
    MODULE_INDEX_MISMATCH = auto()
    """A module call gained or lost `count`. OpenTofu moves its instance 0, and Terraform does not."""
    UNDECLARED = auto()
    OCCUPIED = auto()
    """A `moved` block leads to an address that already has an object, so Terraform skips the move."""
    REMOVED = auto()
    """Undeclared, and a `removed` block lets the object be destroyed."""


class Destination(NamedTuple):
    outcome: Outcome
    address: Address
    """After all moves."""
    module: Module | None = None
    block: Block | None = None
    """The block that declares the object or lacks its key, in `module`. None inside a remote module."""


class Move(NamedTuple):
    source: Address
    target: Address

    def apply(self, address: Address) -> Address | None:
        """Return `address` after this move, or None if the move does not select it."""
        length = len(self.source)
        if not _has_block_prefix(address, self.source):
            return None
        # With no key on either end, the move takes all instances and they keep their keys.
        moves_all = self.source[-1].instance_key is None and self.target[-1].instance_key is None
        keyed_steps = zip(self.source[:-1] if moves_all else self.source, address, strict=False)
        if not all(_may_equal(step.instance_key, actual.instance_key) for step, actual in keyed_steps):
            return None
        last_key = (address[length - 1] if moves_all else self.target[-1]).instance_key
        return (*self.target[:-1], Step(self.target[-1].block_key, last_key), *address[length:])


def trace_address(module: Module, address: Address) -> Destination:
    """Apply the `moved` and `removed` blocks of `module` and its local descendants to `address`."""
    applied_moves: set[tuple[int, Move]] = set()
    while True:
        candidates = [
            (depth + len(move.source), depth, move, address[:depth] + result)
            for depth, owner in _walk_modules(module, address)
            for move in _list_moves(owner)
            if (depth, move) not in applied_moves and (result := move.apply(address[depth:]))
        ]
        if not candidates:
            return _find_destination(module, address)
        # Terraform moves an object out of a module before it moves that module.
        _, depth, move, address = max(candidates, key=lambda candidate: candidate[0])
        applied_moves.add((depth, move))


def has_statement_inside(module: Module, address: Address) -> bool:
    """Whether a `moved` or `removed` block of `module` selects an object inside the call at `address`."""
    blocks = [*module.list_blocks("moved"), *module.list_blocks("removed")]
    sources = [_read_address(block, "from") for block in blocks]
    return any(len(source) > len(address) and _has_block_prefix(source, address) for source in sources)


def _find_destination(module: Module, address: Address) -> Destination:
    destination = Destination(Outcome.KEPT, address)
    for depth, owner in _walk_modules(module, address):
        block = owner.find_block(*address[depth].block_key)
        if block is None:
            return Destination(_classify_undeclared(module, address), address)
        outcome = _check_instance_key(module, address[: depth + 1], block)
        if outcome is Outcome.KEY_MISMATCH:
            return Destination(outcome, address, owner, block)
        is_last_step = depth == len(address) - 1
        if outcome is not Outcome.KEPT or (is_last_step and destination.outcome is Outcome.KEPT):
            destination = Destination(outcome, address, owner, block)
    return destination


def _check_instance_key(module: Module, address: Address, block: Block) -> Outcome:
    key, declared_keys = address[-1].instance_key, list_instance_keys(block)
    if any(_may_equal(key, declared_key) for declared_key in declared_keys):
        return Outcome.KEPT
    repetition = get_repetition(block)
    is_implied = (key is None and repetition == "count" and bool(declared_keys)) or (
        _may_equal(key, 0) and repetition == "single"
    )
    if not is_implied:
        return Outcome.KEY_MISMATCH
    if block.kind == "module":
        return Outcome.MODULE_INDEX_MISMATCH
    # Terraform moves between `x` and `x[0]` by itself only if no `moved` block mentions the resource.
    is_mentioned = any(
        len(end) == len(address) - depth and _has_block_prefix(address[depth:], end)
        for depth, owner in _walk_modules(module, address)
        for move in _list_moves(owner)
        for end in move
    )
    return Outcome.KEY_MISMATCH if is_mentioned else Outcome.KEPT


def _classify_undeclared(module: Module, address: Address) -> Outcome:
    for depth, owner in _walk_modules(module, address):
        for block in owner.list_blocks("removed"):
            source = _read_address(block, "from")
            if source and _has_block_prefix(address[depth:], source):
                is_forgotten = block.body.get_boolean("lifecycle", "destroy") is False
                return Outcome.FORGOTTEN if is_forgotten else Outcome.REMOVED
    return Outcome.UNDECLARED


def _walk_modules(module: Module, address: Address) -> Iterator[tuple[int, Module]]:
    """Yield the index of each step of `address` and the module that would declare it, while that is local."""
    for depth, step in enumerate(address):
        yield depth, module
        call = module.find_block(*step.block_key) if depth < len(address) - 1 else None
        child = module.find_child(call) if call else None
        if child is None:
            return
        module = child


def _list_moves(module: Module) -> list[Move]:
    blocks = module.list_blocks("moved")
    moves = [Move(_read_address(block, "from"), _read_address(block, "to")) for block in blocks]
    return [move for move in moves if move.source and move.target]


def _read_address(block: Block, attribute: str) -> Address:
    value = block.body.get_value(attribute)
    return parse_address(value.text) if value else ()


def _has_block_prefix(address: Address, prefix: Address) -> bool:
    return [step.block_key for step in address[: len(prefix)]] == [step.block_key for step in prefix]


def _may_equal(first: InstanceKey, second: InstanceKey) -> bool:
    if isinstance(first, UnknownKey) or isinstance(second, UnknownKey):
        return classify_key(first) == classify_key(second)
    return first == second
