"""Parses an attribute into its counts, references and normalized value."""

from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from foreshock.languages.terraform.attribute_visitor import DESCRIPTION, AttributeVisitor
from foreshock.languages.terraform.metrics import AttributeCounts, ExpressionItems, compute_entropy
from foreshock.languages.terraform.parse_cache import cache_by_source
from foreshock.languages.terraform.parser import get_node_text
from foreshock.languages.terraform.references import Reference
from foreshock.languages.terraform.text import ByteRange, decode_text, strip_lines


class ParsedAttribute(NamedTuple):
    """The parse result for an attribute of `source_size` bytes. Ranges are relative to its start."""

    name: str
    normalized_value: bytes
    is_description: bool
    counts: AttributeCounts[float]
    items: ExpressionItems
    references: list[Reference]
    comments: list[ByteRange]
    descriptions: list[ByteRange]
    """The `description` entries of the objects in the value."""
    source_size: int
    is_reusable: bool
    """Whether the grammar is known to accept the attribute without a workaround."""


@cache_by_source(lambda node, source, _: source[node.start_byte : node.end_byte])
def parse_attribute(node: Node, source: bytes, is_reusable: bool) -> ParsedAttribute:
    """Parse the attribute `node`, whose offsets refer to `source`, and record `is_reusable`."""
    text = get_node_text(node, source)
    visitor = AttributeVisitor(source, node.start_byte)
    visitor.visit_nodes(node.children)
    return ParsedAttribute(
        name=decode_text(visitor.tokens[0].strip(b'"')),
        normalized_value=b" ".join(_strip_outer_parentheses(visitor.tokens[2:])),
        is_description=bool(DESCRIPTION.match(text)),
        counts=_compute_counts(visitor, text),
        items=visitor.items,
        references=visitor.list_free_references(),
        comments=visitor.comments,
        descriptions=visitor.descriptions,
        source_size=len(text),
        is_reusable=is_reusable,
    )


def _compute_counts(visitor: AttributeVisitor, text: bytes) -> AttributeCounts[float]:
    nodes, items = visitor.node_counts, visitor.items
    condition_count = nodes["conditional"] + nodes["for_cond"] + nodes["template_if"]
    loop_count = nodes["for_intro"] + nodes["template_for_start"]
    access_count = nodes["get_attr"] + nodes["legacy_index"] + nodes[".*"]
    constant_count = nodes["numeric_lit"] + nodes["true"] + nodes["false"] + nodes["null_lit"]
    return AttributeCounts(
        comparisons=nodes["=="] + nodes["!="] + nodes["<"] + nodes[">"] + nodes["<="] + nodes[">="],
        logical_operators=nodes["&&"] + nodes["||"] + nodes["!"],
        arithmetic_operators=nodes["+"] + nodes["-"] + nodes["*"] + nodes["/"] + nodes["%"],
        conditions=condition_count,
        loops=loop_count,
        complexity=1 + condition_count + loop_count,
        calls=len(items.function_names),
        index_accesses=nodes["new_index"],
        splats=nodes[".*"] + nodes["[*]"],
        references=access_count,
        names=nodes["variable_expr"] + len(visitor.loop_variables),
        tuples=len(items.tuple_element_counts),
        objects=len(items.object_entry_counts),
        templates=nodes["quoted_template"],
        heredocs=len(items.heredoc_line_counts),
        literals=len(items.strings) + constant_count,
        tokens=len(visitor.tokens) + visitor.omitted_token_count + access_count + 2 * nodes["[*]"],
        entropy=compute_entropy(decode_text(b"".join(strip_lines(text, visitor.comments)))),
    )


def _strip_outer_parentheses(tokens: list[bytes]) -> list[bytes]:
    """Remove parentheses that enclose all `tokens`. `terraform fmt` adds them to a multiline value."""
    while tokens[:1] == [b"("] and all(
        accumulate((token == b"(") - (token == b")") for token in tokens[:-1])
    ):
        tokens = tokens[1:-1]
    return tokens
