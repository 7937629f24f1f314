"""A commit's hunks, reduced to the lines that can identify a fix."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foreshock.diff_analysis.file_versions import FileVersion, FileVersions
    from foreshock.diff_analysis.records import CodeLines, FileAnalysis
    from foreshock.git.records import Hunk
    from foreshock.history.changes import Change, FileChange

_PUNCTUATION = re.compile(rb"[^\w\x80-\xff]*+(?:end|fi|done|esac|endif|EO[FT])?[^\w\x80-\xff]*+")
_IMPORT = re.compile(rb"\s*(?:import\b|from\s+\S+\s+import\b|#\s*include\b|(?:use|using)\s+[\w.:\\]+[;{])")
_GO_IMPORT = re.compile(rb'\s*(?:import\b|(?:[\w.]+ )?"[\w./-]+"\s*$)')


@dataclass(frozen=True, eq=False)
class Edit:
    """A hunk without its moves, formatting, comments and lines of punctuation."""

    file: FileAnalysis
    file_change: FileChange
    versions: FileVersions
    hunk: Hunk
    removed: CodeLines
    inserted: CodeLines

    def locate(self) -> tuple[str, int, str | None]:
        """Return the file, line and Terraform block. A deletion is located at the line before it."""
        line = next(iter(self.inserted), max(self.hunk.new_start, 1))
        outline = self.file.outline if self.inserted else self.file.old_outline
        block_line = next(iter(self.inserted or self.removed))
        blocks = outline.blocks if outline else ()
        addresses = (block.address for block in blocks if block.start_line <= block_line <= block.end_line)
        return self.file.path, line, next(addresses, None)

    @property
    def line_count(self) -> int:
        """The number of removed and inserted lines."""
        return len(self.removed) + len(self.inserted)

    @property
    def is_whole_file(self) -> bool:
        """Whether the hunk creates or deletes its file."""
        return self.file.old_path is None or self.file.diff.blob is None

    @cached_property
    def is_import(self) -> bool:
        """Whether every line of the edit is an import statement."""
        pattern = _GO_IMPORT if self.file.path.endswith(".go") else _IMPORT
        sides = zip(self.versions, (self.removed, self.inserted), strict=True)
        return all(pattern.match(version.get_text(line)) for version, lines in sides for line in lines)

    @cached_property
    def neighbors(self) -> tuple[bytes, bytes]:
        """The nearest lines before and after the hunk that are more than punctuation, without whitespace."""
        old, end = self.versions.old, self.hunk.old_start + self.hunk.old_count
        return (
            _find_significant_code(old, range(self.hunk.old_start, 0, -1)),
            _find_significant_code(old, range(end + 1, len(old.lines) + 1)),
        )


def list_edits(change: Change, files: Iterable[FileAnalysis]) -> list[Edit]:
    """Return the edits of `files`, which belong to `change`."""
    edits = []
    for file in files:
        for hunk in file.diff.hunks:
            removed = _select_significant_lines(file.deleted_code, hunk.old_start, hunk.old_count)
            inserted = _select_significant_lines(file.added_code, hunk.new_start, hunk.new_count)
            if file.versions and (removed or inserted):
                removed, inserted = _drop_reindented_lines(file.versions, removed, inserted)
                edits.append(Edit(file, change.files[file.index], file.versions, hunk, removed, inserted))
    return edits


def locate_edits(edits: Iterable[Edit]) -> tuple[str, int, str | None]:
    """Return the file, line and Terraform block of the largest of `edits`."""
    return max(edits, key=lambda edit: edit.line_count).locate()


def count_removed_lines(edits: Iterable[Edit]) -> Counter[bytes]:
    """Return how often `edits` remove each line."""
    return Counter(code for edit in edits for code in edit.removed.values())


def count_inserted_lines(edits: Iterable[Edit]) -> Counter[bytes]:
    """Return how often `edits` insert each line."""
    return Counter(code for edit in edits for code in edit.inserted.values())


def count_characters(lines: Counter[bytes]) -> int:
    """Return the total length of `lines`."""
    return sum(len(code) * count for code, count in lines.items())


def _select_significant_lines(lines: CodeLines, start: int, count: int) -> CodeLines:
    numbers = range(start + 1, start + count + 1)
    return {line: code for line in numbers if (code := lines.get(line)) and not _PUNCTUATION.fullmatch(code)}


def _drop_reindented_lines(
    versions: FileVersions, removed: CodeLines, inserted: CodeLines
) -> tuple[CodeLines, CodeLines]:
    """Drop the lines on both sides. If no others exist, whitespace is the edit, so return the exact text."""
    common_code = set(removed.values()).intersection(inserted.values())
    if not common_code:
        return removed, inserted
    old, new = (
        {line: code for line, code in lines.items() if code not in common_code}
        for lines in (removed, inserted)
    )
    if old or new:
        return old, new
    return (
        {line: versions.old.get_code(line).rstrip() for line in removed},
        {line: versions.new.get_code(line).rstrip() for line in inserted},
    )


def _find_significant_code(version: FileVersion, lines: range) -> bytes:
    codes = (b"".join(version.get_code(line).split()) for line in lines)
    return next((code for code in codes if not _PUNCTUATION.fullmatch(code)), b"")
