"""The reducer's stage of feature extraction, shared by training, backtesting and scoring."""

from array import array
from collections import Counter
from math import sqrt
from typing import Any

from foreshock.features.content.extraction import BLOCK_CONTENT_COLUMNS, COMMIT_CONTENT_COLUMNS
from foreshock.features.content.file_features import FILE_CONTENT_FEATURES
from foreshock.features.content.records import ContentFeatures
from foreshock.features.declaration import MISSING_VALUE, Feature, compute_values
from foreshock.features.history_state import HistoryState
from foreshock.features.process.block_features import BLOCK_PROCESS_FEATURES
from foreshock.features.process.commit_features import COMMIT_PROCESS_FEATURES
from foreshock.features.process.contexts import (
    FileProcessContext,
    build_block_process_context,
    build_commit_process_context,
    compute_recent_block_experience,
)
from foreshock.features.process.file_features import FILE_PROCESS_FEATURES
from foreshock.features.process.line_history import (
    LINE_HISTORY_FEATURES,
    count_lines_by_commit,
    summarize_line_history,
)
from foreshock.features.records import BlockRow, FeatureRows, FileRow
from foreshock.features.row_layout import RowLayout
from foreshock.git.records import encode_path
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker

_COMMIT_INPUTS: tuple[Feature[Any], ...] = (
    *COMMIT_CONTENT_COLUMNS,
    *COMMIT_PROCESS_FEATURES,
    *LINE_HISTORY_FEATURES,
)
_FILE_INPUTS: tuple[Feature[Any], ...] = (
    *FILE_CONTENT_FEATURES,
    *FILE_PROCESS_FEATURES,
    *LINE_HISTORY_FEATURES,
)
_BLOCK_INPUTS: tuple[Feature[Any], ...] = (
    *BLOCK_CONTENT_COLUMNS,
    *BLOCK_PROCESS_FEATURES,
    *LINE_HISTORY_FEATURES,
)
_COMMIT_LAYOUT = RowLayout("commit", commit=_COMMIT_INPUTS, file=_FILE_INPUTS)
_FILE_LAYOUT = RowLayout("file", commit=_COMMIT_INPUTS, file=_FILE_INPUTS)
_BLOCK_LAYOUT = RowLayout("block", commit=_COMMIT_INPUTS, file=_FILE_INPUTS, block=_BLOCK_INPUTS)
_MISSING_FILE_VALUES = array("f", [MISSING_VALUE] * len(_FILE_INPUTS)).tobytes()

type _FilesByIndex = dict[int, tuple[FileProcessContext, bytes]]
"""The context of each file with a row, and its values in the order of `_FILE_INPUTS`."""


def extract_features(
    change: Change, content: ContentFeatures, walker: HistoryWalker, state: HistoryState
) -> FeatureRows:
    """Add the process features of `change` to its `content` features, and return its rows.

    `walker` supplies the blame and `state` the statistics of earlier commits. Call this before
    `update_history_state`, so that a commit does not contribute to its own features.
    """
    context = build_commit_process_context(change, content, state)
    files: _FilesByIndex = {}
    code_line_counts = Counter[int]()
    for file in context.edited_files:
        summary = file.summary
        assert summary.values is not None
        line_counts = _count_old_lines(change, summary.file_index, summary.touched_line_numbers, walker)
        if summary.is_code:
            code_line_counts.update(line_counts)
        line_history = summarize_line_history(line_counts, change.node, walker, state)
        file_values = (
            summary.values
            + compute_values(FILE_PROCESS_FEATURES, file)
            + compute_values(LINE_HISTORY_FEATURES, line_history)
        )
        files[summary.file_index] = file, file_values

    line_history = summarize_line_history(code_line_counts, change.node, walker, state)
    commit_values = (
        content.values
        + compute_values(COMMIT_PROCESS_FEATURES, context)
        + compute_values(LINE_HISTORY_FEATURES, line_history)
    )
    main_file_values = _MISSING_FILE_VALUES
    if main_file := max(context.edited_files, key=_get_exposure_rank, default=None):
        _, main_file_values = files[main_file.summary.file_index]
    file_rows = [
        FileRow(
            change.files[file_index].revision_id,
            _FILE_LAYOUT.assemble_row(commit_values + file_values),
        )
        for file_index, (_, file_values) in files.items()
    ]
    return FeatureRows(
        _COMMIT_LAYOUT.assemble_row(commit_values + main_file_values),
        content.tokens,
        file_rows,
        _build_block_rows(change, content, commit_values, files, walker, state) if content.block_rows else [],
    )


def _build_block_rows(
    change: Change,
    content: ContentFeatures,
    commit_values: bytes,
    files: _FilesByIndex,
    walker: HistoryWalker,
    state: HistoryState,
) -> list[BlockRow]:
    recent_experience = compute_recent_block_experience(change.node, state)
    rows = []
    for block in content.block_rows:
        file, file_values = files[block.file_index]
        context = build_block_process_context(
            change, block, file.summary.subsystem_key, recent_experience, state
        )
        line_counts = {}
        if (old_file_index := block.summary.old_file_index) is not None:
            line_counts = _count_old_lines(change, old_file_index, block.deleted_line_numbers, walker)
        line_history = summarize_line_history(line_counts, change.node, walker, state)
        block_values = (
            block.values
            + compute_values(BLOCK_PROCESS_FEATURES, context)
            + compute_values(LINE_HISTORY_FEATURES, line_history)
        )
        rows.append(
            BlockRow(
                change.files[block.file_index].revision_id,
                encode_path(block.summary.address),
                block.start_line,
                block.end_line,
                _BLOCK_LAYOUT.assemble_row(commit_values + file_values + block_values),
                block.tokens,
                encode_path(file.summary.path),
            )
        )
    return rows


def _count_old_lines(
    change: Change, file_index: int, line_numbers: list[int], walker: HistoryWalker
) -> dict[int, int]:
    """Count the old `line_numbers` of the file at `file_index` by the index of their origin commit."""
    origins = change.files[file_index].old_blame.origins
    return count_lines_by_commit([origins[line_number - 1] for line_number in line_numbers], walker)


def _get_exposure_rank(file: FileProcessContext) -> tuple[bool, float]:
    """Return a sort key that prefers production code, and then the highest blame exposure of `file`."""
    return file.summary.is_code, sqrt(file.summary.character_count) * file.blame_rate
