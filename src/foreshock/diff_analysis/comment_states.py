"""Strips comments from hunks, which can start inside a multi-line comment or string.

The lexer state at the end of each line is a function of the blob and its syntax. It is derived from the
parent blob's states and the hunks where possible, so a blob is read only on a cache miss.
"""

from codecs import BOM_UTF8

from cachetools import LRUCache

from foreshock.diff_analysis.line_classifier import HunkCode, StrippedDiff
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import FileDiff, Hunk
from foreshock.languages.comments import CommentSyntax, split_stripped_lines
from foreshock.languages.registry import get_comment_syntax, is_terraform

MAX_CACHED_BYTES = 32 << 20
ENTRY_OVERHEAD_BYTES = 400


class CommentStateCache:
    """The lexer state after each line of recently seen blobs, one byte per line, without trailing zeros."""

    def __init__(self, objects: ObjectDatabase) -> None:
        self._objects = objects
        self._states: LRUCache[tuple[str, CommentSyntax], bytes] = LRUCache(
            MAX_CACHED_BYTES, getsizeof=lambda states: len(states) + ENTRY_OVERHEAD_BYTES
        )

    def get_states(self, blob: str, syntax: CommentSyntax) -> bytes:
        """Return the states of `blob` under `syntax`, reading the blob on a cache miss."""
        states = self._states.get((blob, syntax))
        if states is None:
            states = self._store_states(blob, syntax, syntax.compute_states(self._read_text(blob)))
        return states

    def strip_hunks(self, diff: FileDiff) -> StrippedDiff:
        """Return the deleted and added lines of each hunk of `diff`, without comments or whitespace."""
        syntax = get_comment_syntax(diff.path)
        # Terraform gets here only after a parse error, and an unclosed comment may be that error.
        is_tracked = bool(syntax.spans) and diff.blob is not None and not is_terraform(diff.path)
        old_states = b""
        if is_tracked and diff.parent_files:
            old_states = self.get_states(diff.parent_files[0].blob, syntax)
        hunk_code, new_states = _strip_from_states(diff.hunks, syntax, old_states)
        if diff.blob is None:
            return StrippedDiff(hunk_code)
        if new_states is None:
            text, line_states = syntax.strip_comments(self._read_text(diff.blob))
            new_states = self._store_states(diff.blob, syntax, line_states)
            lines = split_stripped_lines(text)
            hunk_code = [
                (old_lines, lines[hunk.new_start : hunk.new_start + hunk.new_count])
                for hunk, (old_lines, _) in zip(diff.hunks, hunk_code, strict=True)
            ]
        elif is_tracked and not _shifts_first_line(diff):
            self._states[diff.blob, syntax] = new_states
        return StrippedDiff(hunk_code, old_states, new_states)

    def _read_text(self, blob: str) -> bytes:
        content = self._objects.read_blob(blob).removeprefix(BOM_UTF8)
        return content if content.endswith(b"\n") else content + b"\n"

    def _store_states(self, blob: str, syntax: CommentSyntax, line_states: bytearray | None) -> bytes:
        # The last state belongs to the empty line after the final newline.
        states = self._states[blob, syntax] = bytes(line_states[:-1]).rstrip(b"\0") if line_states else b""
        return states


def _shifts_first_line(diff: FileDiff) -> bool:
    """Return whether an unchanged line enters or leaves line 1, where a byte order mark is not text."""
    hunk = diff.hunks[0]
    return bool(diff.parent_files) and not hunk.old_start and not (hunk.old_count and hunk.new_count)


def _strip_from_states(
    hunks: list[Hunk], syntax: CommentSyntax, old_states: bytes
) -> tuple[HunkCode, bytes | None]:
    """Strip each of `hunks` from its start state in `old_states`, and derive the new blob's states.

    The states are None if a hunk opens or closes a comment around unchanged lines.
    """
    strip_comments = syntax.strip_comments
    old_states = old_states.ljust(hunks[-1].old_start + hunks[-1].old_count, b"\0")
    hunk_code: HunkCode = []
    new_states = bytearray()
    copied_count, is_consistent = 0, True
    for old_start, old_count, _, new_count, deleted_text, added_text in hunks:
        if old_start:
            start_state = old_states[old_start - 1]
        else:
            start_state = 0
            deleted_text, added_text = deleted_text.removeprefix(BOM_UTF8), added_text.removeprefix(BOM_UTF8)
        new_states += old_states[copied_count:old_start]
        copied_count = old_start + old_count
        old_end_state = new_end_state = start_state
        old_lines: list[bytes] = []
        new_lines: list[bytes] = []
        if old_count:
            old_lines = split_stripped_lines(strip_comments(deleted_text, start_state)[0])
            old_end_state = old_states[copied_count - 1]
        if new_count:
            # Without the newline, an escaped delimiter at the very end would read as closing its string.
            text, states = strip_comments(added_text + b"\n", start_state)
            new_lines = split_stripped_lines(text)[:-1]
            new_states += states[:-1] if states else bytes(new_count)
            new_end_state = new_states[-1]
        is_consistent = is_consistent and new_end_state == old_end_state
        hunk_code.append((old_lines, new_lines))
    new_states += old_states[copied_count:]
    return hunk_code, bytes(new_states).rstrip(b"\0") if is_consistent else None
