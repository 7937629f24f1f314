"""Separates a file's substantive edits from edits to whitespace and comments."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from rapidfuzz.distance import Indel

from foreshock.diff_analysis.equivalence import are_hunk_sides_equivalent, are_lines_equivalent
from foreshock.diff_analysis.file_versions import FileVersion, FileVersions
from foreshock.diff_analysis.records import CodeLines, FileAnalysis, SkipReason
from foreshock.git.records import FileDiff, Hunk
from foreshock.languages.comments import WHITESPACE
from foreshock.languages.registry import COMMENT_SYNTAXES, get_extension

HunkCode = list[tuple[list[bytes], list[bytes]]]
"""Each hunk's deleted and added lines, with comments and whitespace stripped."""

SNIFFED_BYTES = 400
MAX_ALIGNMENT_CELLS = 20_000**2

_OPTIONAL_PUNCTUATION = b",'\""
"""The characters that some formatters add, remove or exchange."""
_SOPS_VALUE = re.compile(
    rb"""^[ \t{-]*(?:"?[\w.-]+"?[ \t]*[:=][ \t]*)?"?ENC\[AES256_GCM,data:[\w+/=]{2,}""", re.M
)
_SOPS_EXTENSIONS = frozenset({"yml", "yaml", "ini", "tfvars", "tf", "hcl"})
"""The languages with a comment syntax whose files sops encrypts."""
_LFS_POINTER = re.compile(rb"(version https://git-lfs\S+\n)?oid sha256:[0-9a-f]{64}")


class StrippedDiff(NamedTuple):
    """The code of a file's hunks, with the lexer states and old lines that were needed to compute it."""

    hunk_code: HunkCode
    old_states: bytes = b""
    new_states: bytes = b""
    old_lines: list[bytes] | None = None


def slice_hunk_code(hunks: list[Hunk], old_code: Sequence[bytes], new_code: Sequence[bytes]) -> HunkCode:
    """Return the lines of the whole files `old_code` and `new_code` that each of `hunks` covers."""
    return [
        (list(old_code[old_start : old_start + old_count]), list(new_code[new_start : new_start + new_count]))
        for old_start, old_count, new_start, new_count, _, _ in hunks
    ]


def detect_undiffable_content(diff: FileDiff) -> SkipReason | None:
    """Return the skip reason if `diff` holds a Git LFS pointer or ciphertext instead of real content."""
    if not (hunks := diff.hunks):
        return None
    first_hunk = hunks[0]
    prefix = (first_hunk.added or first_hunk.deleted)[:SNIFFED_BYTES]
    if first_hunk.new_start <= 1 and _LFS_POINTER.match(prefix):
        return SkipReason.LFS_POINTER
    if not first_hunk.new_start and prefix.startswith(b"$ANSIBLE_VAULT;"):
        return SkipReason.ENCRYPTED
    if b"ENC[" in prefix and _SOPS_VALUE.search(prefix):
        extension = get_extension(diff.path)
        if extension in _SOPS_EXTENSIONS or extension not in COMMENT_SYNTAXES:
            return SkipReason.ENCRYPTED
    return None


def classify_lines(file: FileAnalysis, versions: FileVersions, hunk_code: HunkCode) -> None:
    """Fill in `added_code`, `deleted_code` and `reformatted_lines` of `file` from `hunk_code`.

    Lines that differ without whitespace and comments are code. Only the others are compared in `versions`.
    """
    added_code, deleted_code = file.added_code, file.deleted_code
    for hunk, (old_code, new_code) in zip(file.diff.hunks, hunk_code, strict=True):
        old_lines = dict(compress(enumerate(old_code, hunk.old_start + 1), old_code)) if old_code else {}
        new_lines = dict(compress(enumerate(new_code, hunk.new_start + 1), new_code)) if new_code else {}
        if _have_same_code(old_lines, new_lines):
            _restore_literal_lines(versions.old, hunk.old_start, old_code, old_lines)
            _restore_literal_lines(versions.new, hunk.new_start, new_code, new_lines)
            if _have_same_code(old_lines, new_lines) and are_hunk_sides_equivalent(
                versions.old, list(old_lines), versions.new, list(new_lines)
            ):
                file.reformatted_lines.update(_pair_rewrapped_lines(old_lines, new_lines))
                continue
        deleted_code.update(old_lines)
        added_code.update(new_lines)
        if old_lines and new_lines:
            _match_unchanged_lines(file, versions, old_lines, new_lines)


