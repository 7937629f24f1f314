"""Separates the old lines that a fix repairs from those that it edits incidentally."""

import re
from typing import NamedTuple

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.git.records import Hunk
from foreshock.languages.registry import get_extension

MAX_MOVED_LINES = 20
"""Moving up to this many lines fixes an order. More lines are a refactoring."""
UNORDERED_EXTENSIONS = frozenset(("tf", "tofu", "tfvars", "hcl", "json", "toml", "ini", "properties"))

# Matches lines without whitespace.
_INCIDENTAL_LINE = re.compile(
    rb"(?:\W*+(?:else|end|try|fi|done|endif)?\W*+$"
    rb"|#include|import[\w.,{}*]++(?:[;\"']|$)|from[\w.]+import|using[\w.]++;|description=)"
)


class EditedLines(NamedTuple):
    """The old line numbers that a fix edits in one file, and the new line numbers of its new code."""

    rewritten: set[int]
    incidental: set[int]
    moved: set[int]
    added: set[int]


def is_incidental_line(stripped_line: bytes) -> bool:
    """Return whether `stripped_line`, which has no whitespace, is an import, a description or punctuation."""
    return _INCIDENTAL_LINE.match(stripped_line) is not None


def classify_edited_lines(file: FileAnalysis) -> EditedLines:
    """Classify the lines that `file` adds and deletes."""
    old_texts = {line: text.rstrip(b",") for line, text in file.deleted_code.items()}
    new_texts = {line: text.rstrip(b",") for line, text in file.added_code.items()}
    # Move detection skips short lines, and lines whose trailing comma changed.
    kept_texts = set(old_texts.values()).intersection(new_texts.values())
    changed = {line for line, text in old_texts.items() if text not in kept_texts}
    added = {line for line, text in new_texts.items() if text not in kept_texts}
    for edit in file.block_edits:
        if edit.is_cosmetic and edit.before_file_index == file.index:
            changed.difference_update(edit.deleted_lines)
    incidental = {line for line in changed if is_incidental_line(old_texts[line])}
    moved: set[int] = set()
    if get_extension(file.path) not in UNORDERED_EXTENSIONS:
        new_code = set(file.added_code.values())
        moved_code = {line: text for line, text in file.deleted_code.items() if text in new_code}
        reordered = [
            line for line, text in (moved_code | file.moved_out_code).items() if not is_incidental_line(text)
        ]
        if len(reordered) <= MAX_MOVED_LINES:
            moved.update(reordered)
    return EditedLines(changed - incidental, incidental, moved, added)


def get_old_lines(hunk: Hunk) -> range:
    """Return the numbers of the lines that `hunk` deletes."""
    return range(hunk.old_start + 1, hunk.old_start + hunk.old_count + 1)


def get_new_lines(hunk: Hunk) -> range:
    """Return the numbers of the lines that `hunk` adds."""
    return range(hunk.new_start + 1, hunk.new_start + hunk.new_count + 1)
