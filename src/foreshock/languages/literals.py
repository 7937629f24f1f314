"""Finds the lines of heredocs, block scalars and other literals whose delimiters depend on their context."""

import re
from collections.abc import Iterable
from operator import itemgetter

LiteralLines = dict[int, bytes]
"""The text that each line contributes to a multiline literal, by line number."""

MAX_LINE_BYTES = 2000
"""A longer line is not tokenized, because some patterns take quadratic time."""

# `in` is several times as fast with an integer as with `bytes`.
_LESS_THAN, _GREATER_THAN, _PIPE = b"<>|"
_HEREDOC_START = re.compile(rb"""(?<!<)<<([-~<]?)[ \t]*\\?["']?([A-Za-z_\x80-\xff][\w\x80-\xff-]*)""")
_SHELL_TOKEN = re.compile(rb"""(?<!\S)#.*|\\.|("(?:\\.|[^"\\])*+"|'[^']*+')""")
_BLOCK_SCALAR_START = re.compile(rb"([ -]*)(?:[^#]*:\s+|(?<=- ))(?:[!&]\S*\s+)*[|>][-+\d]*\s*(?:#.*)?")
_TRIPLE_QUOTED = re.compile(rb'''"""(?:[^"]++|"(?!""))*+"""|\'\'\'(?:[^']++|'(?!\'\'))*+\'\'\'''')
_PREFORMATTED_ELEMENT = re.compile(rb"<(?:pre|textarea)\b(.*?)(?:</(?:pre|textarea)>|\Z)", re.DOTALL)


def get_indentation(line: bytes) -> int:
    """Return the number of whitespace bytes at the start of `line`."""
    return len(line) - len(line.lstrip())


def find_heredocs(lines: list[bytes]) -> LiteralLines:
    """Return the bodies of the terminated heredocs in `lines`, except for Terraform descriptions."""
    starts = [(index, _HEREDOC_START.search(line)) for index, line in enumerate(lines) if _LESS_THAN in line]
    literal_lines: LiteralLines = {}
    markers = [line.strip().rstrip(b";,)") for line in lines] if any(map(itemgetter(1), starts)) else []
    known_markers, end = set(markers), -1
    for index, match in starts:
        if match and index > end and match[2] in known_markers:
            try:
                end = markers.index(match[2], index + 1)
            except ValueError:
                known_markers.remove(match[2])
                continue
            if lines[index].split(b"=")[0].strip() != b"description":
                literal_lines |= _extract_body(lines, index + 1, end, is_dedented=bool(match[1]))
    return literal_lines


def find_shell_literals(lines: list[bytes]) -> LiteralLines:
    """Return the heredoc bodies and the multiline quoted strings of the shell script `lines`."""
    heredoc_lines = find_heredocs(lines)
    text = b"\n".join([b"" if number in heredoc_lines else line for number, line in enumerate(lines, 1)])
    spans = (match.span(1) for match in _SHELL_TOKEN.finditer(text) if b"\n" in (match[1] or b""))
    return _extract_spans(lines, text, spans) | heredoc_lines


def find_block_scalars(lines: list[bytes]) -> LiteralLines:
    """Return the bodies of the block scalars in the YAML `lines`, without their common indentation."""
    literal_lines: LiteralLines = {}
    end = 0
    for index, line in enumerate(lines):
        is_candidate = (
            index >= end and (_PIPE in line or _GREATER_THAN in line) and len(line) <= MAX_LINE_BYTES
        )
        if is_candidate and (match := _BLOCK_SCALAR_START.fullmatch(line)):
            parent_indentation = len(match[1]) if b":" in line else get_indentation(line)
            end = index + 1
            for next_index in range(index + 1, len(lines)):
                if lines[next_index].strip():
                    if get_indentation(lines[next_index]) <= parent_indentation:
                        break
                    end = next_index + 1
            literal_lines |= _extract_body(lines, index + 1, end, is_dedented=True)
    return literal_lines


def find_string_arguments(lines: list[bytes]) -> LiteralLines:
    """Return the triple-quoted strings in the Python `lines` that start a line, but are not docstrings."""
    text = b"\n".join(lines)
    spans = []
    for match in _TRIPLE_QUOTED.finditer(text):
        previous_text, _, prefix = text[max(match.start() - 200, 0) : match.start()].rpartition(b"\n")
        previous_line = previous_text.rpartition(b"\n")[2].partition(b"#")[0].rstrip()
        if len(prefix.strip()) <= 1 and previous_line.endswith((b"(", b"[", b",", b"=", b"+", b"\\")):
            spans.append(match.span())
    return _extract_spans(lines, text, spans)


def find_preformatted_elements(lines: list[bytes]) -> LiteralLines:
    """Return the `pre` and `textarea` elements in the HTML `lines`."""
    text = b"\n".join(lines)
    return _extract_spans(lines, text, (match.span() for match in _PREFORMATTED_ELEMENT.finditer(text)))


def _extract_body(lines: list[bytes], start: int, end: int, is_dedented: bool) -> LiteralLines:
    body = [line.removesuffix(b"\r") for line in lines[start:end]]
    margin = min([get_indentation(line) for line in body if line.strip()], default=0) if is_dedented else 0
    return {number: line[margin:] for number, line in enumerate(body, start + 1)}


def _extract_spans(lines: list[bytes], text: bytes, spans: Iterable[tuple[int, int]]) -> LiteralLines:
    """Return the `lines` that the byte ranges `spans` of `text` overlap, without the first one's margin."""
    literal_lines: LiteralLines = {}
    index = offset = 0
    for start, end in spans:
        index += text.count(b"\n", offset, start)
        offset = start
        literal_lines |= _extract_body(lines, index, index + text.count(b"\n", start, end) + 1, False)
        literal_lines[index + 1] = literal_lines[index + 1].lstrip()
    return literal_lines
