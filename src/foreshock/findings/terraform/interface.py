"""What the rules on a module's variables and outputs share."""

import re
from collections.abc import Iterable, Sequence

from foreshock.findings.phrases import format_names
from foreshock.findings.records import Severity
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import TerraformChange
from foreshock.findings.terraform.module_change import ModuleChange
from foreshock.findings.terraform.modules import Module


def find_new_name(module: ModuleChange, deleted: Block) -> Block | None:
    """Return the added variable or output that is unambiguously `deleted` under a new name."""

    def is_equivalent(block: Block) -> bool:
        return block.content == deleted.content and (
            block.kind == "output" or block.body.get_string("description") == description
        )

    description = deleted.body.get_string("description")
    added = list(filter(is_equivalent, module.list_added(deleted.kind)))
    if len(added) != 1 or sum(map(is_equivalent, module.list_deleted(deleted.kind))) != 1:
        return None
    # Many unrelated variables are just `type = string`.
    has_shared_word = not set(deleted.name.split("_")).isdisjoint(added[0].name.split("_"))
    return added[0] if deleted.kind == "output" or description or has_shared_word else None


def describe_deletion(module: ModuleChange, deleted: Block) -> str:
    successor = find_new_name(module, deleted)
    action = f"is renamed to `{successor.name}`" if successor else "is deleted"
    return f"{deleted.kind.capitalize()} `{deleted.name}` {action}"


def find_references(module: Module, substring: str, pattern: str) -> list[str]:
    """Return `path:line` of each block of `module` with an expression that matches `pattern`.

    Only files that contain `substring`, with no further letter or digit after it, are parsed.
    """
    word_pattern = re.escape(substring.encode(errors="replace")) + rb"(?!\w)"
    return [
        f"{block.path}:{block.start_line}"
        for block in module.search_blocks(substring, word_pattern)
        if substring.encode(errors="replace") in block.content and block.body.has_reference(pattern)
    ]


def classify_breakage(change: TerraformChange, locations: Sequence[str]) -> Severity:
    """A broken example or test does not make a finding an error."""
    return "warning" if all(map(change.is_example, locations)) else "error"


def format_locations(change: TerraformChange, locations: Iterable[str]) -> str:
    return format_names(sorted(locations, key=change.is_example))
