"""Collects the evidence on the old lines of one file that a fix edits."""

import re
from collections.abc import Iterable
from itertools import islice

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.git.records import Hunk
from foreshock.history.message_words import hash_words
from foreshock.languages.notebooks import extract_source_lines
from foreshock.languages.registry import get_comment_syntax, get_extension
from foreshock.languages.terraform.blocks import Block
from foreshock.szz.records import CandidateKind, CandidateLine, Evidence, FileEvidence, FixWords
from foreshock.szz.rewritten_lines import (
    classify_edited_lines,
    get_new_lines,
    get_old_lines,
    is_incidental_line,
)
from foreshock.szz.scopes import Scope, find_scope

MAX_SEARCH_BYTES = 2 << 20
MAX_HUNKS = 12
MAX_HUNK_BYTES = 2000
MAX_CONTEXT_LINES = 8
MAX_IDENTIFIERS = 12
MAX_OCCURRENCES = 24
"""An identifier that occurs more often in a file is not rare."""
MAX_RELATED_LINES = 6
INCIDENTAL_HUNK_WEIGHT = 0.25

_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_WORD_BYTES = frozenset(byte for byte in range(128) if re.match(rb"\w", bytes([byte])))
_KEYWORDS = frozenset(
    b"and bool break case char const continue def default elif else end false for from function goto if "
    b"import in include int is let new nil none not null nullptr or return self sizeof static struct this "
    b"true unsigned var void while".split()
)


