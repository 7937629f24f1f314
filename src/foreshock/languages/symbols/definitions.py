"""Extracts the functions, methods and classes of any language in the `grammars` table."""

import re
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from foreshock.languages.symbols import preprocessor
from foreshock.languages.symbols.grammars import LanguageSpec
from foreshock.languages.symbols.parser import (
    MAX_NAME_LENGTH,
    check_indentation_levels,
    check_nesting,
    get_end_line,
    get_start_line,
    get_text,
    load_language,
    make_syntax_error,
    parse_source,
)
from foreshock.languages.symbols.records import Symbol, SymbolKind

MAX_TREE_DEPTH = 1000
"""Definitions below this depth of the syntax tree are ignored. Query time is quadratic in the depth."""

_INDENTATION = re.compile(rb"[\n\r\f]((?:[ \t]|\\\r?\n)*+)")
_CAPTURES = ("function", "class", "scope", "type_scope")
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)\s*(?:<[^<>]*>|\[[^\[\]]*\])")
_TYPE_PREFIX = re.compile(r"^(?:[*&]|'\w+\s|mut\s|dyn\s|\s)+")
_IMPLICIT_SCOPE = re.compile(r"^(?:this|(?:module\.)?exports)\.|(?<=\.)prototype\.")
_OPERATOR = re.compile(r"\boperator\b(?=.)")


@dataclass(frozen=True, slots=True)
class _Definition:
    node: Node
    capture: str
    name: str
    has_receiver: bool


def extract_definitions(spec: LanguageSpec, source: bytes) -> list[Symbol]:
    """Return the symbols of `source` in source order, or raise `SymbolParseError`."""
    if spec.grammar == "python":
        check_indentation_levels(len(set(_INDENTATION.findall(source))))
    root = parse_source(spec.grammar, source)
    if not root.has_error:
        return _build_symbols(spec, root, source)
    if not spec.has_preprocessor:
        raise make_syntax_error(root)
    masked_source = preprocessor.mask_preprocessor(source)
    masked_root = parse_source(spec.grammar, masked_source)
    symbols = _build_symbols(spec, masked_root, source)
    if masked_root.has_error and not symbols and preprocessor.has_unbalanced_braces(masked_source):
        raise make_syntax_error(masked_root)
    return symbols


@cache
def _compile_query(spec: LanguageSpec) -> Query:
    return Query(load_language(spec.grammar), spec.query)


def _build_symbols(spec: LanguageSpec, root: Node, source: bytes) -> list[Symbol]:
    symbols = []
    ancestors: list[_Definition] = []
    for definition in _find_definitions(spec, root, source):
        node = definition.node
        while ancestors and ancestors[-1].node.end_byte <= node.start_byte:
            ancestors.pop()
        parent_capture = ancestors[-1].capture if ancestors else None
        if node.type == "function_definition" and spec.has_preprocessor and parent_capture == "function":
            continue  # A loop macro, such as `list_for_each(item) { ... }`.
        depth = sum(ancestor.capture in ("function", "class") for ancestor in ancestors)
        ancestors.append(definition)
        check_nesting(len(ancestors))
        kind: SymbolKind
        if definition.capture == "class":
            kind = "class"
        elif definition.capture != "function":
            continue
        elif definition.has_receiver or parent_capture in ("class", "type_scope"):
            kind = "method"
        else:
            kind = "function"
        name = ".".join(ancestor.name for ancestor in ancestors)
        symbols.append(Symbol(name, kind, _find_first_line(spec, node), get_end_line(node, source), depth))
    return symbols


def _find_definitions(spec: LanguageSpec, root: Node, source: bytes) -> list[_Definition]:
    definitions: dict[int, _Definition] = {}
    cursor = QueryCursor(_compile_query(spec))
    cursor.set_max_start_depth(MAX_TREE_DEPTH)
    for _, captures in cursor.matches(root):
        capture = next(capture for capture in _CAPTURES if capture in captures)
        node = captures[capture][0]
        if "declarator" in captures:
            text = preprocessor.find_function_name(captures["declarator"][0], source)
        else:
            text = ".".join(
                get_text(captures[key][0], source) for key in ("receiver", "name") if key in captures
            )
        if not text or (node.has_error and not preprocessor.is_closed(node)):
            continue
        name = _normalize_name(text[:MAX_NAME_LENGTH])
        if node.id not in definitions or "receiver" in captures:
            definitions[node.id] = _Definition(node, capture, name, has_receiver="." in name)
    return sorted(definitions.values(), key=lambda item: (item.node.start_byte, -item.node.end_byte))


def _normalize_name(text: str) -> str:
    """Return `text` with dots between scopes, and without type arguments, pointers or quotes."""
    if text.isidentifier():
        return text
    operator_match = _OPERATOR.search(text)
    operator_start = operator_match.start() if operator_match else len(text)
    name, replacement_count = text[:operator_start], 1
    while replacement_count:
        name, replacement_count = _TYPE_ARGUMENTS.subn("", name)
    name = _TYPE_PREFIX.sub("", name) or name
    name = _IMPLICIT_SCOPE.sub("", re.sub(r"\??\s*(?:::|\.)\s*", ".", name).lstrip("."))
    return name.strip("'\"") + re.sub(r"\s+(?!\w)", "", text[operator_start:])


def _find_first_line(spec: LanguageSpec, node: Node) -> int:
    while spec.wrappers and (parent := node.parent) and parent.type in spec.wrappers:
        node = parent
    sibling = node.prev_named_sibling if spec.attributes else None
    while sibling and (sibling.type in spec.attributes or sibling.type.endswith("comment")):
        if sibling.type in spec.attributes:
            node = sibling
        sibling = sibling.prev_named_sibling
    return get_start_line(node)
