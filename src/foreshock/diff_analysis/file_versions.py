"""The exact text of a changed file's old and new versions. Everything is computed on first use."""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate
from math import ceil
from operator import itemgetter
from typing import NamedTuple

from foreshock.git.records import Hunk
from foreshock.languages.comments import WHITESPACE, CommentSyntax
from foreshock.languages.literals import LiteralLines, get_indentation
from foreshock.languages.whitespace import WhitespaceRules

MAX_SCOPE_DEPTH = 100

Position = tuple[int, float]
"""A line number and a column."""


class FileVersion:
    """The old or new side of `hunks`, with the lexer `states` of all its lines.

    `read_lines` returns the whole version. It is called only if the hunks cannot answer a question.
    """

    def __init__(
        self,
        hunks: list[Hunk],
        is_new: bool,
        syntax: CommentSyntax,
        rules: WhitespaceRules,
        states: bytes,
        read_lines: Callable[[], list[bytes]],
    ) -> None:
        self.rules = rules
        self._hunks, self._is_new, self._syntax, self._states = hunks, is_new, syntax, states
        self._read_lines = read_lines
        self._changed_lines: dict[int, bytes] = {}
        self._scopes: dict[Position, tuple[bytes, ...]] = {}
        self._last_searches: dict[float, tuple[int, Position | None]] = {}

    @cached_property
    def lines(self) -> list[bytes]:
        """All the lines of the version."""
        return self._read_lines()

    @cached_property
    def _literal_lines(self) -> LiteralLines:
        return self.rules.find_literal_lines(self.lines) if self.rules.find_literal_lines else {}

    @cached_property
    def _reversed_text(self) -> tuple[bytes, list[int]]:
        """The lines from last to first, which a pattern can search backward, and the offset of each."""
        lines = self.lines[::-1]
        text = b"\n".join([b"", *lines, b""])
        if b"\r" in text or b"\t" in text:
            text = text.replace(b"\r", b"").expandtabs()
            lines = text.split(b"\n")[1:-1]
        return text, list(accumulate([len(line) + 1 for line in lines], initial=0))

    def get_state(self, line: int) -> int:
        """Return the lexer state at the start of `line`."""
        return self._states[line - 2] if 2 <= line < len(self._states) + 2 else 0

    def get_text(self, line: int) -> bytes:
        """Return the text of `line`, without a carriage return at its end or a byte order mark."""
        text = self._changed_lines.get(line)
        if text is None:
            side = 2 * self._is_new
            index = bisect_left(self._hunks, line, key=itemgetter(side))
            hunk = self._hunks[index - 1] if index else Hunk(0, 0, 0, 0)
            start, count = (hunk.new_start, hunk.new_count) if side else (hunk.old_start, hunk.old_count)
            if start < line <= start + count:
                texts = (hunk.added if side else hunk.deleted).split(b"\n")
                self._changed_lines.update(enumerate(texts, start + 1))
                text = self._changed_lines[line]
            else:
                text = self.lines[line - 1]
        return (text.removeprefix(BOM_UTF8) if line == 1 else text).removesuffix(b"\r")

    def get_code(self, line: int) -> bytes:
        """Return the text of `line` without comments."""
        return self._syntax.strip_comments(self.get_text(line), self.get_state(line))[0]

    def get_literal(self, line: int) -> bytes | None:
        """Return the text of `line` if it is part of a multiline literal, and None otherwise."""
        state = self.get_state(line)
        if state and not state % 2:
            return self.get_text(line)
        if self._syntax.has_docstrings and not state:
            text = self.get_text(line)
            if text.find(b'"""') < 0 and text.find(b"'''") < 0:
                return None
        return self._literal_lines.get(line)

    def list_tokens(self, line: int) -> list[bytes]:
        """Return the tokens of `line`. Its part of a multiline literal is one token."""
        literal = self.get_literal(line)
        if literal is None:
            return self.rules.split_tokens(self.get_code(line))
        state = self.get_state(line)
        if state and not state % 2 and not self.get_state(line + 1):
            literal, closer, rest = self.get_code(line).partition(self._syntax.spans[state // 2 - 1].closer)
            return [literal + closer, *self.rules.split_tokens(rest)]
        return [literal]

    def find_previous_code(self, line: int) -> bytes:
        """Return the last non-blank code before `line`, without surrounding whitespace."""
        return next(filter(None, (self.get_code(number).strip() for number in range(line - 1, 0, -1))), b"")

    def list_scopes(self, line: int) -> tuple[bytes, ...]:
        """Return the lines that enclose `line` by indentation, outermost first and without whitespace."""
        text = self.get_text(line)
        return self._list_headers(self._find_parent(line, self._list_columns(text)[0]), MAX_SCOPE_DEPTH)

    def _list_headers(self, position: Position | None, max_depth: int) -> tuple[bytes, ...]:
        if position is None or not max_depth:
            return ()
        if position not in self._scopes:
            line, column = position
            header = (
                b"-" if column % 1 else self.get_code(line).translate(None, WHITESPACE + b"{}").lstrip(b"-")
            )
            self._scopes[position] = (
                *self._list_headers(self._find_parent(*position), max_depth - 1),
                header,
            )
        return self._scopes[position]

    def _find_parent(self, line: int, column: float) -> Position | None:
        """Return the last line and column at or before `line` that starts left of `column`."""
        if not column:
            return None
        text, offsets = self._reversed_text
        line_count = len(offsets) - 1
        # Queries mostly ascend, so a search stops where the last one for this column started.
        searched_line, parent = self._last_searches.get(column, (0, None))
        if searched_line > line:
            searched_line, parent = 0, None
        start, end = offsets[line_count - line], offsets[line_count - searched_line]
        for match in _compile_header_pattern(ceil(column)).finditer(text, start, end):
            number = line_count - bisect_left(offsets, match.start())
            columns = [left for left in self._list_columns(self.lines[number - 1]) if left < column]
            if columns and not self.get_state(number):
                parent = number, columns[-1]
                break
        self._last_searches[column] = line, parent
        return parent

    def _list_columns(self, text: bytes) -> list[float]:
        """Return the columns at which `text` opens a scope: each YAML list marker, then its content."""
        text = text.expandtabs()
        columns: list[float] = []
        column = get_indentation(text)
        while text.startswith(b"- ", column) and len(columns) < MAX_SCOPE_DEPTH:
            # A list may have the same indentation as its key, and is still nested in it.
            columns.append(column + 0.5)
            column += 1 + get_indentation(text[column + 1 :])
        return [*columns, column]


@lru_cache(maxsize=256)
def _compile_header_pattern(column: int) -> re.Pattern[bytes]:
    """Return the pattern of a line that starts left of `column`, and is no comment, label or brace."""
    return re.compile(rb"\n {0,%d}+(?![\s#]|/[/*]|\{ *$|(?:public|protected|private):)" % (column - 1), re.M)


class FileVersions(NamedTuple):
    """Both versions of a changed file."""

    old: FileVersion
    new: FileVersion


def split_lines(content: bytes) -> list[bytes]:
    """Split `content` into the lines that git counts."""
    return content.removesuffix(b"\n").split(b"\n") if content else []


def apply_hunks(old_lines: list[bytes], hunks: list[Hunk]) -> list[bytes]:
    """Return the lines of the version that `hunks` make of `old_lines`."""
    lines, copied_count = [], 0
    for hunk in hunks:
        lines += old_lines[copied_count : hunk.old_start]
        lines += hunk.added.split(b"\n") if hunk.new_count else ()
        copied_count = hunk.old_start + hunk.old_count
    return lines + old_lines[copied_count:]
