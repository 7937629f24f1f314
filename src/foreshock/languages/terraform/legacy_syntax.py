"""Masks the Terraform 0.11 syntax that the grammar does not support, so that the text parses.

Masking preserves length, so node offsets are valid in the original text. It does not change current syntax,
so a block's parse result does not depend on whether an adjacent block needed masking.
"""

import re

_TOKEN = re.compile(
    rb"""
      (?P<comment> (?:\#|//).* | /\*(?s:.*?)(?:\*/|\Z) )
    | <<-?(?P<marker>[\w-]++)\n (?s:.*?) (?:^[ \t]*+(?P=marker)[ \t]*+$|\Z)
    | (?P<word> [\w.-]++ | "(?:\\.|\$\{[^}\n]*+\}?|[^"\\\n])*+"? ) (?P<assigned> (?=[ \t]*+=[^=>]) )?
    | \S
    """,
    re.VERBOSE | re.MULTILINE,
)
_BLOCK, _OBJECT, _OTHER = range(3)


def mask_legacy_syntax(source: bytes) -> bytes:
    """Mask commas between attributes, quoted or dotted attribute names, and blocks in objects in `source`."""
    masked_source = bytearray(source)
    scope_stack: list[int] = []
    follows_name = False
    for token in _TOKEN.finditer(source):
        if token["comment"]:
            continue
        start, end = token.span()
        scope = scope_stack[-1] if scope_stack else _BLOCK
        text = token[0]
        if text == b"{":
            scope_stack.append(_BLOCK if follows_name and scope == _BLOCK else _OBJECT)
            if follows_name and scope == _OBJECT and source[start - 1 : start] == b" ":
                masked_source[start - 1 : start] = b"="
        elif text in (b"(", b"["):
            scope_stack.append(_OTHER)
        elif text in (b")", b"]", b"}"):
            del scope_stack[-1:]
        elif scope == _BLOCK and text == b",":
            masked_source[start:end] = b" "
        elif scope == _BLOCK and token["assigned"] is not None:
            masked_source[start:end] = b"_" * len(text)
        follows_name = bool(token["word"]) and text not in (b"in", b"if")
    return bytes(masked_source)
