"""Converts the tree-sitter nodes of one block to an `Expression`."""

import re
from decimal import Decimal
from itertools import takewhile
from json import JSONDecodeError, loads
from textwrap import dedent

from tree_sitter import Node

from foreshock.findings.terraform.expressions import Entry, Expression
from foreshock.languages.terraform.blocks import TerraformParseError
from foreshock.languages.terraform.parser import check_nesting, parse_top_level_nodes

_WRAPPERS = frozenset({"expression", "literal_value", "collection_value", "template_expr", "for_expr"})
_TEMPLATE_PARTS = frozenset({"template_interpolation", "template_directive"})
_TRAVERSAL_STEPS = frozenset({"get_attr", "index", "splat"})
# The children of these nodes do not cover their text.
_TOKENS = frozenset({"string_lit", "numeric_lit", "legacy_index"})
_IGNORED = frozenset({"comment", "(", ")"})
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d{1,3})?", re.ASCII)
_KEYWORDS = {"true": True, "false": False, "null": None}


def read_block_body(text: bytes, first_line: int) -> Expression:
    """Parse `text`, one top-level block or attribute. An attribute becomes an object with one entry."""
    source = text + b"\n"
    nodes = parse_top_level_nodes(source)
    if not nodes:
        raise TerraformParseError("syntax error")
    reader = _Reader(source, first_line)
    if nodes[0].type == "attribute":
        return Expression("object", first_line, entries=(reader.read_entry(nodes[0], 0),))
    return reader.read_body(nodes[0], 0)


class _Reader:
    def __init__(self, source: bytes, first_line: int) -> None:
        self._source = source
        self._first_line = first_line

    def _get_line(self, node: Node) -> int:
        return self._first_line + node.start_point[0]

    def _get_text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def read_body(self, block: Node, depth: int) -> Expression:
        check_nesting(depth)
        members = [member for part in block.children if part.type == "body" for member in _list_parts(part)]
        entries = tuple(self.read_entry(member, depth + 1) for member in members)
        return Expression("object", self._get_line(block), entries=entries)

    def read_entry(self, node: Node, depth: int) -> Entry:
        parts = _list_parts(node)
        name = self._get_text(parts[0]).strip('"')
        if node.type != "block":
            return Entry(name, self._get_line(node), self._read_value(parts[-1], depth))
        body = self.read_body(node, depth)
        if name == "dynamic" and (content := body.get_value("content")):
            # A dynamic block reads as the block that it generates, plus its `for_each`.
            name = self._get_text(parts[1]).strip('"')
            for_each = tuple(entry for entry in body.entries if entry.name == "for_each")
            body = body._replace(entries=for_each + content.entries)
        return Entry(name, body.line, body)

    def _read_value(self, node: Node, depth: int) -> Expression:
        check_nesting(depth)
        parts = _list_parts(node)
        while node.type in _WRAPPERS and len(parts) == 1:
            node = parts[0]
            parts = _list_parts(node)
        line = self._get_line(node)
        match node.type:
            case "string_lit" | "quoted_template" | "heredoc_template":
                return self._read_template(node, parts, depth)
            case "tuple":
                return Expression("tuple", line, operands=self._read_operands(parts, depth))
            case "object":
                elements = [part for part in parts if part.type == "object_elem"]
                entries = tuple(self.read_entry(element, depth + 1) for element in elements)
                return Expression("object", line, entries=entries)
            case "function_call":
                arguments = self._read_operands(parts[-1].children, depth)
                return Expression("call", line, self._get_text(parts[0]), operands=arguments)
        text = self._join_tokens(node)
        if text in _KEYWORDS:
            return Expression("literal", line, scalar=_KEYWORDS[text])
        if _NUMBER.fullmatch(text):
            return Expression("literal", line, scalar=Decimal(text))
        references = self._list_references(node)
        match node.type:
            case "conditional":
                operands = self._read_operands(parts, depth)[1:]
                return Expression("choice", line, text, operands=operands, references=references)
            case "for_tuple_expr" | "for_object_expr":
                operands = self._read_operands([*parts[1].children, *parts], depth)
                return Expression("choice", line, text, operands=operands, references=references)
        is_reference = "variable_expr" in (node.type, parts[0].type if parts else "")
        return Expression("reference" if is_reference else "other", line, text, references=references)

    def _read_operands(self, nodes: list[Node], depth: int) -> tuple[Expression, ...]:
        return tuple(self._read_value(node, depth + 1) for node in nodes if node.type == "expression")

    def _read_template(self, node: Node, parts: list[Node], depth: int) -> Expression:
        line, text = self._get_line(node), self._get_text(node)
        dynamic_parts = [part for part in parts if part.type in _TEMPLATE_PARTS]
        if not dynamic_parts:
            return Expression("literal", line, scalar=_decode_string(text))
        if text[1:-1] == self._get_text(dynamic_parts[0]):  # "${x}" is the 0.11 spelling of x.
            operands = self._read_operands(dynamic_parts[0].children, depth)
            if operands:
                return operands[0]
        return Expression("other", line, "".join(text.split()), references=self._list_references(node))

    def _list_references(self, node: Node) -> tuple[str, ...]:
        references, pending = [], [node]
        while pending:
            children = pending.pop().children
            pending += children
            for index, child in enumerate(children):
                if child.type == "variable_expr":
                    steps = takewhile(lambda step: step.type in _TRAVERSAL_STEPS, children[index + 1 :])
                    references.append("".join(map(self._join_tokens, [child, *steps])))
        return tuple(references)

    def _join_tokens(self, node: Node) -> str:
        tokens, pending = [], [node]
        while pending:
            node = pending.pop()
            if node.child_count and node.type not in _TOKENS:
                pending += reversed(node.children)
            elif node.type != "comment":
                tokens.append(self._get_text(node))
        return "".join(tokens)


def _list_parts(node: Node) -> list[Node]:
    return [part for part in node.children if part.type not in _IGNORED]


def _decode_string(text: str) -> str:
    if text.startswith("<<"):
        content = text[text.find("\n") + 1 : text.rfind("\n") + 1]
        return dedent(content) if text.startswith("<<-") else content
    try:
        return str(loads(text, strict=False))
    except JSONDecodeError:  # HCL has one escape that JSON lacks: \UNNNNNNNN.
        return text[1:-1]
