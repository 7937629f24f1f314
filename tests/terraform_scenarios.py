"""Generates a root module with local child modules, and refactors it at random.

Every resource keeps its number of instances, which is above zero.
"""

from dataclasses import dataclass, field
from itertools import count

from terraform_trees import make_block, make_moved_block, make_removed_block


@dataclass(eq=False)
class Item:
    """A `terraform_data` resource, or a call if `child` is set."""

    name: str
    keys: list
    """`[None]`, the indexes of `count` or the keys of `for_each`."""
    file: str
    child: GeneratedModule | None = None
    has_literal_keys: bool = True
    payload: str = ""

    @property
    def address(self):
        return f"{'module' if self.child else 'terraform_data'}.{self.name}"

    def list_instances(self):
        suffixes = ["" if key is None else f"[{key!r}]".replace("'", '"') for key in self.keys]
        return [self.address + suffix for suffix in suffixes]


@dataclass(eq=False)
class GeneratedModule:
    directory: str
    items: list = field(default_factory=list)
    statements: list = field(default_factory=list)

    def render_files(self):
        files = {f"{self.directory}versions.tf": "terraform {}\n"}
        blocks = [(item.file, self._render_item(item)) for item in self.items]
        for name, text in blocks + [("refactoring.tf", statement) for statement in self.statements]:
            files[self.directory + name] = files.get(self.directory + name, "") + text
        for item in self.items:
            files |= item.child.render_files() if item.child else {}
        return files

    def _render_item(self, item):
        lines = []
        if isinstance(item.keys[0], int):
            lines.append(f"count = {len(item.keys)}" + " + 0" * (not item.has_literal_keys))
        elif item.keys[0]:
            keys = repr(item.keys).replace("'", '"')
            lines.append(f"for_each = toset({keys if item.has_literal_keys else f'sort({keys})'})")
        if item.child:
            source = item.child.directory.removeprefix(self.directory)
            return make_block(f"module {item.name}", f'source = "./{source}"', *lines)
        return make_block(f"resource terraform_data {item.name}", f'input = "{item.payload}"', *lines)


class Scenario:
    """`before` and `after` map paths to texts; `edits` names what was done."""

    def __init__(self, random):
        self._random = random
        self._names = (f"n{number}" for number in count())
        self._locations = []
        root = self._generate_module("", depth=0)
        self.before = root.render_files()
        self.edits = []
        edit_count = min(random.choice([1, 1, 1, 2]), len(self._locations))
        for module, item, parent in random.sample(self._locations, edit_count):
            edits = [self._rename, self._rename, self._change_keys, self._change_keys, self._delete]
            edits += [self._change_file] if item.child else [self._move_to_module] * 3
            edit = random.choice(edits)
            self.edits.append(edit.__name__)
            edit(module, item, parent)
        self.after = root.render_files()

    def _generate_module(self, directory, depth, parent=None):
        module = GeneratedModule(directory)
        for is_call in [False] * self._random.randint(1, 2) + [True] * self._random.randint(0, 2 - depth):
            name = next(self._names)
            keys = self._generate_keys(self._random.choice([1, 1, 1, 2]))
            item = Item(name, keys, self._random.choice(["main.tf", "extra.tf"]), payload=name)
            item.has_literal_keys = self._random.random() < 0.7
            if is_call:
                item.child = self._generate_module(f"{directory}{name}/", depth + 1, (module, item))
            module.items.append(item)
            self._locations.append((module, item, parent))
        return module

    def _generate_keys(self, instance_count):
        choices = [list(range(instance_count)), ["a", "b"][:instance_count]]
        return self._random.choice(choices + [[None]] * 2 * (instance_count == 1))

    def _add_moves(self, module, sources, targets, probability=0.6):
        if self._random.random() < probability:
            pairs = zip(sources, targets, strict=True)
            module.statements += [make_moved_block(*pair) for pair in pairs if pair[0] != pair[1]]

    def _rename(self, module, item, _):
        old_address, old_instances = item.address, item.list_instances()
        item.name = next(self._names)
        unused_address = f"{item.address}_old"
        match self._random.choice(["block", "block", "instances", "chain", "keys", "keys"]):
            case "block":
                self._add_moves(module, [old_address], [item.address])
            case "instances":
                self._add_moves(module, old_instances, item.list_instances())
            case "chain":
                self._add_moves(module, [old_address], [unused_address], 0.8)
                self._add_moves(module, [unused_address], [item.address], 0.8)
            case "keys":
                item.keys = self._generate_keys(len(item.keys))
                if self._random.random() < 0.5:
                    self._add_moves(module, old_instances, item.list_instances())
                else:
                    self._add_moves(module, [old_address], [item.address])

    def _change_keys(self, module, item, _):
        old_instances = item.list_instances()
        if item.has_literal_keys and item.keys[0] == "a" and self._random.random() < 0.4:
            item.keys = ["c", *item.keys[1:]]
        else:
            item.keys = self._generate_keys(len(item.keys))
        self._add_moves(module, old_instances, item.list_instances(), 0.4)

    def _change_file(self, _module, item, _parent):
        item.file = "other.tf"

    def _delete(self, module, item, _):
        module.items.remove(item)
        if self._random.random() < 0.7:
            module.statements.append(make_removed_block(item.address, destroy=self._random.random() < 0.3))

    def _move_to_module(self, module, item, parent):
        """Move `item` into a child or up to the parent, if that call has one instance."""
        calls = [call for call in module.items if call.child and len(call.keys) == 1]
        if calls and self._random.random() < 0.6:
            call = self._random.choice(calls)
            destination, owner = call.child, module
            source, target = item.address, f"{call.list_instances()[0]}.{item.address}"
        elif parent and len(parent[1].keys) == 1:
            destination = owner = parent[0]
            source, target = f"{parent[1].list_instances()[0]}.{item.address}", item.address
        else:
            return self._change_file(module, item, parent)
        module.items.remove(item)
        destination.items.append(item)
        return self._add_moves(owner, [source], [target])
