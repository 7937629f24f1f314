"""Reads a YAML syntax tree as mappings, sequences and scalars that keep their line ranges."""

from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from foreshock.languages.symbols.parser import (
    check_indentation_levels,
    get_end_line,
    get_start_line,
    get_text,
    make_syntax_error,
    parse_source,
)
from foreshock.languages.symbols.records import Symbol, SymbolKind, SymbolParseError

MAX_YAML_LINES = 32_000
"""The grammar's scanner holds the line number in 16 bits."""

_WRAPPERS = frozenset(("document", "block_node", "flow_node", "block_sequence_item"))
_DECORATIONS = frozenset(("anchor", "tag", "comment", "yaml_directive", "tag_directive"))


@dataclass(frozen=True)
class YamlValue:
    """A value, or an absent one if `node` is None. `extent` also covers its key or its sequence dash."""

    source: bytes
    node: Node | None = None
    extent: Node | None = None

    @cached_property
    def entries(self) -> dict[str, YamlValue]:
        """The entries of a mapping. Empty for any other value."""
        return {
            self._wrap(pair.child_by_field_name("key")).text: self._wrap(
                pair.child_by_field_name("value"), pair
            )
            for pair in self._list_children("block_mapping", "flow_mapping")
        }

    @property
    def elements(self) -> list[YamlValue]:
        """The elements of a sequence. Empty for any other value."""
        return [self._wrap(child, child) for child in self._list_children("block_sequence", "flow_sequence")]

    @property
    def text(self) -> str:
        """The text of a scalar, without quotes. Empty for any other value."""
        if self.node is None or not self.node.type.endswith("scalar"):
            return ""
        text = get_text(self.node, self.source)
        match self.node.type:
            case "block_scalar":
                return text.partition("\n")[2]
            case "single_quote_scalar":
                return text[1:-1].replace("''", "'")
            case "double_quote_scalar":
                return text[1:-1].replace('\\"', '"').replace("\\\\", "\\")
        return text

    def get_entry(self, key: str) -> YamlValue:
        """Return the value at `key`, or an absent value."""
        return self.entries.get(key) or YamlValue(self.source)

    def make_symbol(self, name: str, kind: SymbolKind, depth: int = 0) -> Symbol:
        """Return a symbol with the line range of this value, which must not be absent."""
        extent = self.extent or self.node
        assert extent is not None
        return Symbol(name, kind, get_start_line(extent), get_end_line(extent, self.source), depth)

    def _list_children(self, *node_types: str) -> list[Node]:
        if self.node is None or self.node.type not in node_types:
            return []
        return [child for child in self.node.named_children if child.type != "comment"]

    def _wrap(self, node: Node | None, extent: Node | None = None) -> YamlValue:
        return YamlValue(self.source, _unwrap_node(node), extent)


def parse_documents(source: bytes) -> list[YamlValue]:
    """Return the top-level value of each document, or raise `SymbolParseError`."""
    lines = source.splitlines()
    if len(lines) > MAX_YAML_LINES:
        raise SymbolParseError(f"longer than {MAX_YAML_LINES:,} lines")
    check_indentation_levels(_count_indentation_levels(lines))
    root = parse_source("yaml", source)
    if root.has_error:
        raise make_syntax_error(root)
    return [YamlValue(source, _unwrap_node(node)) for node in root.named_children if node.type == "document"]


def _count_indentation_levels(lines: list[bytes]) -> int:
    """Return a bound on the scanner's stack depth: a sequence and a mapping can open at each column."""
    columns: set[int] = set()
    for line in lines:
        columns.update(
            range(len(line) - len(line.lstrip()), len(line) - len(line.lstrip(b" \t-?:")) + 1, 2)
            if line.strip(b" \t-")
            else ()
        )
    return 2 * len(columns)


def _unwrap_node(node: Node | None) -> Node | None:
    while node is not None and node.type in _WRAPPERS:
        node = next((child for child in node.named_children if child.type not in _DECORATIONS), None)
    return node
