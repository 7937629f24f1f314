"""Loads a tree-sitter grammar on first use, and parses within the input limits."""

import importlib
import time
from functools import cache

from tree_sitter import Language, Node, Parser

from foreshock.languages.symbols.records import SymbolParseError

MAX_BYTES = 2 << 20
MAX_NESTING = 50
"""The depth limit for nested symbols."""
MAX_INDENTATION_LEVELS = 200
"""The Python and YAML scanners overflow a fixed buffer, and crash, if their indentation stack is deeper."""
MAX_NAME_LENGTH = 200
PARSE_TIMEOUT_SECONDS = 5.0
"""The CPU time limit for one parse. Error recovery is superlinear on some input."""


@cache
def load_language(grammar: str) -> Language:
    """Import `grammar`, which is a wheel's suffix with an optional dialect, such as `typescript:tsx`."""
    package, _, dialect = grammar.partition(":")
    module = importlib.import_module(f"tree_sitter_{package}")
    return Language(getattr(module, f"language_{dialect}" if dialect else "language")())


def parse_source(grammar: str, source: bytes) -> Node:
    """Return the root node of `source`, which may contain error nodes."""
    view = memoryview(source)
    wall_deadline, cpu_deadline = (
        clock() + PARSE_TIMEOUT_SECONDS for clock in (time.monotonic, time.thread_time)
    )

    def has_timed_out(*_: object) -> bool:
        # Reading the CPU clock is a system call, and CPU time never exceeds wall time.
        return time.monotonic() > wall_deadline and time.thread_time() > cpu_deadline

    try:
        tree = Parser(load_language(grammar)).parse(
            lambda offset, _: view[offset:], progress_callback=has_timed_out
        )
    except ValueError:
        raise SymbolParseError(f"parsing exceeded {PARSE_TIMEOUT_SECONDS:g} seconds") from None
    return tree.root_node


def make_syntax_error(root: Node) -> SymbolParseError:
    """Return an error with the line of the first syntax error below `root`."""
    node = root
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return SymbolParseError(f"syntax error at line {get_start_line(node)}")


def check_nesting(depth: int) -> None:
    """Raise `SymbolParseError` if `depth` exceeds `MAX_NESTING`."""
    if depth > MAX_NESTING:
        raise SymbolParseError(f"nested more than {MAX_NESTING} deep")


def check_indentation_levels(level_count: int) -> None:
    """Raise `SymbolParseError` if `level_count` exceeds `MAX_INDENTATION_LEVELS`."""
    if level_count > MAX_INDENTATION_LEVELS:
        raise SymbolParseError(f"more than {MAX_INDENTATION_LEVELS} levels of indentation")


def get_text(node: Node, source: bytes) -> str:
    """Return the text of `source` that `node` covers."""
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def get_start_line(node: Node) -> int:
    """Return the first line of `node`, numbered from 1."""
    return node.start_point[0] + 1


def get_end_line(node: Node, source: bytes) -> int:
    """Return the last line of `node` without the trailing comments and whitespace of some grammars."""
    while last := next((child for child in reversed(node.children) if _is_token(child)), None):
        if node.type == "block_scalar":  # Its text has no node, unlike its header.
            break
        node = last
    return get_start_line(node) + source[node.start_byte : node.end_byte].rstrip().count(b"\n")


def _is_token(node: Node) -> bool:
    return node.type != "comment" and node.end_byte > node.start_byte
