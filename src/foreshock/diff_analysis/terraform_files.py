"""Parses the old and new versions of a changed Terraform file."""

from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from foreshock.diff_analysis.file_versions import apply_hunks, split_lines
from foreshock.diff_analysis.line_classifier import StrippedDiff, slice_hunk_code
from foreshock.diff_analysis.records import FileAnalysis, SkipReason
from foreshock.git.object_database import ObjectDatabase
from foreshock.languages.registry import TERRAFORM_JSON_SUFFIXES
from foreshock.languages.terraform import parse_outline
from foreshock.languages.terraform.blocks import Outline, TerraformParseError

MAX_CACHED_LINES = 500_000
ENTRY_OVERHEAD_LINES = 10


class ParsedFile(NamedTuple):
    """A blob's lines, with its outline or the reason that it has none."""

    lines: list[bytes]
    outline: Outline | None
    skip_reason: SkipReason | None = None
    parse_error: str | None = None


class OutlineCache:
    """Parsed blobs by id. A new blob's text is its parent's with the hunks applied, so few blobs are read."""

    def __init__(self, objects: ObjectDatabase) -> None:
        self._objects = objects
        self._files: LRUCache[tuple[str, bool], ParsedFile] = LRUCache(
            MAX_CACHED_LINES,
            getsizeof=lambda parsed: min(len(parsed.lines) + ENTRY_OVERHEAD_LINES, MAX_CACHED_LINES),
        )

    def parse_file(self, file: FileAnalysis) -> StrippedDiff | None:
        """Set the outlines of `file`. Return its stripped hunks, or None if either version does not parse."""
        diff = file.diff
        old = new = ParsedFile([], Outline((), ()))
        if diff.parent_files:
            _, old_path, old_blob, _ = diff.parent_files[0]
            old = self._parse_blob(old_blob, old_path, lambda: split_lines(self._objects.read_blob(old_blob)))
        if diff.blob is not None:
            new = self._parse_blob(diff.blob, diff.path, lambda: apply_hunks(old.lines, diff.hunks))
        file.old_outline, file.outline = old.outline, new.outline
        file.skip_reason, file.parse_error = new.skip_reason, new.parse_error
        if old.outline is None or new.outline is None:
            return None
        hunk_code = slice_hunk_code(diff.hunks, old.outline.stripped_lines, new.outline.stripped_lines)
        return StrippedDiff(hunk_code, old_lines=old.lines)

    def _parse_blob(self, blob: str, path: str, read_lines: Callable[[], list[bytes]]) -> ParsedFile:
        key = blob, path.endswith(TERRAFORM_JSON_SUFFIXES)
        if parsed := self._files.get(key):
            return parsed
        lines = read_lines()
        try:
            parsed = ParsedFile(lines, parse_outline(b"\n".join([*lines, b""]), path))
        except TerraformParseError as error:
            skip_reason = SkipReason.ENCRYPTED if error.is_encrypted else SkipReason.PARSE_ERROR
            parsed = ParsedFile(lines, None, skip_reason, str(error))
        self._files[key] = parsed
        return parsed
