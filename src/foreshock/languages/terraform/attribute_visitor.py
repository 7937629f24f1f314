"""Traverses an attribute's syntax tree, collecting tokens, node counts and references."""

import re
from collections import defaultdict
from collections.abc import Callable
from textwrap import dedent

from tree_sitter import Node

from foreshock.languages.terraform.metrics import ExpressionItems
from foreshock.languages.terraform.parser import check_nesting
from foreshock.languages.terraform.references import Reference, parse_reference
from foreshock.languages.terraform.text import ByteRange, decode_text

# A string that is only an interpolation is an expression in Terraform 0.11 syntax, not description text.
DESCRIPTION = re.compile(rb'"?description"?\s*[=:]\s*(?:<<|"(?!\$\{[^}]*\}"))')
_COMMA = re.compile(rb"[ \t]*,|")
_OPENING_BRACKETS = frozenset({"(", "[", "tuple_start", "object_start"})
_CLOSING_BRACKETS = frozenset({")", "]", "tuple_end", "object_end"})
_WRAPPER_TYPES = frozenset({"expression", "literal_value", "collection_value", "template_expr", "operation"})
_LITERAL_TEXT_TYPES = frozenset({"template_literal", "comment"})


class AttributeVisitor:
    """Visits the nodes of the attribute at `base_offset` in `source`, starting at the nesting `depth`.

    It recurses only into templates, whose depth is limited. A handler returns the nodes to visit next.
    """

    def __init__(self, source: bytes, base_offset: int, depth: int = 0) -> None:
        self.source = source
        self.base_offset = base_offset
        self.depth = depth
        self.node_counts: dict[str, int] = defaultdict(int)
        self.items = ExpressionItems([], [], [], [], [], [], [])
        self.tokens: list[bytes] = []
        """The tokens of the normalized attribute."""
        self.omitted_token_count = 0
        self.references: list[Reference] = []
        self.loop_variables: list[bytes] = []
        self.comments: list[ByteRange] = []
        self.descriptions: list[ByteRange] = []

    def visit_nodes(self, nodes: list[Node]) -> None:
        """Visit `nodes` and their descendants in source order."""
        source, node_counts, tokens = self.source, self.node_counts, self.tokens
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            node_type = node.type
            if node_type in _WRAPPER_TYPES:
                pending += node.children[::-1]
                continue
            node_counts[node_type] += 1
            if handler := _HANDLERS.get(node_type):
                if children := handler(self, node):
                    pending += children[::-1]
            elif node.child_count:
                pending += node.children[::-1]
            else:
                tokens.append(source[node.start_byte : node.end_byte])

    def list_free_references(self) -> list[Reference]:
        """Return the references whose root is not a loop variable."""
        return [reference for reference in self.references if reference.root not in self.loop_variables]

    def get_text(self, node: Node) -> bytes:
        """Return the source text of `node`."""
        return self.source[node.start_byte : node.end_byte]

    def append_token(self, node: Node) -> None:
        """Append the text of `node` as one token."""
        self.tokens.append(self.get_text(node))

    def omit_tokens(self, start: int, end: int | None = None) -> None:
        """Remove `tokens[start:end]` from the normalized attribute, but keep them in the token count."""
        self.omitted_token_count += len(self.tokens[start:end])
        del self.tokens[start:end]

    def visit_opening_bracket(self, node: Node) -> None:
        """Increase the nesting depth for the bracket `node`."""
        self.depth += 1
        check_nesting(self.depth)
        self.append_token(node)

    def visit_closing_bracket(self, node: Node) -> None:
        """Decrease the nesting depth for the bracket `node`, and omit a trailing comma."""
        self.depth -= 1
        if self.tokens[-1] == b",":
            self.omit_tokens(-1)
        self.append_token(node)

    def visit_comment(self, node: Node) -> None:
        """Record the byte range of the comment `node`."""
        self.comments.append((node.start_byte - self.base_offset, node.end_byte - self.base_offset))

    def visit_variable(self, node: Node) -> None:
        """Record the reference that starts at the variable `node`, if any."""
        self.append_token(node)
        if reference := parse_reference(self.source, node.start_byte):
            self.references.append(reference)

    def visit_attribute_access(self, node: Node) -> None:
        """Append the attribute access `node` as one `.name` token."""
        text = self.get_text(node)
        if len(text.split()) > 1 or text.startswith(b"./"):  # Whitespace or a comment follows the dot.
            self.visit_nodes([part for part in node.children if part.type == "comment"])
            text = b"." + self.get_text(node.children[-1])
        self.tokens.append(text)

    def visit_string(self, node: Node) -> None:
        """Record the string literal `node`."""
        self.append_token(node)
        self.items.strings.append(decode_text(self.tokens[-1][1:-1]))

    def visit_function_call(self, node: Node) -> list[Node]:
        """Record the name and argument count of the call `node`, and return its children."""
        parts = node.children
        self.items.function_names.append(self.get_text(parts[0]))
        argument_lists = [part for part in parts if part.type == "function_arguments"]
        self.items.argument_counts.append(
            _count_expressions(argument_lists[0].children) if argument_lists else 0
        )
        return parts

    def visit_tuple(self, node: Node) -> list[Node]:
        """Record the element count of the tuple `node`, and return its children."""
        self.items.tuple_element_counts.append(_count_expressions(node.children))
        return node.children

    def visit_object(self, node: Node) -> list[Node]:
        """Record the entry count of the object `node`, and return its children without commas."""
        # A comma between entries is equivalent to a newline.
        parts = [part for part in node.children if part.type != ","]
        self.omitted_token_count += node.child_count - len(parts)
        self.items.object_entry_counts.append([part.type for part in parts].count("object_elem"))
        return parts

    def visit_object_entry(self, node: Node) -> list[Node] | None:
        """Return the children of the object entry `node`, or omit its tokens if it is a description."""
        if not DESCRIPTION.match(self.source, node.start_byte):
            return node.children
        start = len(self.tokens)
        self.visit_nodes(node.children)
        self.omit_tokens(start)
        comma = _COMMA.match(self.source, node.end_byte)
        assert comma
        self.descriptions.append((node.start_byte - self.base_offset, comma.end() - self.base_offset))
        return None

    def visit_tuple_loop(self, node: Node) -> list[Node]:
        """Count the `for` expression `node` as a tuple of one element, and return its children."""
        self.items.tuple_element_counts.append(1)
        return node.children

    def visit_object_loop(self, node: Node) -> list[Node]:
        """Count the `for` expression `node` as an object of one entry, and return its children."""
        self.items.object_entry_counts.append(1)
        return node.children

    def visit_loop_header(self, node: Node) -> list[Node]:
        """Record the loop variables that `node` declares, and return its children."""
        self.loop_variables += [self.get_text(part) for part in node.children if part.type == "identifier"]
        return node.children

    def visit_template(self, node: Node) -> None:
        """Visit the literal text, interpolations and directives of the template `node`."""
        self.depth += 1
        check_nesting(self.depth)
        start = len(self.tokens)
        # The parser trims whitespace from literal text, so use the source between the other nodes.
        parts = [part for part in node.children if part.type not in _LITERAL_TEXT_TYPES]
        offset = parts[0].start_byte
        for part in parts:
            if literal := self.source[offset : part.start_byte]:
                self.items.strings.append(decode_text(literal))
                self.tokens.append(literal)
                self.omitted_token_count -= literal.isspace()
            self.visit_nodes([part])
            offset = part.end_byte
        if len(parts) == 3 and self.tokens[start + 1] == b"${" and self.tokens[-2] == b"}":
            # `terraform fmt` rewrites "${x}" as x.
            self.omit_tokens(-2)
            self.omit_tokens(start, start + 2)
        self.depth -= 1

    def visit_heredoc(self, node: Node) -> None:
        """Record the heredoc `node` as one string. Its references are recorded, but not counted."""
        text = self.get_text(node)
        self.items.strings.append(decode_text(text))
        lines = _extract_heredoc_body(text).rstrip()
        self.items.heredoc_line_counts.append(lines.count(b"\n") + bool(lines))
        check_nesting(self.depth + 1)
        inner_visitor = AttributeVisitor(self.source, self.base_offset, self.depth + 1)
        # `terraform fmt` does not change literal text, but reformats interpolations and directives.
        fragments, offset = [], node.start_byte
        for part in node.children:
            if part.type in ("template_interpolation", "template_directive"):
                inner_visitor.tokens.clear()
                inner_visitor.visit_nodes([part])
                fragments += [self.source[offset : part.start_byte], b" ".join(inner_visitor.tokens)]
                offset = part.end_byte
        contents = _extract_heredoc_body(b"".join([*fragments, self.source[offset : node.end_byte]]))
        if text.startswith(b"<<-"):
            contents = dedent(contents.decode("latin-1")).encode("latin-1")
        self.tokens.append(b"<<" + contents)
        self.references += [
            reference._replace(is_counted=False) for reference in inner_visitor.list_free_references()
        ]


