"""The worker's stage of feature extraction: a pure function of one commit and its diff analysis."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from foreshock.diff_analysis.records import FileAnalysis, SelectedEdit
from foreshock.features.content.block_deltas import DELTA_FEATURES, compute_deltas
from foreshock.features.content.block_edits import EDIT_FEATURES
from foreshock.features.content.block_features import BLOCK_CONTENT_FEATURES
from foreshock.features.content.block_metrics import CODE_FEATURES, compute_code_metrics
from foreshock.features.content.block_summaries import (
    TYPED_KINDS,
    count_dependent_deltas,
    get_content_key,
    list_address_keys,
    summarize_block,
)
from foreshock.features.content.commit_features import COMMIT_CONTENT_FEATURES
from foreshock.features.content.contexts import (
    BlockContentContext,
    FileContentContext,
    build_block_content_context,
    build_commit_content_context,
    count_added_characters,
)
from foreshock.features.content.file_features import FILE_CONTENT_FEATURES
from foreshock.features.content.message_features import MESSAGE_FEATURES
from foreshock.features.content.novelty_features import NOVELTY_FEATURES, build_novelty_context
from foreshock.features.content.records import BlockRowContent, ContentFeatures, FileSummary
from foreshock.features.content.tokens import extract_block_tokens, extract_commit_tokens
from foreshock.features.declaration import Feature, compute_values
from foreshock.features.history_state import get_directory_key, get_subsystem_key, hash_name
from foreshock.git.records import Commit

_COMMIT_FEATURES = (*COMMIT_CONTENT_FEATURES, *MESSAGE_FEATURES)
COMMIT_CONTENT_COLUMNS: tuple[Feature[Any], ...] = (*_COMMIT_FEATURES, *NOVELTY_FEATURES)
BLOCK_CONTENT_COLUMNS: tuple[Feature[Any], ...] = (
    *EDIT_FEATURES,
    *BLOCK_CONTENT_FEATURES,
    *CODE_FEATURES,
    *DELTA_FEATURES,
)
MAX_SAMPLED_LINES = 30


def extract_content_features(
    commit: Commit, files: Sequence[FileAnalysis], selected_edits: Sequence[SelectedEdit]
) -> ContentFeatures:
    """Compute the features and tokens of `commit` that do not depend on earlier commits.

    `files` are all of the commit's analyzed files, including excluded ones. `selected_edits` are the block
    edits that get a row, each with its file.
    """
    context = build_commit_content_context(commit, [file for file in files if not file.is_excluded])
    block_file_indices = {file.index for file, _ in selected_edits}
    summaries = [
        _summarize_file(file, file.index in block_file_indices, context.character_count)
        for file in context.files
    ]
    line_occurrences = Counter(
        line for file in files if file.block_edits for line in file.added_code.values()
    )
    block_rows = [
        _extract_block_row(
            file.index, build_block_content_context(file, edit, line_occurrences, context.character_count)
        )
        for file, edit in selected_edits
    ]
    return ContentFeatures(
        values=compute_values(_COMMIT_FEATURES, context)
        + compute_values(NOVELTY_FEATURES, build_novelty_context(context)),
        tokens=extract_commit_tokens(context),
        code_line_count=len(context.code_lines),
        subsystem_keys={summary.subsystem_key for summary in summaries},
        files=summaries,
        block_rows=block_rows,
        dependent_deltas=count_dependent_deltas(context.files),
    )


def _summarize_file(file: FileAnalysis, has_block_rows: bool, commit_character_count: int) -> FileSummary:
    context = FileContentContext(file, count_added_characters(file), commit_character_count)
    has_substantive_edit = bool(file.added_code or file.deleted_code)
    return FileSummary(
        file_index=file.index,
        path=file.path,
        old_path=file.old_path,
        directory_key=get_directory_key(file.path),
        subsystem_key=get_subsystem_key(file.path),
        is_code=file.role == "code",
        is_analyzed=file.is_read,
        is_deleted=not file.diff.blob,
        has_substantive_edit=has_substantive_edit,
        character_count=context.character_count,
        touched_line_numbers=_sample_touched_lines(file) if has_substantive_edit else [],
        values=compute_values(FILE_CONTENT_FEATURES, context)
        if has_substantive_edit or has_block_rows
        else None,
        blocks=[summarize_block(edit) for edit in file.block_edits],
    )


def _sample_touched_lines(file: FileAnalysis) -> list[int]:
    """Return old line numbers of `file`: evenly spaced deleted lines, and each line before an insertion."""
    deleted_lines = list(file.deleted_code)[:: len(file.deleted_code) // MAX_SAMPLED_LINES + 1]
    hunks = file.diff.hunks[:MAX_SAMPLED_LINES]
    return deleted_lines + [hunk.old_start for hunk in hunks if hunk.old_start and not hunk.old_count]


def _extract_block_row(file_index: int, context: BlockContentContext) -> BlockRowContent:
    edit = context.edit
    content = edit.after.content
    return BlockRowContent(
        file_index=file_index,
        summary=summarize_block(edit),
        start_line=edit.after.start_line,
        end_line=edit.after.end_line,
        values=compute_values(EDIT_FEATURES, edit)
        + compute_values(BLOCK_CONTENT_FEATURES, context)
        + compute_code_metrics(content).tobytes()
        + compute_deltas(edit).tobytes(),
        tokens=extract_block_tokens(context),
        deleted_line_numbers=edit.deleted_lines,
        has_type=content.kind in TYPED_KINDS,
        content_key=get_content_key(content),
        address_keys=list_address_keys(context.path, content),
        attribute_keys=list(map(hash_name, content.attributes)),
        new_attribute_keys=list(map(hash_name, context.new_attributes)),
    )
