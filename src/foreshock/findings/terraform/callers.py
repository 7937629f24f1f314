"""Finds the module calls and Terragrunt units that instantiate a local module."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.expressions import Expression
from foreshock.findings.terraform.modules import Module, ModuleTree, resolve_local_source
from foreshock.languages.terraform.blocks import TerraformParseError

_LOCAL_SOURCE = re.compile(rb'source"?\s*[=:]\s*"(?:\$\{get_terragrunt_dir\(\)\}/)?(\.[^"\n]*)"')


class Caller(NamedTuple):
    module: Module
    block: Block
    """A `module` block, or the `terraform` block of a Terragrunt unit."""
    arguments: Expression
    has_hidden_arguments: bool = False
    """True if a Terragrunt unit may also inherit or compute inputs."""

    @property
    def location(self) -> str:
        return f"{self.block.path}:{self.block.start_line}"


class CallerIndex:
    def __init__(self, tree: ModuleTree) -> None:
        self._tree = tree

    @cached_property
    def _paths_by_source(self) -> dict[str | None, set[str]]:
        paths = defaultdict(set)
        for path, text in self._tree.read_texts(self._tree.blob_ids).items():
            for source in _LOCAL_SOURCE.findall(text):
                directory = resolve_local_source(path.rpartition("/")[0], source.decode(errors="replace"))
                paths[directory].add(path)
        return paths

    def find_callers(self, module: Module) -> list[Caller]:
        """Return the callers of `module`, except those in invalid files."""
        callers = []
        for path in sorted(self._paths_by_source.get(module.directory, ())):
            try:
                callers += self._read_callers(path, module)
            except TerraformParseError:
                continue
        return callers

    def find_module_calls(self, module: Module) -> list[Caller]:
        return [caller for caller in self.find_callers(module) if caller.block.kind == "module"]

    def _read_callers(self, path: str, module: Module) -> list[Caller]:
        parent = self._tree.get_module(path.rpartition("/")[0])
        blocks = self._tree.parse_file(path)
        if path.endswith(".hcl"):
            return _read_terragrunt_unit(parent, blocks)
        if path not in parent.paths:
            return []
        calls = [parent.apply_overrides(block) for block in blocks if block.kind == "module"]
        return [Caller(parent, call, call.body) for call in calls if parent.find_child(call) is module]


def _read_terragrunt_unit(parent: Module, blocks: list[Block]) -> list[Caller]:
    inputs = Expression("object", 1)
    for block in blocks:
        if block.key == ("value", "inputs"):
            inputs = block.body.entries[0].value
    has_hidden_arguments = inputs.kind != "object" or any(
        block.kind == "include" or block.body.get_entry("extra_arguments") for block in blocks
    )
    return [
        Caller(parent, block, inputs, has_hidden_arguments) for block in blocks if block.kind == "terraform"
    ]