def _extract_heredoc_body(heredoc: bytes) -> bytes:
    return heredoc.partition(b"\n")[2].rpartition(b"\n")[0]


def _count_expressions(nodes: list[Node]) -> int:
    return [node.type for node in nodes].count("expression")


_HANDLERS: dict[str, Callable[[AttributeVisitor, Node], list[Node] | None]] = {
    **dict.fromkeys(_OPENING_BRACKETS, AttributeVisitor.visit_opening_bracket),
    **dict.fromkeys(_CLOSING_BRACKETS, AttributeVisitor.visit_closing_bracket),
    **dict.fromkeys(("legacy_index", "numeric_lit"), AttributeVisitor.append_token),
    **dict.fromkeys(("for_intro", "template_for_start"), AttributeVisitor.visit_loop_header),
    **dict.fromkeys(("quoted_template", "template_if", "template_for"), AttributeVisitor.visit_template),
    "comment": AttributeVisitor.visit_comment,
    "get_attr": AttributeVisitor.visit_attribute_access,
    "variable_expr": AttributeVisitor.visit_variable,
    "string_lit": AttributeVisitor.visit_string,
    "function_call": AttributeVisitor.visit_function_call,
    "tuple": AttributeVisitor.visit_tuple,
    "object": AttributeVisitor.visit_object,
    "object_elem": AttributeVisitor.visit_object_entry,
    "for_tuple_expr": AttributeVisitor.visit_tuple_loop,
    "for_object_expr": AttributeVisitor.visit_object_loop,
    "heredoc_template": AttributeVisitor.visit_heredoc,
}
