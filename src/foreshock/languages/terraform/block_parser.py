"""Parses a top-level block or attribute by combining its attributes and nested blocks."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from foreshock.languages.terraform.attribute_parser import ParsedAttribute, parse_attribute
from foreshock.languages.terraform.attribute_reuse import KnownAttributes
from foreshock.languages.terraform.blocks import VALUE_KIND, BlockContent
from foreshock.languages.terraform.metrics import AttributeCounts, BlockMetrics, ExpressionItems
from foreshock.languages.terraform.parse_cache import cache_by_source
from foreshock.languages.terraform.parser import check_nesting, get_node_text
from foreshock.languages.terraform.text import ByteRange, decode_text, strip_lines

META_ATTRIBUTES = frozenset({"count", "for_each", "depends_on", "provider"})
META_BLOCKS = frozenset({"lifecycle", "provisioner", "connection"})

# How `terraform fmt` rewrites the legacy syntax of a variable's type.
_MODERN_TYPES = {
    b'"string"': b"string",
    b'"list"': b"list ( string )",
    b'"map"': b"map ( string )",
    b"list": b"list ( any )",
    b"map": b"map ( any )",
    b"set": b"set ( any )",
}


class ParsedBlock(NamedTuple):
    """A block's content, its address, and its lines without whitespace, comments and descriptions."""

    content: BlockContent
    address: str
    stripped_lines: list[bytes]

    @property
    def source_size(self) -> int:
        """The length of the block's text in bytes."""
        return len(self.content.text)


@cache_by_source(lambda node, source, _: get_node_text(node, source))
def parse_block(node: Node, source: bytes, known_attributes: KnownAttributes | None) -> ParsedBlock:
    """Parse the top-level block or attribute `node`, whose offsets refer to `source`.

    `known_attributes` comes with `node` from `parse_reusing_attributes`.
    """
    return _BlockVisitor(source, node.start_byte, known_attributes).visit_top_level(node)


