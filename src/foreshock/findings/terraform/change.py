"""What every Terraform rule receives: the changed modules, and analyses that the rules share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import dirname

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.callers import Caller, CallerIndex
from foreshock.findings.terraform.module_change import BlockChange, ModuleChange
from foreshock.findings.terraform.modules import FileCache, Module, ModuleTree
from foreshock.findings.terraform.source_tree import MODULE_SUFFIXES, SourceTree
from foreshock.languages.terraform.blocks import TerraformParseError

PathPair = tuple[str | None, str | None]
"""The old and the new path of a changed file; None on the side where it does not exist."""


class TerraformChange:
    def __init__(
        self,
        changed_paths: Sequence[PathPair],
        before: SourceTree,
        after: SourceTree,
        is_example: Callable[[str], bool],
    ) -> None:
        cache = FileCache()
        self.changed_paths = changed_paths
        self.before = ModuleTree(before, cache, (path for path, _ in changed_paths if path))
        self.after = ModuleTree(after, cache, (path for _, path in changed_paths if path))
        self.callers_before = CallerIndex(self.before)
        self.callers_after = CallerIndex(self.after)
        self.is_example = is_example

    @cached_property
    def _renamed_directories(self) -> dict[str, str]:
        """A directory is renamed if it vanishes and most of its content goes to one new directory."""
        moved_byte_counts: Counter[tuple[str, str]] = Counter()
        for old_path, new_path in self.changed_paths:
            if old_path and new_path and old_path in self.before.blob_ids:
                old, new = dirname(old_path), dirname(new_path)
                if not self.after.get_module(old).paths and not self.before.get_module(new).paths:
                    moved_byte_counts[old, new] += self._count_bytes([old_path])
        renamed_directories: dict[str, str] = {}
        for (old, new), byte_count in moved_byte_counts.most_common():
            is_majority = 2 * byte_count > self._count_bytes(self.before.get_module(old).paths)
            if is_majority and old not in renamed_directories and new not in renamed_directories.values():
                renamed_directories[old] = new
        return renamed_directories

    def _count_bytes(self, paths: Iterable[str]) -> int:
        return sum(map(len, self.before.read_texts(paths).values()))

    def get_module_after(self, module_before: Module) -> Module:
        directory = module_before.directory
        return self.after.get_module(self._renamed_directories.get(directory, directory))

    @cached_property
    def modules(self) -> list[ModuleChange]:
        paths = [path for pair in self.changed_paths for path in pair if path]
        directories = {dirname(path) for path in paths if path.endswith(MODULE_SUFFIXES)}
        directories -= set(self._renamed_directories.values())
        modules = map(self.before.get_module, sorted(directories))
        return [ModuleChange(module, self.get_module_after(module)) for module in modules]

    @cached_property
    def modified_inputs(self) -> list[BlockChange]:
        """The modified values of variable files, and the modified blocks of Terragrunt units."""
        pairs = []
        for old_path, new_path in self.changed_paths:
            if not old_path or not new_path or new_path.endswith(MODULE_SUFFIXES):
                continue
            if old_path not in self.before.blob_ids or new_path not in self.after.blob_ids:
                continue
            old_module = self.before.get_module(dirname(old_path))
            new_module = self.after.get_module(dirname(new_path))
            with suppress(TerraformParseError):
                old_blocks = {block.outline_address: block for block in self.before.parse_file(old_path)}
                for new in self.after.parse_file(new_path):
                    old = old_blocks.get(new.outline_address)
                    if old and old.content != new.content:
                        pairs.append(BlockChange(old_module, old, new_module, new))
        return pairs

    def list_blocks(self, select: Callable[[ModuleChange], list[Block]]) -> list[tuple[ModuleChange, Block]]:
        """Return the blocks that `select` picks from each module that exists both before and after."""
        modules = (module for module in self.modules if module.is_existing_module)
        return [(module, block) for module in modules for block in select(module)]

    def list_modified(self, kind: str) -> list[BlockChange]:
        return [pair for module in self.modules for pair in module.list_modified(kind)]

    def prefer_production(self, callers: list[Caller]) -> list[Caller]:
        """Return the `callers` outside examples and tests, or all `callers` if there are none."""
        return [caller for caller in callers if not self.is_example(caller.block.path)] or callers


def map_readable[Item, Result](
    function: Callable[[Item], Result | None], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function`'s results other than None. Skips an item for which it needs an invalid file."""
    for item in items:
        try:
            result = function(item)
        except TerraformParseError:
            continue
        if result is not None:
            yield result
