"""The blocks that a change adds to, deletes from and modifies in one module."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from foreshock.findings.terraform.blocks import Block, Location, split_locals
from foreshock.findings.terraform.expressions import Entry
from foreshock.findings.terraform.modules import Module, is_override_file
from foreshock.languages.terraform.blocks import TerraformParseError

_LABEL_COUNTS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "local": 1}


class BlockChange(NamedTuple):
    """One block before and after. The modules differ in directory if the block or its directory moved."""

    old_module: Module
    old: Block
    new_module: Module
    new: Block

    def find_changed_line(self, attribute: str) -> int | None:
        """Return the line of the first innermost entry of `attribute` that the old block lacks."""

        def list_entries(block: Block) -> list[tuple[tuple[str, ...], Entry]]:
            return [(path, entry) for path, entry in block.body.walk_entries() if path[0] == attribute]

        old_values = {path: entry.value.serialize() for path, entry in list_entries(self.old)}
        changed_path: tuple[str, ...] = ()
        line = None
        for path, entry in list_entries(self.new):
            if path[: len(changed_path)] == changed_path and old_values.get(path) != entry.value.serialize():
                changed_path, line = path, entry.line
        return line


class ModuleChange:
    """Compares the files that differ between `before` and `after`, either of which may be empty."""

    def __init__(self, before: Module, after: Module) -> None:
        self.before = before
        self.after = after
        self.added: list[Block] = []
        self.deleted: list[Block] = []
        self.modified: list[BlockChange] = []
        self.old_blocks, is_before_valid = _parse_changed_files(before, after)
        self.new_blocks, is_after_valid = _parse_changed_files(after, before)
        old_blocks = _index_edited_blocks(self.old_blocks, self.new_blocks)
        new_blocks = _index_edited_blocks(self.new_blocks, self.old_blocks)
        for key in old_blocks | new_blocks:
            with suppress(TerraformParseError):
                old = _find_effective_block(before, key, old_blocks.get(key))
                new = _find_effective_block(after, key, new_blocks.get(key))
                # An invalid file may hold the block that seems to be missing from its side.
                if old and new and old.content != new.content:
                    self.modified.append(BlockChange(before, old, after, new))
                elif old and not new and is_after_valid:
                    self.deleted.append(old)
                elif new and not old and is_before_valid:
                    self.added.append(new)

    @property
    def is_existing_module(self) -> bool:
        """Whether the module exists both before and after."""
        return bool(self.before.paths and self.after.paths)

    def list_added(self, kind: str) -> list[Block]:
        return [block for block in self.added if block.kind == kind]

    def list_deleted(self, kind: str) -> list[Block]:
        return [block for block in self.deleted if block.kind == kind]

    def list_modified(self, kind: str) -> list[BlockChange]:
        return [pair for pair in self.modified if pair.new.kind == kind]

    @cached_property
    def _end_lines(self) -> dict[tuple[str, str], int]:
        return {(block.path, block.outline_address): block.end_line for block in self.new_blocks}

    def locate_deletion(self, block: Block) -> Location:
        """Return where `block` was: after the nearest preceding block that is still in its file."""
        path = posixpath.join(self.after.directory, posixpath.basename(block.path))
        text = self.after.tree.read_texts([path]).get(path) if path in self.after.paths else None
        if text is None:
            return block.locate()
        end_lines = [
            self._end_lines.get((path, other.outline_address), 0)
            for other in self.old_blocks
            if other.path == block.path and other.start_line < block.start_line
        ]
        line = max(end_lines, default=0) + 1 if end_lines else block.start_line
        line_count = text.removesuffix(b"\n").count(b"\n") + 1
        return Location(path, min(line, line_count), block.outline_address)


def _parse_changed_files(module: Module, other: Module) -> tuple[list[Block], bool]:
    """Return the blocks of the files of `module` that differ in `other`, and whether all are valid."""
    other_blob_ids = {path.rpartition("/")[2]: other.tree.blob_ids[path] for path in other.paths}
    blocks, is_valid = [], True
    for path in module.paths:
        if module.tree.blob_ids[path] != other_blob_ids.get(path.rpartition("/")[2]):
            try:
                blocks += module.tree.parse_file(path)
            except TerraformParseError:
                is_valid = False
    return blocks, is_valid


def _index_edited_blocks(blocks: list[Block], other_blocks: list[Block]) -> dict[tuple[str, ...], Block]:
    """Index by key the named `blocks` that have no identical block among `other_blocks`."""
    other_contents = {(block.key, block.content) for block in other_blocks}
    edited_blocks = (block for block in blocks if (block.key, block.content) not in other_contents)
    return {
        block.key: block
        for block in _split_all_locals(edited_blocks)
        if _LABEL_COUNTS.get(block.kind) == len(block.labels)
    }


def _split_all_locals(blocks: Iterable[Block]) -> Iterable[Block]:
    for block in blocks:
        with suppress(TerraformParseError):
            yield from split_locals(block)


def _find_effective_block(module: Module, key: tuple[str, ...], block: Block | None) -> Block | None:
    if block is None or is_override_file(block.path):
        return module.find_block(*key)
    return module.apply_overrides(block)
