"""Resolves a traversal in an expression to the address of a block."""

import re
from typing import NamedTuple

from foreshock.languages.terraform.text import decode_text


class Reference(NamedTuple):
    """A traversal such as `var.region`, with the kind and address of its target."""

    root: bytes
    """The first identifier. Callers drop the reference if a loop or `dynamic` block declares it."""
    kind: str
    address: str
    """Empty if the target is not a block, as in `each.value`."""
    is_counted: bool = True
    """Whether the metrics count it as a dependency; false inside a heredoc."""


_TRAVERSAL = re.compile(rb"([\w-]+)\.([\w-]+)(?:\.([\w-]+))?")
_ONE_LABEL_KINDS = {
    b"var": "variable",
    b"local": "local",
    b"module": "module",
    b"dependency": "dependency",
    b"include": "include",
}
_TWO_LABEL_KINDS = {b"data": "data", b"ephemeral": "ephemeral"}


def parse_reference(source: bytes, start: int) -> Reference | None:
    """Parse the traversal at the offset `start` in `source`. Return None if it is not a reference."""
    traversal = _TRAVERSAL.match(source, start)
    if not traversal:
        return None
    root, first, second = traversal.groups()
    if kind := _ONE_LABEL_KINDS.get(root):
        return Reference(root, kind, f"{kind}.{decode_text(first)}")
    if kind := _TWO_LABEL_KINDS.get(root):
        return Reference(root, kind, f"{kind}.{decode_text(first)}.{decode_text(second)}" if second else "")
    if root == b"each":
        return Reference(root, "each", "")
    if b"_" in root:  # A resource type has the form PROVIDER_NAME.
        return Reference(root, "resource", f"resource.{decode_text(root)}.{decode_text(first)}")
    return None
