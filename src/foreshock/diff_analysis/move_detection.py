"""Detects runs of lines that a commit deleted at one location and added at another."""

from typing import NamedTuple

from foreshock.diff_analysis.equivalence import have_same_scope, have_same_tokens
from foreshock.diff_analysis.records import FileAnalysis
from foreshock.languages.literals import get_indentation

# The thresholds of `git blame -M -C`: shorter runs, such as a single `return`, match by chance.
MIN_CHARACTERS_WITHIN_FILE = 20
MIN_CHARACTERS_BETWEEN_FILES = 40
MAX_CANDIDATES = 6


class DeletedCode(NamedTuple):
    """A file's deleted lines before move detection, as parallel lists."""

    file: FileAnalysis
    lines: list[int]
    code: list[bytes]


MoveCandidate = tuple[DeletedCode, int]
"""Deleted lines, and the offset in them at which a moved run may start."""


def detect_moves(files: list[FileAnalysis]) -> None:
    """Reclassify the added and deleted lines of `files` that form matching runs as moved."""
    all_deleted_code = set[bytes]().union(*[file.deleted_code.values() for file in files])
    if not all_deleted_code:
        return
    common_code = {code for file in files for code in all_deleted_code.intersection(file.added_code.values())}
    if not common_code:
        return
    candidates_by_code: dict[bytes, list[MoveCandidate]] = {}
    candidates_by_file: dict[tuple[int, bytes], list[MoveCandidate]] = {}
    for file in files:
        if common_code.isdisjoint(file.deleted_code.values()):
            continue
        deleted = DeletedCode(file, list(file.deleted_code), list(file.deleted_code.values()))
        for offset, code in enumerate(deleted.code):
            if code in common_code:
                candidates_by_code.setdefault(code, []).append((deleted, offset))
                candidates_by_file.setdefault((file.index, code), []).append((deleted, offset))
    for file in files:
        lines, added_code = list(file.added_code), list(file.added_code.values())
        next_offset = 0
        for offset, code in enumerate(added_code):
            if offset >= next_offset and code in common_code:
                candidates = candidates_by_file.get((file.index, code)) or candidates_by_code[code]
                run_length = _mark_longest_run(file, lines, added_code, offset, candidates[:MAX_CANDIDATES])
                next_offset = offset + run_length


def _mark_longest_run(
    file: FileAnalysis, lines: list[int], code: list[bytes], offset: int, candidates: list[MoveCandidate]
) -> int:
    """Mark the longest matching run from `offset` as moved, and return its length, or 0 if too short.

    A line of the run stays a change if it enters another scope, or if its whitespace changes a token.
    """
    best_candidate, best_rank = candidates[0], (0, False)
    for candidate in candidates:
        (source, old_lines, old_code), start = candidate
        length, max_length = 1, min(len(code) - offset, len(old_code) - start)
        while length < max_length and code[offset + length] == old_code[start + length]:
            length += 1
        if (rank := (length, old_lines[start] in source.deleted_code)) > best_rank:
            best_candidate, best_rank = candidate, rank
    ((source, old_lines, _), start), length = best_candidate, best_rank[0]
    min_characters = MIN_CHARACTERS_WITHIN_FILE if source is file else MIN_CHARACTERS_BETWEEN_FILES
    if sum(map(len, code[offset : offset + length])) < min_characters:
        return 0
    assert source.versions
    assert file.versions
    old, new = source.versions.old, file.versions.new
    checked_shift, is_same_scope = None, False
    for line, old_line in zip(
        lines[offset : offset + length], old_lines[start : start + length], strict=True
    ):
        # Lines that shift together keep their nesting, so the scope of the first decides for the others.
        shift = line - old_line, get_indentation(new.get_text(line)) - get_indentation(old.get_text(old_line))
        if shift != checked_shift:
            checked_shift, is_same_scope = shift, have_same_scope(old, old_line, new, line)
        if is_same_scope and have_same_tokens(old, old_line, new, line):
            file.mark_moved_in(line, source.index, old_line)
            source.mark_moved_out(old_line)
    return length
