"""Pairs the blocks that lose their objects with the added blocks that replace them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import basename
from typing import NamedTuple

from foreshock.findings.terraform.addresses import Address, Step, list_instance_keys
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.callers import CallerIndex
from foreshock.findings.terraform.change import TerraformChange, map_readable
from foreshock.findings.terraform.modules import Module
from foreshock.findings.terraform.moves import Outcome
from foreshock.findings.terraform.similarity import Fingerprint, compute_fingerprint
from foreshock.findings.terraform.state_changes import (
    MAX_MODULE_DEPTH,
    Declaration,
    Loss,
    StateChanges,
    list_resources,
)
from foreshock.findings.terraform.versions import split_source
from foreshock.languages.terraform.blocks import TerraformParseError

MIN_SIMILARITY = 0.75
MIN_SUPPORTED_SIMILARITY = 0.4
"""Suffices if the name is the same, or if a reference to the old address now has the new one."""
MAX_COMPARISONS = 100_000
"""For one resource type. Beyond it, only blocks with the same name or module are compared."""


class MovedBlock(NamedTuple):
    directory: str
    source: Address
    target: Address


class Rename(NamedTuple):
    old: Declaration
    new: Declaration
    moved_block: MovedBlock | None
    """The block that would keep the objects; None if no module contains both addresses."""


class RenameDetector:
    """Partitions the destroyed blocks in `state_changes` into probable `renames` and other `removals`."""

    def __init__(self, change: TerraformChange, state_changes: StateChanges) -> None:
        self._change = change
        self._moved_blocks = {pair.new for pair in state_changes.moved}
        self._moved_blocks |= {
            loss.destination.block for loss in state_changes.losses if loss.destination.block
        }
        self.renames: list[Rename] = []
        key_outcomes = (Outcome.KEY_MISMATCH, Outcome.MODULE_INDEX_MISMATCH)
        losses = [loss for loss in state_changes.losses if loss.destination.outcome not in key_outcomes]
        undeclared = [loss for loss in losses if loss.destination.outcome is Outcome.UNDECLARED]
        self._match_renames(
            [Declaration(loss.change, (Step(loss.block.key),), loss.block) for loss in undeclared]
        )
        # A call that was not renamed as a whole may have had its resources inlined or moved.
        self._match_renames(
            [resource for loss in self._drop_renamed(undeclared) for resource in loss.resources]
        )
        self.removals = self._drop_renamed(losses)

    def _drop_renamed(self, losses: list[Loss]) -> list[Loss]:
        renamed = {(rename.old.call, rename.old.block) for rename in self.renames}
        remaining_losses = []
        for loss in losses:
            resources = tuple(item for item in loss.resources if (item.call, item.block) not in renamed)
            if (None, loss.block) not in renamed and (resources or not loss.resources):
                remaining_losses.append(loss._replace(resources=resources))
        return remaining_losses

    def _match_renames(self, lost: list[Declaration]) -> None:
        old_groups = self._group_by_type(lost, is_old=True)
        new_groups = self._group_by_type(self._added, is_old=False) if old_groups else {}
        candidates = [
            (similarity, old.block.name == new.block.name, old, new)
            for type_key, old_group in old_groups.items()
            for old, new, similarity in _compare_groups(old_group, new_groups.get(type_key, []))
        ]
        candidates.sort(key=lambda pair: (-pair[0], not pair[1], pair[2].change is not pair[3].change))
        paired = {(item.call, item.block) for rename in self.renames for item in rename[:2]}
        for similarity, _, old, new in candidates:
            if (old.call, old.block) not in paired and (new.call, new.block) not in paired:
                with suppress(TerraformParseError):
                    if rename := self._confirm_rename(old, new, similarity):
                        self.renames.append(rename)
                        paired |= {(old.call, old.block), (new.call, new.block)}

    def _confirm_rename(self, old: Declaration, new: Declaration, similarity: float) -> Rename | None:
        has_same_name = old.block.name == new.block.name
        if old.call and new.call:
            # Any two calls of one module contain equal resources; the calls' arguments tell them apart.
            old_call, new_call = (
                compute_fingerprint(item.call, None, self._unstable_addresses)
                for item in (old, new)
                if item.call
            )
            if old_call.compare(new_call) < MIN_SIMILARITY:
                return None
        # Unrelated blocks with a single argument are often equal, so they must also share their file.
        is_same_file = basename(old.block.path) == basename(new.block.path)
        is_similar = similarity >= MIN_SIMILARITY and (is_same_file or len(new.block.body.entries) > 1)
        if not (is_similar or has_same_name or self._is_reference_updated(old, new)):
            return None
        moved_block = self._find_moved_block(old, new)
        # Between two states, only an equal block that leaves one module and joins the other is a move.
        is_direct = old.call is None and new.call is None
        if moved_block is None and not (is_direct and has_same_name and similarity >= MIN_SIMILARITY):
            return None
        return Rename(old, new, moved_block)

    @cached_property
    def _added(self) -> list[Declaration]:
        """The added blocks, and the resources that added calls of local modules bring."""
        declarations = [
            Declaration(module, (Step(block.key),), block)
            for module in self._change.modules
            for block in module.added
            if block.kind in ("resource", "module") and block not in self._moved_blocks
        ]
        nested = [item for items in map_readable(_list_called_resources, declarations) for item in items]
        nested_blocks = self._moved_blocks | {item.block for item in nested}
        declarations = [item for item in declarations if item.block not in nested_blocks]
        return declarations + [item for item in nested if item.block not in self._moved_blocks]

    @cached_property
    def _unstable_addresses(self) -> set[str]:
        return {block.address for module in self._change.modules for block in module.added + module.deleted}

    def _group_by_type(
        self, declarations: list[Declaration], is_old: bool
    ) -> dict[str, list[tuple[Declaration, Fingerprint]]]:
        groups = defaultdict(list)
        for item in {(item.call, item.block): item for item in reversed(declarations)}.values():
            with suppress(TerraformParseError):
                fingerprint = compute_fingerprint(item.block, item.call, self._unstable_addresses)
                groups[self._get_type_key(item.block, is_old)].append((item, fingerprint))
        return {type_key: group[::-1] for type_key, group in groups.items()}

    def _get_type_key(self, block: Block, is_old: bool) -> str:
        """Return a resource's type, or a call's source without its version."""
        if block.kind == "resource":
            return block.labels[0] if block.labels else ""
        tree = self._change.before if is_old else self._change.after
        child = tree.get_module(block.path.rpartition("/")[0]).find_child(block)
        if child is None:
            return split_source(block.body.get_string("source") or "")[0]
        return "./" + (self._change.get_module_after(child) if is_old else child).directory

    def _is_reference_updated(self, old: Declaration, new: Declaration) -> bool:
        old_address, new_address = (f"{item.block.address}.".encode() for item in (old, new))
        return old.change is new.change and any(
            old_address in pair.old.content.replace(b" ", b"")
            and new_address in pair.new.content.replace(b" ", b"")
            for pair in old.change.modified
        )

    def _find_moved_block(self, old: Declaration, new: Declaration) -> MovedBlock | None:
        """Return the `moved` block for the nearest module that contains both addresses."""
        if old.change is new.change:
            return MovedBlock(new.change.after.directory, old.address, new.address)
        new_prefixes = dict(_list_ancestors(self._change.callers_after, new.change.after))
        for ancestor, prefix in _list_ancestors(self._change.callers_before, old.change.before):
            module = self._change.get_module_after(ancestor)
            if module in new_prefixes:
                return MovedBlock(module.directory, prefix + old.address, new_prefixes[module] + new.address)
        return None


def _list_called_resources(call: Declaration) -> list[Declaration]:
    child = call.change.after.find_child(call.block) if call.block.kind == "module" else None
    if child is None:
        return []
    keys = list_instance_keys(call.block)[:1]
    prefixes = [(Step(call.block.key, key),) for key in keys]
    return [item for prefix in prefixes for item in list_resources(call.change, child, prefix, call.block)]


def _compare_groups(
    old_group: list[tuple[Declaration, Fingerprint]], new_group: list[tuple[Declaration, Fingerprint]]
) -> Iterator[tuple[Declaration, Declaration, float]]:
    is_large = len(old_group) * len(new_group) > MAX_COMPARISONS
    for old, old_fingerprint in old_group:
        for new, new_fingerprint in new_group:
            if is_large and old.change is not new.change and old.block.labels != new.block.labels:
                continue
            if (similarity := old_fingerprint.compare(new_fingerprint)) >= MIN_SUPPORTED_SIMILARITY:
                yield old, new, similarity


def _list_ancestors(callers: CallerIndex, module: Module) -> list[tuple[Module, Address]]:
    """Return `module` and its transitive callers, nearest first, each with the address of `module` in it."""
    ancestors: list[tuple[Module, Address]] = [(module, ())]
    visited_modules = {module}
    for current, prefix in ancestors:
        for call in callers.find_module_calls(current) if len(prefix) < MAX_MODULE_DEPTH else ():
            if call.module not in visited_modules:
                visited_modules.add(call.module)
                key = next(iter(list_instance_keys(call.block)), None)
                ancestors.append((call.module, (Step(call.block.key, key), *prefix)))
    return ancestors
