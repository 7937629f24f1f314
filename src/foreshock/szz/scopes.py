"""Finds the function around a hunk from indentation alone, since parsing every fix would slow mining."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from foreshock.git.records import Hunk

MAX_SCOPE_DISTANCE = 200
"""The number of lines that are searched on each side of a hunk."""

# Lone braces, continued signatures, preprocessor directives and C labels do not start or end a scope.
_UNSCOPED_LINE = re.compile(rb"\s*(?:$|[{)#])|\w+:\s*$")
_CONTAINER = re.compile(
    rb"\s*(?:\w+ +){0,3}(?:class|namespace|module|impl|trait|interface|object)\b|\s*(?:extern \"|\(function)"
)


class Scope(NamedTuple):
    """The lines of a function or top-level statement, and of the statements in it that enclose a hunk."""

    lines: range
    enclosing_lines: list[int]
    """From the innermost statement to the function's header."""


def get_indentation(line: bytes) -> int:
    """Return the width in columns of the leading whitespace of `line`."""
    return len(_get_leading_whitespace(line).expandtabs())


def find_scope(code: Sequence[bytes], hunk: Hunk) -> Scope:
    """Return the scope of `hunk` in `code`, the lines of the old file without comments."""
    first_line = next((line for line in (hunk.deleted or hunk.added).split(b"\n", 5) if line.strip()), b"")
    # Most lines start with the same whitespace, which is much faster to test than their width.
    indentation, prefix = get_indentation(first_line), _get_leading_whitespace(first_line)
    enclosing_lines = []
    start = hunk.old_start + 1
    for line in range(min(hunk.old_start, len(code)), max(hunk.old_start - MAX_SCOPE_DISTANCE, 0), -1):
        if not indentation:
            break
        text = code[line - 1]
        if not text or text.startswith(prefix):
            continue
        if (width := get_indentation(text)) < indentation and not _UNSCOPED_LINE.match(text):
            if _CONTAINER.match(text):
                break
            enclosing_lines.append(line)
            start, indentation, prefix = line, width, _get_leading_whitespace(text)
    end = hunk.old_start + hunk.old_count
    if enclosing_lines or hunk.old_count:
        body_prefixes = prefix + b" ", prefix + b"\t"
        for text in code[end : end + MAX_SCOPE_DISTANCE]:
            is_inside = not text or text.startswith(body_prefixes) or get_indentation(text) > indentation
            if not is_inside and not _UNSCOPED_LINE.match(text):
                break
            end += 1
    return Scope(range(start, min(end, len(code)) + 1), enclosing_lines)


def _get_leading_whitespace(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]
