"""Spares the parser the attributes that an edited block shares with its earlier versions.

The value of each such attribute is masked with one identifier of the same length, which keeps all offsets.
"""

import re

from tree_sitter import Node

from foreshock.languages.terraform.attribute_parser import ParsedAttribute, parse_attribute
from foreshock.languages.terraform.parser import list_top_level_nodes, parse_top_level_nodes, parse_tree

type KnownAttributes = dict[int, ParsedAttribute]
"""The masked attributes by start offset."""

# A guess by indentation. The syntax tree confirms it.
_ATTRIBUTE = re.compile(rb"\n( ++)([\w-]++ *+= *+(\S.*+(?:\n++\1[ \]})].*+)*+))")


def parse_reusing_attributes(source: bytes) -> tuple[list[Node] | None, KnownAttributes | None]:
    """Return what `parse_top_level_nodes` does for `source`, and the attributes whose nodes are masked.

    The attributes are None if `source` may have needed the parser's workarounds.
    """
    known_attributes: KnownAttributes = {}
    masked_source = bytearray(source)
    for match in _ATTRIBUTE.finditer(source):
        attribute = parse_attribute.find_result(match[2])
        if attribute and attribute.is_reusable:
            known_attributes[match.start(2)] = attribute
            masked_source[match.start(3) : match.end()] = b"x" * (match.end() - match.start(3))
    root = parse_tree(bytes(masked_source))
    if root and all(
        _is_attribute(root, start, start + attribute.source_size)
        for start, attribute in known_attributes.items()
    ):
        return list_top_level_nodes(root), known_attributes
    return parse_top_level_nodes(source), None


def _is_attribute(root: Node, start: int, end: int) -> bool:
    node = root.descendant_for_byte_range(start, end)
    return node is not None and node.type == "attribute" and node.byte_range == (start, end)
