"""Finds the blocks of a plan's resources. A plan does not say in which directory it was made."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from posixpath import dirname

from foreshock.findings.terraform.addresses import Address, parse_address
from foreshock.findings.terraform.blocks import Location
from foreshock.findings.terraform.change import TerraformChange
from foreshock.findings.terraform.modules import Module, ModuleTree
from foreshock.findings.terraform.plan_reader import Plan, ResourceChange
from foreshock.languages.terraform.blocks import TerraformParseError

_HEADER = re.compile(rb'^[ \t]*(resource|module)[ \t"]+([\w-]+)(?:[ \t"]+([\w-]+))?', re.MULTILINE)


class PlanLocator:
    def __init__(self, change: TerraformChange, plan: Plan) -> None:
        self._change = change
        self._plan = plan
        self._root_directory = self._infer_root_directory()

    def locate(self, resource: ResourceChange) -> Location:
        """Return the block of `resource`, the call of its remote module, or else the plan file."""
        paths: list[list[Location]] = [[Location(self._plan.path.name, 1, None)]]
        if self._root_directory is not None:
            root = self._change.after.get_module(self._root_directory)
            # After a move to an undeclared address, only the previous address has a block.
            for address in filter(None, [resource.address, resource.previous_address]):
                paths.append(paths[0].copy())
                with suppress(TerraformParseError):
                    paths[-1].extend(self._locate_steps(root, parse_address(address)))
        return max(paths, key=len)[-1]

    def _locate_steps(self, root: Module, address: Address) -> Iterator[Location]:
        """Yield the location of each step of `address`, as far as the repository declares it."""
        module: Module | None = root
        for key, _ in address:
            if module is None:
                return
            block = module.find_block(*key)
            if block is None:
                for change in self._change.modules:
                    if change.after is module:
                        yield from (change.locate_deletion(old) for old in change.deleted if old.key == key)
                return
            yield block.locate()
            module = module.find_child(block) if block.kind == "module" else None

    def _infer_root_directory(self) -> str | None:
        """Return the directory whose blocks best match the plan's top-level addresses.

        Ties go to a directory that the plan's path names, then to one that is changed, then to production.
        """
        addresses = (parse_address(resource.address) for resource in self._plan.resource_changes)
        planned_keys = {address[0].block_key for address in addresses if address}
        declared_keys: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for tree in (self._change.before, self._change.after):
            _collect_block_keys(tree, declared_keys)
        changed_directories = {dirname(path) for pair in self._change.changed_paths for path in pair if path}
        plan_words = set(re.split(r"[\W_]+", str(self._plan.path)))
        plan_directory = self._plan.path.absolute().parent.as_posix()

        def rank_directory(directory: str) -> tuple[int, ...]:
            return (
                len(planned_keys & declared_keys[directory]),
                plan_directory.endswith(f"/{directory}"),
                len(plan_words.intersection(re.split(r"[\W_]+", directory)) - {""}),
                -len(declared_keys[directory] - planned_keys),
                directory in changed_directories,
                not self._change.is_example(f"{directory}/"),
            )

        directories = [
            directory for directory in sorted(declared_keys) if planned_keys & declared_keys[directory]
        ]
        return max(directories, key=rank_directory, default=None)


def _collect_block_keys(tree: ModuleTree, keys: dict[str, set[tuple[str, ...]]]) -> None:
    for path, text in tree.read_texts(tree.blob_ids).items():
        if path.endswith(".json"):
            with suppress(TerraformParseError):
                blocks = tree.parse_file(path)
                keys[dirname(path)].update(b.key for b in blocks if b.kind in ("resource", "module"))
        else:
            headers = _HEADER.findall(text)
            keys[dirname(path)].update(tuple(word.decode() for word in words if word) for words in headers)
