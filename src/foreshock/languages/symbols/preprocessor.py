"""Recovers definitions from C, C++ and C# source that does not parse until it is preprocessed."""

import re

from tree_sitter import Node

from foreshock.languages.symbols.parser import get_text

_COMMENT_OR_LITERAL = re.compile(
    rb"""//[^\n]*|/\*.*?(?:\*/|\Z)|R"(\w{0,16})\(.*?(?:\)\1"|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){1,4}'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(\w*)(?:\\\r?\n|[^\n])*", re.MULTILINE)
_MACROS = re.compile(
    rb"""
    ^[ \t]*(?P<statement>[A-Z][A-Z0-9]*_[A-Z0-9_]*(?:\([^()\n]*\))?)[ \t\r]*$(?!\s{0,200}[{)},|]|\n\w+[ ]?\()
    | \b(?:class|struct)[ ]+(?P<export>[A-Z][A-Z0-9_]+)[ ]+(?!final\b)\w+\s*(?:final\s*)?[:{]
    | \b(?P<attribute>__(?!attribute|asm|int|func|typeof)[a-z][a-z_]*[a-z]\b(?![ ]*\()
        | (?:Q_)?(?:slots|SLOTS)(?=[ ]*:))
    | ^[ \t]*(?P<access>(?:signals|Q_SIGNALS)[ ]*:)
    """,
    re.MULTILINE | re.VERBOSE,
)
_FUNCTION_MACRO = re.compile(
    rb"^[A-Z][A-Z0-9_]+ ?\(([^(){};\n][^(){};]{0,200})\)(?=\s{0,200}\{)", re.MULTILINE
)
_KEYWORDS = frozenset(("if", "else", "for", "while", "switch", "catch", "return"))


def mask_preprocessor(source: bytes) -> bytes:
    """Return `source` with spaces for directives and decorating macros. Offsets and lines do not change.

    All branches of a conditional stay if their brackets are balanced. Otherwise only the first stays.
    """
    code = _mask_comments_and_literals(source)
    masked = bytearray(source)
    masked_code = bytearray(code)

    def mask_range(start: int, end: int) -> None:
        masked[start:end] = masked_code[start:end] = _replace_with_spaces(source[start:end])

    open_conditionals: list[list[int]] = []
    for match in _DIRECTIVE.finditer(code):
        mask_range(*match.span())
        keyword = match[1]
        if keyword.startswith(b"if"):
            open_conditionals.append([match.start()])
        elif keyword.startswith(b"el") and open_conditionals:
            open_conditionals[-1].append(match.start())
        elif keyword == b"endif" and open_conditionals:
            offsets = open_conditionals.pop()
            if len(offsets) > 1 and not _is_complete(bytes(masked_code[offsets[0] : offsets[1]])):
                mask_range(offsets[1], match.start())
    for match in _MACROS.finditer(bytes(masked_code)):
        mask_range(*match.span(match.lastgroup or 0))
    for match in _FUNCTION_MACRO.finditer(code):
        # With a single identifier as its argument, a macro that defines a function parses as one.
        masked[match.start(1) : match.end(1)] = b"_" + _replace_with_spaces(match[1])[1:]
    return bytes(masked)


def has_unbalanced_braces(source: bytes) -> bool:
    """Return whether the counts of opening and closing braces in the code of `source` differ."""
    code = _mask_comments_and_literals(source)
    return code.count(b"{") != code.count(b"}")


def is_closed(definition: Node) -> bool:
    """Return whether the last token of `definition` is in the source, not inserted by error recovery."""
    while definition.child_count:
        definition = definition.children[-1]
    return not definition.is_missing


def find_function_name(declarator: Node, source: bytes) -> str | None:
    """Return the name that `declarator` declares, or None if it does not declare a function.

    A macro that defines a function keeps its arguments, as in `TEST(Cart, IsEmpty)`.
    """
    definition = declarator.parent
    is_member = definition and definition.parent and definition.parent.type == "field_declaration_list"
    if definition and not is_member:
        header = source[definition.start_byte : declarator.end_byte]
        if _FUNCTION_MACRO.match(header + b"{"):
            return header.decode(errors="replace")
    node, is_function = declarator, False
    while node.type.endswith("declarator") and node.named_child_count:
        is_function |= node.type == "function_declarator"
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    name = get_text(node, source)
    if not is_function:
        return name.partition("(")[0] if "operator" in name else None
    return None if name in _KEYWORDS else name


def _is_complete(code: bytes) -> bool:
    return code.count(b"{") == code.count(b"}") and code.rstrip()[-1:] in (b"", b";", b"}")


def _mask_comments_and_literals(source: bytes) -> bytes:
    return _COMMENT_OR_LITERAL.sub(lambda match: _replace_with_spaces(match[0]), source)


def _replace_with_spaces(text: bytes) -> bytes:
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))
