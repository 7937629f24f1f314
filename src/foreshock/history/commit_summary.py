"""Reduces a commit's analysis to what blame and the commit graph need, which is cheap to serialize."""

from msgspec import Struct

from foreshock.diff_analysis.records import MAX_FILES, CommitAnalysis, FileAnalysis
from foreshock.git.records import FileDiff
from foreshock.history.changes import FileChange
from foreshock.history.file_blame import flatten_hunks
from foreshock.history.message_words import hash_message
from foreshock.history.repository_metadata import compute_author_key


class MergedFile(Struct, gc=False):
    """A file of a merge commit that differs from every parent."""

    index: int
    path: str
    blob: str
    parent_files: list[tuple[int, str, str, list[int]]]
    """The parent index, path, blob and flattened hunks for each parent that has the file."""
    new_content_ranges: list[int] | None
    """The flattened hunks to apply to an empty blame, if no line can be inherited from a parent."""


class CommitSummary(Struct, gc=False):
    """A commit without any source text or message."""

    id: str
    parent_ids: tuple[str, ...]
    author: int
    is_ignored: bool
    file_count: int
    files: list[FileChange]
    merged_files: list[MergedFile]
    message_words: bytes


def summarize_commit(analysis: CommitAnalysis) -> CommitSummary:
    """Return the summary of `analysis`."""
    commit = analysis.commit
    merge_diffs = analysis.diffs[:MAX_FILES] if len(commit.parents) > 1 else []
    return CommitSummary(
        commit.id,
        commit.parents,
        compute_author_key(commit.author_email or commit.author_name),
        analysis.is_ignored,
        len(analysis.diffs),
        [_summarize_file(file) for file in analysis.files],
        [
            _summarize_merged_file(index, diff, diff.blob)
            for index, diff in enumerate(merge_diffs)
            if diff.blob
        ],
        hash_message(commit.message),
    )


def _summarize_file(file: FileAnalysis) -> FileChange:
    diff = file.diff
    old_blob = diff.parent_files[0].blob if diff.parent_files else None
    return FileChange(
        path=diff.path,
        blob=diff.blob,
        old_path=file.old_path,
        old_blob=old_blob,
        role=file.role,
        is_read=file.is_read,
        is_excluded=file.is_excluded,
        keeps_blame=not diff.skip_reason or old_blob == diff.blob,
        lines_added=file.lines_added,
        lines_deleted=file.lines_deleted,
        added_line_count=len(file.added_code),
        deleted_lines=list(file.deleted_code),
        moved_out_lines=list(file.moved_out_code),
        hunk_ranges=flatten_hunks(diff.hunks),
        reformatted_lines=file.reformatted_lines,
        move_sources=file.move_sources,
        copy_source=(file.copy_source[0], flatten_hunks(file.copy_source[1])) if file.copy_source else None,
    )


def _summarize_merged_file(index: int, diff: FileDiff, blob: str) -> MergedFile:
    parent_files = [
        (parent.parent_index, parent.path, parent.blob, flatten_hunks(parent.hunks))
        for parent in diff.parent_files
    ]
    is_new_content = diff.skip_reason is not None or not parent_files
    return MergedFile(
        index, diff.path, blob, parent_files, flatten_hunks(diff.hunks) if is_new_content else None
    )
