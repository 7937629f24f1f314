"""Masks valid HCL that the grammar rejects. Masking preserves length, so node offsets stay valid."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_CODE_TOKEN = re.compile(
    rb"""
      (?P<comment> (?:\#|//).* | /\*(?s:.*?)\*/ )
    | (?P<heredoc> <<-?(?P<marker>[\w\x80-\xff-]++)\n (?:(?s:.*?)^[ \t]*+(?P<end>(?P=marker))[ \t]*+$)? )
    | (?P<number> \d++(?:\.\d++)?(?:[eE][-+]?\d++)? )
    | [\w\x80-\xff][\w\x80-\xff-]*+ | [=!<>]= | => | \S | \n
    """,
    re.VERBOSE | re.MULTILINE,
)
_STRING_TOKEN = re.compile(rb'\\.|\$\$\{|%%\{|[$%]\{|["\n]')
_AMBIGUOUS_KEY = re.compile(rb"(?:-[\d.]++|\(.*\))[ \t]*+(?:=(?![=>])|:)")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}", b"${": b"}", b"%{": b"}"}
_CONFLICT_MARKER = b"\n======="


class Token(NamedTuple):
    """A token outside literal text, and the number of brackets and quotes around it."""

    match: re.Match[bytes]
    depth: int
    closer: bytes
    """The byte that ends the innermost bracket or string."""


def _split_tokens(source: bytes) -> list[Token]:
    """Return the tokens of `source`, or none unless its brackets, quotes and heredocs are balanced."""
    tokens, closers, offset = [], [b""], 0
    while match := (_STRING_TOKEN if closers[-1] == b'"' else _CODE_TOKEN).search(source, offset):
        text, offset = match[0], match.end()
        if text == closers[-1]:
            closers.pop()
        elif closers[-1] == b'"':
            if text == b"\n":
                return []
            closers += [b"}"] * (text in _CLOSERS)
            continue
        elif text in (b")", b"]", b"}") or (match["heredoc"] and not match["end"]):
            return []
        elif text in _CLOSERS or text == b'"':
            tokens.append(Token(match, len(closers) - 1, closers[-1]))
            closers.append(_CLOSERS.get(text, text))
            continue
        tokens.append(Token(match, len(closers) - 1, closers[-1]))
    return tokens if len(closers) == 1 else []


def mask_unsupported_tokens(source: bytes) -> bytes:
    """Mask integer exponents, non-ASCII heredoc markers, and object keys that look like a continuation."""
    masked_source = bytearray(source)
    previous_text, starts_line = b"", False
    for match, _, closer in _split_tokens(source):
        text, start, group = match[0], match.start(), match.lastgroup
        if group == "number" and not text.isdigit() and b"." not in text:
            masked_source[start : match.end()] = b"1" * len(text)
        elif group == "heredoc" and not match["marker"].isascii():
            for name in ("marker", "end"):
                masked_source[match.start(name) : match.end(name)] = b"X" * len(match["marker"])
        elif (
            starts_line
            and closer == b"}"
            and previous_text not in b"{,"
            and _AMBIGUOUS_KEY.match(source, start)
        ):
            masked_source[start - 1 : start] = b","
        if text == b"\n":
            starts_line = True
        elif group != "comment":
            previous_text, starts_line = text, False
    return bytes(masked_source)


def mask_unparsable_values(source: bytes, is_parsable: Callable[[bytes], bool]) -> bytes:
    """Mask as one identifier each attribute value in `source` for whose attribute `is_parsable` is false."""
    masked_source = bytearray(source)
    for start, end in _find_values(source) if _CONFLICT_MARKER not in source else ():
        if not is_parsable(b"name = %s\n" % source[start:end]):
            masked_source[start:end] = b"_" * (end - start)
    return bytes(masked_source)


def _find_values(source: bytes) -> Iterator[tuple[int, int]]:
    """Yield the byte range of each attribute's value, unless it starts or ends with a binary operator."""
    value_depth: int | None = None
    value_tokens: list[re.Match[bytes]] = []
    for match, depth, _ in _split_tokens(source):
        if value_depth is None:
            if match[0] == b"=":
                value_depth, value_tokens = depth, []
        elif depth < value_depth or (depth == value_depth and match[0] == b"\n"):
            value_depth = None
            if (
                value_tokens
                and value_tokens[0][0] not in b"=*/?:,."
                and value_tokens[-1][0] not in b"=+-*/?:,."
            ):
                yield value_tokens[0].start(), value_tokens[-1].end()
        elif match.lastgroup != "comment":
            value_tokens.append(match)