def ignore_edits(file: FileAnalysis) -> None:
    """Treat each added line of `file` as a reformatting of the line it replaces, like `--ignore-rev`."""
    for hunk in file.diff.hunks:
        for offset in range(hunk.new_count if hunk.old_count else 0):
            if (line := hunk.new_start + offset + 1) in file.added_code:
                file.reformatted_lines[line] = hunk.old_start + min(offset + 1, hunk.old_count)
    file.added_code.clear()
    file.deleted_code.clear()


def _have_same_code(old_lines: CodeLines, new_lines: CodeLines) -> bool:
    """Return whether `old_lines` and `new_lines` join to one text, apart from `_OPTIONAL_PUNCTUATION`."""
    if not old_lines or not new_lines:
        return not any(code.strip(_OPTIONAL_PUNCTUATION) for code in (old_lines or new_lines).values())
    old_text, new_text = b"".join(old_lines.values()), b"".join(new_lines.values())
    return old_text.translate(None, _OPTIONAL_PUNCTUATION) == new_text.translate(None, _OPTIONAL_PUNCTUATION)


def _restore_literal_lines(version: FileVersion, start: int, code: list[bytes], lines: CodeLines) -> None:
    """Add to `lines` those from `start` that look blank or like comments in `code`, but are in a literal."""
    literal_lines = {
        line: literal.translate(None, WHITESPACE) or b" "
        for line, line_code in enumerate(code, start + 1)
        if not line_code and (literal := version.get_literal(line)) is not None
    }
    if literal_lines:
        sorted_lines = sorted((lines | literal_lines).items())
        lines.clear()
        lines.update(sorted_lines)


def _pair_rewrapped_lines(old_lines: CodeLines, new_lines: CodeLines) -> list[tuple[int, int]]:
    """Pair each of `new_lines` with the line in `old_lines` that contained its first character."""
    pairs, remaining_lines, unconsumed_length, old_line = [], iter(old_lines.items()), 0, 0
    for line, code in new_lines.items():
        while unconsumed_length <= 0:
            # Added trailing commas make the new lines longer than the old.
            old_line, old_code = next(remaining_lines, (old_line, code))
            unconsumed_length += len(old_code)
        pairs.append((line, old_line))
        unconsumed_length -= len(code)
    return pairs


def _match_unchanged_lines(
    file: FileAnalysis, versions: FileVersions, old_lines: CodeLines, new_lines: CodeLines
) -> None:
    """Mark as reformatted the longest sequence of `new_lines` that has equivalent `old_lines` in order."""
    common_code = set(old_lines.values()).intersection(new_lines.values())
    if not common_code:
        return
    code_ids = {code: code_id for code_id, code in enumerate(common_code)}
    old_numbers, new_numbers = (
        [line for line, code in lines.items() if code in code_ids] for lines in (old_lines, new_lines)
    )
    old_ids = [code_ids[old_lines[line]] for line in old_numbers]
    new_ids = [code_ids[new_lines[line]] for line in new_numbers]
    for old_offset, new_offset in _align_sequences(old_ids, new_ids):
        old_line, line = old_numbers[old_offset], new_numbers[new_offset]
        if are_lines_equivalent(versions.old, old_line, versions.new, line):
            file.reformatted_lines[line] = old_line
            del file.added_code[line], file.deleted_code[old_line]


def _align_sequences(old_ids: list[int], new_ids: list[int]) -> list[tuple[int, int]]:
    """Return the offsets of a longest common subsequence, or of equal items in place if it is too costly."""
    if old_ids == new_ids or len(old_ids) * len(new_ids) > MAX_ALIGNMENT_CELLS:
        pairs = enumerate(zip(old_ids, new_ids, strict=False))
        return [(offset, offset) for offset, (old_id, new_id) in pairs if old_id == new_id]
    matches = Indel.opcodes(old_ids, new_ids).as_matching_blocks()
    return [(match.a + offset, match.b + offset) for match in matches for offset in range(match.size)]