class FileSearch:
    """The `evidence` and `candidate_lines` of the main `file` of a fix, whose old content is `content`.

    The words of the changed code and of the enclosing function headers are added to `words`.
    """

    def __init__(self, file: FileAnalysis, content: bytes, words: FixWords) -> None:
        self.evidence = FileEvidence(file.index, is_main_file=True)
        self.candidate_lines: list[CandidateLine] = []
        self._file, self._words = file, words
        self._syntax = get_comment_syntax(file.path)
        content = content if len(content) <= MAX_SEARCH_BYTES else b""
        if get_extension(file.path) == "ipynb":
            content = b"\n".join(extract_source_lines(content.split(b"\n")))
        self._text = self._syntax.strip_comments(content)[0]
        self._code = self._text.split(b"\n")
        self._edits = classify_edited_lines(file)
        self._scope_lines: set[int] = set()
        self._insertions: list[tuple[range, set[bytes]]] = []
        self._changed_identifiers: set[bytes] = set()
        self._context_identifiers: set[bytes] = set()

    @property
    def changes_code(self) -> bool:
        """Whether the file has an edit that is neither a move nor incidental."""
        new_code = (self._file.added_code[line] for line in self._edits.added)
        return bool(self._edits.rewritten) or not all(map(is_incidental_line, new_code))

    def collect_evidence(self, message_identifiers: set[bytes]) -> None:
        """Search the file's hunks, then the uses of their identifiers and of `message_identifiers`."""
        edits = self._edits
        self.evidence.add_lines(Evidence.REWRITTEN, sorted(edits.rewritten))
        self.evidence.add_lines(Evidence.INCIDENTAL, sorted(edits.incidental))
        self.evidence.add_lines(Evidence.MOVED, sorted(edits.moved))
        self._add_candidates("rewritten", edits.rewritten)
        self._add_candidates("incidental", edits.incidental)
        self._add_candidates("moved", edits.moved)
        for hunk in self._file.diff.hunks[:MAX_HUNKS]:
            self._search_hunk(hunk)
        if self.evidence.lines:
            self._search_identifiers(message_identifiers)

    def _search_hunk(self, hunk: Hunk) -> None:
        edits, evidence, old_lines = self._edits, self.evidence, get_old_lines(hunk)
        rewritten = [line for line in old_lines if line in edits.rewritten]
        added = [line for line in get_new_lines(hunk) if line in edits.added]
        if not (
            rewritten or added or any(line in edits.moved or line in edits.incidental for line in old_lines)
        ):
            return
        is_insertion = bool(added) and not rewritten
        block = None
        if self._file.old_outline:
            block = self._find_extended_block(added) if is_insertion else self._find_block(hunk.old_start + 1)
            if block is None:
                return
        is_incidental = not rewritten and all(
            is_incidental_line(self._file.added_code[line]) for line in added
        )
        weight = INCIDENTAL_HUNK_WEIGHT if is_incidental else 1.0
        if block:
            scope = Scope(range(block.start_line, block.end_line + 1), [block.start_line])
        else:
            scope = find_scope(self._code, hunk)
        self._search_scope(scope, weight)
        bounds = scope.lines if block else range(1, len(self._code) + 1)
        adjacent = self._search_context(hunk, bounds, is_insertion, weight)
        if block and is_insertion and not is_incidental:
            self._add_candidates("block_context", [block.start_line, *adjacent])

        old_text = b"\n".join(self._code[hunk.old_start : old_lines.stop - 1])[:MAX_HUNK_BYTES]
        new_text = self._syntax.strip_comments(hunk.added[:MAX_HUNK_BYTES])[0]
        old_identifiers, new_identifiers = (
            set(_IDENTIFIER.findall(old_text)),
            set(_IDENTIFIER.findall(new_text)),
        )
        self._changed_identifiers |= old_identifiers ^ new_identifiers
        self._context_identifiers |= old_identifiers & new_identifiers
        if is_insertion and not is_incidental and not block:
            nearby = range(hunk.old_start + 1 - MAX_CONTEXT_LINES, old_lines.stop + MAX_CONTEXT_LINES)
            self._insertions.append(
                (scope.lines if scope.enclosing_lines else nearby, new_identifiers - old_identifiers)
            )
        if rewritten:
            evidence.add_lines(Evidence.REWRITTEN_HUNK, rewritten, 1 / len(rewritten))
            evidence.add_lines(Evidence.DELETED, () if added else rewritten, 1 / len(rewritten))
        removed_identifiers = old_identifiers - new_identifiers
        for line in (rewritten or adjacent)[:MAX_CONTEXT_LINES]:
            text = self._code[line - 1][:MAX_HUNK_BYTES] if line <= len(self._code) else b""
            if rewritten and not removed_identifiers.isdisjoint(_IDENTIFIER.findall(text)):
                evidence.add_lines(Evidence.REMOVED_IDENTIFIER, [line], 1 / len(rewritten))
            if shared_count := len(self._words.subject and self._words.subject & hash_words(text)):
                evidence.add_lines(Evidence.MESSAGE_WORDS, [line], shared_count / len(rewritten or adjacent))

    def _search_scope(self, scope: Scope, weight: float) -> None:
        code = self._code
        lines = [line for line in scope.lines if line <= len(code) and len(code[line - 1].strip()) > 1]
        self._scope_lines.update(lines)
        self.evidence.add_lines(Evidence.SAME_FUNCTION, lines, weight / (len(lines) or 1))
        self.evidence.add_lines(Evidence.ENCLOSING_STATEMENT, scope.enclosing_lines[:-1][:2], weight)
        self.evidence.add_lines(Evidence.FUNCTION_HEADER, scope.enclosing_lines[-1:], weight)
        for line in scope.enclosing_lines[-1:]:
            self._words.function_headers.update(hash_words(code[line - 1][:200].partition(b"(")[0]))

    def _search_context(self, hunk: Hunk, bounds: range, is_insertion: bool, weight: float) -> list[int]:
        """Record the code within `bounds` around `hunk`, and return the closest line on each side."""
        code, adjacent = self._code, []
        last_line = min(bounds.stop - 1, len(code))
        above = range(min(hunk.old_start, last_line), bounds.start - 1, -1)
        below = range(max(hunk.old_start + hunk.old_count + 1, bounds.start), last_line + 1)
        kind = Evidence.NEAR_INSERTION if is_insertion else Evidence.NEAR_REWRITE
        for side, side_kind in ((above, Evidence.ABOVE_INSERTION), (below, Evidence.BELOW_INSERTION)):
            lines = list(
                islice((line for line in side if len(code[line - 1].strip()) > 2), MAX_CONTEXT_LINES)
            )
            self.evidence.add_lines(kind, lines, weight / MAX_CONTEXT_LINES)
            self.evidence.add_lines(kind, lines[:3], weight / 3)
            if is_insertion:
                self.evidence.add_lines(side_kind, lines[:1], weight)
                adjacent += lines[:1]
        return adjacent

    def _search_identifiers(self, message_identifiers: set[bytes]) -> None:
        evidence, changed = self.evidence, self._changed_identifiers
        self._words.changed_code.update(hash_words(b" ".join(_select_identifiers(changed))))
        related_lines: set[int] = set()
        for identifier in _select_identifiers(changed):
            if lines := self._find_identifier_lines(identifier):
                local_lines = [line for line in lines if line in self._scope_lines]
                evidence.add_lines(Evidence.CHANGED_IDENTIFIER, lines, len(lines) ** -1.5)
                evidence.add_lines(Evidence.LOCAL_IDENTIFIER, local_lines, 1 / len(lines))
                evidence.add_lines(Evidence.FIRST_OCCURRENCE, lines[:1], len(lines) ** -0.5)
                for scope_lines, inserted_identifiers in self._insertions:
                    if identifier in inserted_identifiers and len(lines) <= MAX_RELATED_LINES:
                        related_lines.update(line for line in lines if line in scope_lines)
        self._add_candidates("related", related_lines)
        for kind, identifiers in (
            (Evidence.CONTEXT_IDENTIFIER, self._context_identifiers - changed),
            (Evidence.MESSAGE_IDENTIFIER, message_identifiers),
        ):
            for identifier in _select_identifiers(identifiers)[: MAX_IDENTIFIERS // 2]:
                if lines := self._find_identifier_lines(identifier):
                    evidence.add_lines(kind, lines, len(lines) ** -1.5)

    def _find_identifier_lines(self, identifier: bytes) -> list[int]:
        """Return the lines that contain `identifier` as a whole word, or none if it is frequent."""
        text = self._text
        offsets: list[int] = []
        start = text.find(identifier)
        for _ in range(2 * MAX_OCCURRENCES):
            if start < 0:
                break
            end = start + len(identifier)
            if _WORD_BYTES.isdisjoint(text[max(start - 1, 0) : start] + text[end : end + 1]):
                offsets.append(start)
            start = text.find(identifier, end)
        if start >= 0 or len(offsets) > MAX_OCCURRENCES:
            return []
        lines: dict[int, None] = {}
        line, counted_offset = 1, 0
        for offset in offsets:
            line += text.count(b"\n", counted_offset, offset)
            lines[line], counted_offset = None, offset
        return list(lines)

    def _add_candidates(self, kind: CandidateKind, lines: Iterable[int]) -> None:
        for line in sorted(lines):
            block = self._find_block(line)
            self.candidate_lines.append(CandidateLine(self._file.index, line, kind, block and block.address))

    def _find_block(self, old_line: int) -> Block | None:
        blocks = self._file.old_outline.blocks if self._file.old_outline else ()
        return next((block for block in blocks if block.start_line <= old_line <= block.end_line), None)

    def _find_extended_block(self, added_lines: list[int]) -> Block | None:
        """Return the old version of the Terraform block that gains `added_lines`, unless the block is new."""
        for edit in self._file.block_edits:
            is_edited_here = edit.before_file_index == self._file.index and not edit.is_cosmetic
            if is_edited_here and not set(edit.added_lines).isdisjoint(added_lines):
                return edit.before
        return None


def _select_identifiers(identifiers: set[bytes]) -> list[bytes]:
    """Return the longest of `identifiers` that are not keywords, since long names tend to be rare."""
    names = (name for name in identifiers if name.lower() not in _KEYWORDS)
    return sorted(names, key=lambda name: (-len(name), name))[:MAX_IDENTIFIERS]
