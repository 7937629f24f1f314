"""Hashes one line of each hunk of a fix or a revert, so that a change that undoes the hunk can look it up."""

from collections.abc import Sequence
from itertools import islice
from zlib import crc32

from foreshock.diff_analysis.records import CodeLines, CommitAnalysis, FileAnalysis
from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH, classify_message
from foreshock.history.changes import FileChange

MAX_HASHED_HUNKS = 100
ANY_FILE = -1
"""Replaces the file index or file id for a revert, whose files may be deleted and later created again."""

HunkHashes = list[tuple[int, int]]
"""The file index and line hash of each hunk."""

_FILE_ID_MODULUS = (1 << 31) - 1
_REVERT_WORDS = ("revert", "back out", "backout", "backed out", "roll back", "rollback")
_ROLES_BY_PRIORITY = (("code", "data"), ("build",), ("test",))


def is_revert(message: str) -> bool:
    """Return whether `message` declares that its commit reverts another."""
    text = message[:MAX_MESSAGE_LENGTH].lower()
    return any(word in text for word in _REVERT_WORDS) and classify_message(message).message_type == "revert"


def select_primary_files(files: Sequence[FileAnalysis]) -> list[FileAnalysis]:
    """Return the production files with substantive edits; without any, the build files, then the tests."""
    for roles in _ROLES_BY_PRIORITY:
        if selected := [
            file for file in files if file.role in roles and (file.added_code or file.deleted_code)
        ]:
            return selected
    return []


def hash_line(code: bytes, is_inserted: bool) -> int:
    """Return the 32-bit hash of `code`, a line that a fix inserted or removed."""
    return crc32(code, is_inserted)


def make_hunk_key(file_id: int, line_hash: int) -> int:
    """Return the store's 63-bit key for `line_hash` in the file `file_id`."""
    return file_id % _FILE_ID_MODULUS << 32 | line_hash


def hash_hunks(analysis: CommitAnalysis, is_fix: bool) -> HunkHashes | None:
    """Return the hashes of the longest removed and inserted line of each hunk of a fix or a revert."""
    is_any_file = is_revert(analysis.commit.message)
    if not is_fix and not is_any_file:
        return None
    hunks = ((file, hunk) for file in select_primary_files(analysis.files) for hunk in file.diff.hunks)
    hashes = []
    for file, hunk in islice(hunks, MAX_HASHED_HUNKS):
        file_index = ANY_FILE if is_any_file else file.index
        if removed := _find_longest_line(file.deleted_code, hunk.old_start, hunk.old_count):
            hashes.append((file_index, hash_line(removed, False)))
        if inserted := _find_longest_line(file.added_code, hunk.new_start, hunk.new_count):
            hashes.append((file_index, hash_line(inserted, True)))
    return hashes


def build_hunk_keys(hashes: HunkHashes, files: Sequence[FileChange]) -> set[int]:
    """Return the keys of `hashes`, whose file indices refer to `files`."""
    return {
        make_hunk_key(ANY_FILE if index == ANY_FILE else files[index].file_id, line_hash)
        for index, line_hash in hashes
    }


def _find_longest_line(lines: CodeLines, start: int, count: int) -> bytes:
    return max(filter(None, map(lines.get, range(start + 1, start + count + 1))), key=len, default=b"")