class _BlockVisitor:
    """Collects the attributes and nested blocks of the block at `base_offset` in `source`."""

    def __init__(self, source: bytes, base_offset: int, known_attributes: KnownAttributes | None) -> None:
        self.known_attributes = known_attributes or {}
        self.is_reusable = known_attributes is not None
        self.source = source
        self.base_offset = base_offset
        self.attributes: list[ParsedAttribute] = []
        self.direct_attributes: dict[str, ParsedAttribute] = {}
        self.dotted_names: set[str] = set()
        self.nested_kinds: list[str] = []
        self.nested_line_counts: list[int] = []
        self.iterator_names: set[bytes] = set()
        self.header_token_count = 0
        self.comments: list[ByteRange] = []
        self.descriptions: list[ByteRange] = []

    def visit_top_level(self, node: Node) -> ParsedBlock:
        text = get_node_text(node, self.source)
        if node.type == "attribute":
            attribute = self.visit_attribute(node, "")
            header, normalized_content = [VALUE_KIND, attribute.name], attribute.normalized_value
        else:
            header, body_nodes = self.split_block(node)
            normalized_content = self.visit_body(body_nodes, "", 0, is_variable=header[0] == "variable")
        references = [
            reference
            for attribute in self.attributes
            for reference in attribute.references
            if reference.root not in self.iterator_names
        ]
        dependency_kinds = [reference.kind for reference in references if reference.is_counted]
        code_lines = strip_lines(text, self.comments)
        content = BlockContent(
            kind=header[0],
            labels=tuple(header[1:]),
            text=text,
            normalized_content=normalized_content,
            attributes=frozenset(self.dotted_names),
            references=frozenset([reference.address for reference in references if reference.address]),
            metrics=self.compute_metrics(text, code_lines, dependency_kinds),
        )
        if self.descriptions:
            code_lines = strip_lines(text, self.comments + self.descriptions)
        return ParsedBlock(content, ".".join(header), code_lines)

    def split_block(self, block: Node) -> tuple[list[str], list[Node]]:
        """Return the keyword and labels of `block`, and the nodes between its braces."""
        header, body_nodes = [], []
        for child in block.children:
            node_type = child.type
            if node_type == "body":
                body_nodes += child.children
            elif node_type == "comment":
                body_nodes.append(child)
            elif node_type in ("identifier", "string_lit"):
                header.append(decode_text(get_node_text(child, self.source).strip(b'"')))
        self.header_token_count += len(header) + 2
        return header, body_nodes

    def visit_body(self, nodes: list[Node], prefix: str, depth: int, is_variable: bool = False) -> bytes:
        """Visit `nodes` and return their normalized content: sorted attributes, then blocks in order."""
        check_nesting(depth)
        assignments, blocks = [], []
        for node in nodes:
            node_type = node.type
            if node_type == "comment":
                self.comments.append(self.get_relative_range(node))
            elif node_type == "block":
                blocks.append(self.visit_nested_block(node, prefix, depth + 1))
            elif (attribute := self.visit_attribute(node, prefix)).is_description:
                self.descriptions.append(self.get_relative_range(node))
            else:
                value = attribute.normalized_value
                if is_variable and attribute.name == "type":
                    value = _MODERN_TYPES.get(value, value)
                assignments.append(b"%s = %s" % (attribute.name.encode(), value))
        return b"\n".join(sorted(assignments) + blocks)

    def visit_nested_block(self, block: Node, prefix: str, depth: int) -> bytes:
        header, body_nodes = self.split_block(block)
        self.nested_kinds.append(header[0])
        self.nested_line_counts.append(self.source.count(b"\n", block.start_byte, block.end_byte) + 1)
        name = header[0]
        if name == "dynamic":  # Its label is the type of the blocks that it generates.
            name = header[-1]
            self.iterator_names.add(name.encode())
        if name != "content" or not prefix:
            self.dotted_names.add(prefix + name)
            prefix = f"{prefix}{name}."
        return b"%s {\n%s\n}" % (" ".join(header).encode(), self.visit_body(body_nodes, prefix, depth))

    def visit_attribute(self, node: Node, prefix: str) -> ParsedAttribute:
        attribute = self.known_attributes.get(node.start_byte) or parse_attribute(
            node, self.source, self.is_reusable
        )
        self.attributes.append(attribute)
        self.dotted_names.add(prefix + attribute.name)
        if not prefix:
            self.direct_attributes[attribute.name] = attribute
        elif attribute.name == "iterator":
            self.iterator_names.add(attribute.normalized_value)
        if attribute.comments or attribute.descriptions:
            offset = node.start_byte - self.base_offset
            self.comments += [(start + offset, end + offset) for start, end in attribute.comments]
            self.descriptions += [(start + offset, end + offset) for start, end in attribute.descriptions]
        return attribute

    def get_relative_range(self, node: Node) -> ByteRange:
        return node.start_byte - self.base_offset, node.end_byte - self.base_offset

    def compute_metrics(
        self, text: bytes, code_lines: list[bytes], dependency_kinds: list[str]
    ) -> BlockMetrics:
        """Compute the metrics of the block `text`. `code_lines` has no comments or whitespace."""
        count_columns = list(zip(*[attribute.counts for attribute in self.attributes], strict=True))
        per_attribute: AttributeCounts[Sequence[float]] = AttributeCounts._make(
            count_columns or [()] * len(AttributeCounts._fields)
        )
        item_columns = list(zip(*[attribute.items for attribute in self.attributes], strict=True))
        items = ExpressionItems._make(
            [
                list(chain.from_iterable(filter(None, column)))
                for column in item_columns or [()] * len(ExpressionItems._fields)
            ]
        )
        items.dependency_kinds.extend(dependency_kinds)
        depends_on = self.direct_attributes.get("depends_on")
        type_constraint = self.direct_attributes.get("type")
        providers = self.direct_attributes.get("provider") or self.direct_attributes.get("providers")
        full_lines = strip_lines(text, ()) if self.comments else code_lines
        return BlockMetrics(
            per_attribute=per_attribute,
            items=items,
            nested_block_line_counts=self.nested_line_counts,
            dynamic_block_count=self.nested_kinds.count("dynamic"),
            meta_argument_count=len(META_ATTRIBUTES.intersection(self.direct_attributes))
            + sum(kind in META_BLOCKS for kind in self.nested_kinds),
            explicit_dependency_count=sum(depends_on.items.tuple_element_counts[:1]) if depends_on else 0,
            provider_reference_count=int(providers.counts.names) if providers else 0,
            type_constructors=type_constraint.items.function_names if type_constraint else [],
            has_description=any(attribute.name == "description" for attribute in self.attributes),
            descriptions=[
                attribute.normalized_value for attribute in self.attributes if attribute.is_description
            ],
            token_count=self.header_token_count + int(sum(per_attribute.tokens)),
            line_count=len(code_lines),
            code_line_count=len(code_lines) - code_lines.count(b""),
            blank_or_comment_line_count=sum(
                [not code or code != line for code, line in zip(code_lines, full_lines, strict=True)]
            ),
            stripped_text=decode_text(b"".join(code_lines)),
        )
