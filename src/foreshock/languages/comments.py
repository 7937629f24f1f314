"""Removes comments from a range of lines, starting from a lexer state."""

import re
from functools import cached_property
from heapq import heapify, heappop, heapreplace
from typing import NamedTuple

WHITESPACE = b" \t\r\f\v"
_SINGLE_LINE_STRING = rb""""(?:[^"\\\n]++|\\[^\n])*+"?|'(?:[^'\\\n]++|\\[^\n])*+'?"""
_DIRECTIVE = re.compile(
    rb"""
      \#(?: ![\ ]?/ | \[[\w\\]+[\](,] | \[\s*$ | cloud-config | SBATCH | PBS\b | [Rr]equires\ - | compdef
          | \s*(?:syntax|escape|check)\s*= | \s*(?:-\*-.*)?(?:en)?coding[:=]
          | \s*(?:frozen_string_literal|cython|distutils): )
    | //(?: go:\w | \s*\+(?:build|kubebuilder|k8s) | export\ \w | /\s*<(?:reference|amd-) | \s*@jsx | >\ using
          | \s*swift-tools-version | \s*@dart\s*= )
    | /\*(?: \+\ ?[A-Z] | !\d | \*?\s*@jsx | \s*webpack[A-Z] | \s*[@\#]__PURE__ )
    | --\s*(?: \+goose | \+migrate | migrate: | changeset\ \S+: )
    | \{-\# | <!--(?:\[if|\#)
    """,
    re.VERBOSE | re.MULTILINE,
)
"""A comment that a compiler, interpreter or other program executes."""


class MultilineDelimiter(NamedTuple):
    """The delimiters of a comment or string that can span several lines."""

    opener: bytes
    closer: bytes
    is_comment: bool
    is_docstring: bool = False
    """If true, the span is a comment at the start of a line, and a string elsewhere."""


class CommentSyntax:
    """A comment lexer for a language with the line comment `markers` and the multiline delimiters `spans`.

    If `requires_leading_space` is true, a marker counts only after whitespace or at the start of a line.
    The lexer state is 0 in code. Inside `spans[n]` it is `2n + 1` for a comment and `2n + 2` for a string.
    """

    def __init__(
        self,
        *markers: bytes,
        spans: tuple[MultilineDelimiter, ...] = (),
        requires_leading_space: bool = False,
    ) -> None:
        self.markers, self.spans, self.requires_leading_space = markers, spans, requires_leading_space
        self.openers = (*markers, *(span.opener for span in spans))
        self.has_docstrings = any(span.is_docstring for span in spans)

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        """The pattern that skips code and single-line strings, then captures one comment or span."""
        marker = b"|".join(map(re.escape, self.markers)) or b"(?!)"
        # A marker after a backslash, and `://`, are part of a regular expression or a URL.
        lookbehind = rb"(?<!\S)" if self.requires_leading_space else rb"(?<!\\)(?!(?<=:)//)"
        marker = rb"%s(?:%s)" % (lookbehind, marker)
        opening = b"|".join([marker, *(re.escape(span.opener) for span in self.spans)])
        special_bytes = re.escape(bytes({opener[0] for opener in self.openers} | set(b"\"'")))
        span_patterns = b"".join(b"|(%s)" % _build_span_pattern(span) for span in self.spans)
        code = rb"(?:[^%s]++|(?!%s)(?:%s|.))*+" % (special_bytes, opening, _SINGLE_LINE_STRING)
        return re.compile(
            code + rb"(?:(?!%s)(%s[^\r\n]*)%s|\Z)" % (self._build_opener_pattern(), marker, span_patterns),
            re.DOTALL,
        )

    def _build_opener_pattern(self) -> bytes:
        return b"|".join(re.escape(span.opener) for span in self.spans) or b"(?!)"

    def strip_comments(self, text: bytes, state: int = 0) -> tuple[bytes, bytearray | None]:
        """Remove comments from `text`, which starts in the lexer `state`. Keep newlines and directives.

        Return the text and the state at the end of each line, or None if all of those states are 0.
        """
        if not 0 < state <= 2 * len(self.spans):  # A larger state is from a file renamed across languages.
            return self._scan_text(text, self.openers)
        prefix = (b"" if state % 2 else b"=") + self.spans[(state - 1) // 2].opener
        code, states = self._scan_text(prefix + text, self.openers)
        return code[0 if state % 2 else len(prefix) :], states

    def compute_states(self, text: bytes) -> bytearray | None:
        """Return the states that `strip_comments` gives for `text`, without visiting every line comment."""
        return self._scan_text(text, self.openers[len(self.markers) :])[1]

    def _scan_text(self, text: bytes, openers: tuple[bytes, ...]) -> tuple[bytes, bytearray | None]:
        """Strip `text` and compute its states, skipping the lines that have none of `openers`."""
        # `find` is over 20 times as fast as a pattern. `in` first tries to convert its operand to an integer.
        upcoming = [(offset, opener) for opener in openers if (offset := text.find(opener)) >= 0]
        if not upcoming:
            return text, None
        heapify(upcoming)
        code_parts: list[bytes] = []
        states, match_next = None, self._pattern.match
        copied_offset = counted_offset = line_index = end = 0
        while upcoming:
            offset, opener = upcoming[0]
            if offset < end:
                if (offset := text.find(opener, end)) < 0:
                    heappop(upcoming)
                else:
                    heapreplace(upcoming, (offset, opener))
                continue
            # Outside a span, every line starts in the state 0.
            match = match_next(text, text.rfind(b"\n", end, offset) + 1 or end)
            if match is None or (group := match.lastindex) is None:
                break
            start, end = match.span(group)
            is_comment, newline_count = True, 0
            if group > 1:
                span = self.spans[group - 2]
                is_comment = span.is_comment or (span.is_docstring and _is_at_line_start(text, start))
                newline_count = text.count(b"\n", start, end)
                is_open = not text.endswith(span.closer, start + len(span.opener), end)
                if open_line_count := newline_count + is_open:
                    line_index += text.count(b"\n", counted_offset, start)
                    counted_offset = start
                    states = states or bytearray(text.count(b"\n") + 1)
                    states[line_index : line_index + open_line_count] = (
                        bytes([2 * group - 2 - is_comment]) * open_line_count
                    )
            if is_comment and (newline_count or not _DIRECTIVE.match(text, start)):
                code_parts += (text[copied_offset:start], b"\n" * newline_count)
                copied_offset = end
        code_parts.append(text[copied_offset:])
        return b"".join(code_parts), states


def _build_span_pattern(span: MultilineDelimiter) -> bytes:
    """Return the pattern of `span` up to its closer or the end of the text. Only a string has escapes."""
    closer, first_byte = re.escape(span.closer), re.escape(span.closer[:1])
    plain_text = rb"[^%s]++" % first_byte if span.is_comment else rb"[^\\%s]++|\\." % first_byte
    return rb"%s(?:%s|(?!%s).)*+(?:%s|\Z)" % (re.escape(span.opener), plain_text, closer, closer)


def _is_at_line_start(text: bytes, offset: int) -> bool:
    line_prefix = text[max(offset - 200, 0) : offset].rpartition(b"\n")[2]
    return line_prefix.strip() in (b"", b"r", b"u")


def split_stripped_lines(text: bytes) -> list[bytes]:
    """Split `text` into lines, and remove all whitespace from each."""
    return text.translate(None, WHITESPACE).split(b"\n")
