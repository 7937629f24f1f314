"""Runs the tree-sitter HCL parser, and defines its input limits."""

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from foreshock.languages.terraform.blocks import TerraformParseError
from foreshock.languages.terraform.legacy_syntax import mask_legacy_syntax
from foreshock.languages.terraform.unsupported_syntax import mask_unparsable_values, mask_unsupported_tokens

MAX_BYTES = 2 << 20
MAX_SPACES = 1000
"""The limit on consecutive spaces. Parse time is quadratic in their count."""
MAX_NESTING = 100
"""The depth limit for nested blocks, and for brackets and templates within one value."""

_HCL = Language(tree_sitter_hcl.language())


def parse_top_level_nodes(source: bytes) -> list[Node] | None:
    """Return the top-level blocks and attributes of `source`, or None if it has a syntax error.

    A partial result would be unreliable, because error recovery merges and drops blocks.
    """
    root = parse_tree(source)
    for mask_source in (mask_unsupported_tokens, mask_legacy_syntax, _mask_unparsable_values):
        if root is None and (masked_source := mask_source(source)) != source:
            source, root = masked_source, parse_tree(masked_source)
    return None if root is None else list_top_level_nodes(root)


def list_top_level_nodes(root: Node) -> list[Node] | None:
    """Return the blocks and attributes below `root`, or None if it is not a body."""
    contents = [node for node in root.children if node.type != "comment"]
    if any(node.type != "body" for node in contents):  # The grammar also accepts a JSON-like object.
        return None
    return [node for body in contents for node in body.children if node.type != "comment"]


def _mask_unparsable_values(source: bytes) -> bytes:
    return mask_unparsable_values(source, lambda attribute: parse_tree(attribute) is not None)


def parse_tree(source: bytes) -> Node | None:
    """Return the root node of `source`, or None if the grammar rejects it."""
    view = memoryview(source)
    try:
        # Error recovery can take seconds on text that is not HCL, so cancel at the first error.
        tree = Parser(_HCL).parse(
            lambda offset, _: view[offset:], progress_callback=lambda _, has_error: has_error
        )
    except ValueError:
        return None
    return None if tree.root_node.has_error else tree.root_node


def get_node_text(node: Node, source: bytes) -> bytes:
    """Return the bytes of `source` that `node` covers."""
    return source[node.start_byte : node.end_byte]


def check_nesting(depth: int) -> None:
    """Raise `TerraformParseError` if `depth` exceeds `MAX_NESTING`."""
    if depth > MAX_NESTING:
        raise TerraformParseError(f"nested more than {MAX_NESTING} deep")
