"""Tells a move, a rewrite or the deletion of a feature from the reversal of an earlier edit."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz, process

from foreshock.diff_analysis.file_versions import FileVersion
from foreshock.findings.history.edits import Edit
from foreshock.languages.literals import get_indentation

MIN_SIMILARITY = 80
"""The percentage from which one line counts as an edited version of another."""

_IDENTIFIER = re.compile(rb"[A-Za-z_]\w{2,}")


def is_fix_kept(edits: list[Edit], earlier: Edit, new_lines: list[bytes]) -> bool:
    """Whether the lines that `earlier` inserted moved to `new_lines`, or its new names stay in `edits`."""
    if earlier.inserted and all(code in new_lines for code in earlier.inserted.values()):
        return True
    old, new = earlier.versions
    new_names = list_names(new, earlier.inserted) - list_names(old, earlier.removed)
    return bool(new_names) and any(
        new_names <= list_names(edit.versions.new, edit.inserted) for edit in edits
    )


def list_names(version: FileVersion, lines: Iterable[int]) -> set[bytes]:
    return {name for line in lines for name in _IDENTIFIER.findall(version.get_code(line))}


def is_enclosing_code_deleted(edit: Edit, first_line: int, earlier: Edit) -> bool:
    """Whether `edit` also deletes the unit around `first_line`, or lines that `earlier` did not insert."""
    inserted, get_text = set(earlier.inserted.values()), edit.versions.old.get_text
    other_lines = [line for line, code in edit.removed.items() if code not in inserted]
    indentation = get_indentation(get_text(first_line))
    # Other lines may be later versions of the inserted ones.
    edited_count = len(inserted.difference(edit.file.deleted_code.values()))
    return len(other_lines) - len(edit.inserted) > edited_count or any(
        line < first_line and get_indentation(get_text(line)) < indentation for line in other_lines
    )


def is_fixed_code_deleted(edit: Edit, earlier: Edit) -> bool:
    """Whether the lines of `earlier` use a name that predates them and that the file of `edit` has lost."""
    names = list_names(earlier.versions.new, earlier.inserted)
    before_fix, after_change = (
        _IDENTIFIER.findall(b" ".join(version.lines)) for version in (earlier.versions.old, edit.versions.new)
    )
    return bool(names.intersection(before_fix).difference(after_change))


def is_replacement(edit: Edit, earlier: Edit) -> bool:
    """Whether `edit` inserts a line that is no edited version of a line next to those of `earlier`."""
    inserted = set(earlier.inserted.values())
    other_lines = [code for code in edit.removed.values() if code not in inserted]
    return not all(has_similar_line(code, other_lines) for code in edit.inserted.values())


def has_similar_line(code: bytes, lines: list[bytes]) -> bool:
    return process.extractOne(code, lines, scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY) is not None
