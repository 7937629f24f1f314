"""Updates the history state with a commit, and with a fix once its merge group is complete."""

from collections.abc import Sequence
from math import log1p

from foreshock.features.content.records import BlockSummary, ContentFeatures
from foreshock.features.history_state import REPOSITORY_KEY, FileStatistics, HistoryState, get_block_key
from foreshock.git.records import encode_path
from foreshock.history.changes import Change
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.szz.records import InducingLine

MAX_CO_CHANGE_COMMIT_FILES = 8
"""A commit with more files is weak evidence of coupling, so it adds no co-changes."""
MAX_CO_CHANGED_FILES = 16
SIZE_WINDOW_COMMITS = 200


def update_history_state(change: Change, content: ContentFeatures, state: HistoryState) -> None:
    """Add `change`, whose files and blocks `content` summarizes, to the statistics in `state`."""
    commit_index, timestamp = change.commit_index, change.node.landed_at
    repository = state.repositories.get_for_update(REPOSITORY_KEY)
    repository.record_change(commit_index, timestamp)
    window = min(repository.change_count, SIZE_WINDOW_COMMITS)
    repository.mean_log_size += (log1p(content.code_line_count) - repository.mean_log_size) / window
    author = state.authors.get_for_update(change.node.author)
    author.record_change(commit_index, timestamp)
    for subsystem_key in content.subsystem_keys:
        state.subsystems.get_for_update(subsystem_key).count += 1
        _increment_count(author.subsystem_counts, subsystem_key)
    for directory_key in {summary.directory_key for summary in content.files}:
        state.directories.get_for_update(directory_key).record_change(commit_index, timestamp)
    _record_file_changes(change, content, state)
    for address_key, delta in content.dependent_deltas.items():
        state.dependents.get_for_update(address_key).count += delta
    _copy_moved_block_statistics(change, content, state)
    if content.block_rows:
        _record_block_changes(change, content, state)


def record_fix(
    fix: Change, content: ContentFeatures, inducing_lines: Sequence[InducingLine], state: HistoryState
) -> None:
    """Add `fix`, which `content` summarizes, and the commits of its `inducing_lines` to `state`.

    Call this after the features of the fix's whole merge group are extracted: the pull request's title,
    which can classify the commit as a fix, is not available before the merge.
    """
    commit_index, timestamp = fix.commit_index, fix.node.landed_at
    state.commits.get_for_update(commit_index).is_fix = True
    inducing_indices = {line.commit_index for line in inducing_lines}
    newly_blamed_indices = [index for index in inducing_indices if not state.commits[index].is_blamed]
    for index in newly_blamed_indices:
        state.commits.get_for_update(index).is_blamed = True
    state.repositories.get_for_update(REPOSITORY_KEY).record_fix(timestamp, len(newly_blamed_indices))
    lines_by_path: dict[str | None, list[InducingLine]] = {}
    for line in inducing_lines:
        lines_by_path.setdefault(line.path, []).append(line)
    indices_by_directory: dict[int, set[int]] = {}
    for summary in content.files:
        if not summary.has_substantive_edit:
            continue
        file_id, file_lines = fix.files[summary.file_index].file_id, lines_by_path.get(summary.old_path, [])
        blamed_indices = {line.commit_index for line in file_lines}
        state.files.get_for_update(file_id).record_fix(timestamp, len(blamed_indices))
        indices_by_directory.setdefault(summary.directory_key, set()).update(blamed_indices)
        for block in summary.blocks:
            if not block.is_cosmetic and block.old_file_index is not None:
                _record_block_fix(fix, file_id, block, file_lines, state)
    for directory_key, blamed_indices in indices_by_directory.items():
        state.directories.get_for_update(directory_key).record_fix(timestamp, len(blamed_indices))


def _record_file_changes(change: Change, content: ContentFeatures, state: HistoryState) -> None:
    co_changed_ids = []
    if len(content.files) <= MAX_CO_CHANGE_COMMIT_FILES:
        co_changed_ids = [
            change.files[summary.file_index].file_id for summary in content.files if summary.is_analyzed
        ]
    for summary in content.files:
        file_id = change.files[summary.file_index].file_id
        statistics = state.files.get_for_update(file_id)
        statistics.record_change(change.commit_index, change.node.landed_at)
        statistics.path = b"" if summary.is_deleted else encode_path(summary.path)
        _increment_count(statistics.author_counts, change.node.author)
        if len(co_changed_ids) > 1:
            _record_co_changes(statistics, [other_id for other_id in co_changed_ids if other_id != file_id])


def _record_co_changes(statistics: FileStatistics, file_ids: list[int]) -> None:
    counts = statistics.co_change_counts
    for file_id in file_ids:
        counts[file_id] = counts.get(file_id, 0) + 1
    if len(counts) > 2 * MAX_CO_CHANGED_FILES:
        sorted_counts = sorted(counts.items(), key=lambda item: (item[1], item[0]))
        statistics.co_change_counts = dict(sorted_counts[-MAX_CO_CHANGED_FILES:])


def _copy_moved_block_statistics(change: Change, content: ContentFeatures, state: HistoryState) -> None:
    """Copy the statistics of each block that `change` moves or renames to the block's new key."""
    copies, new_keys = [], {}
    for summary in content.files:
        for block in summary.blocks:
            if block.old_file_index is None:
                continue
            old_key = get_block_key(change.files[block.old_file_index].file_id, block.old_address)
            new_key = get_block_key(change.files[summary.file_index].file_id, block.address)
            if old_key != new_key:
                copies.append((new_key, state.blocks.copy_record(old_key)))
                new_keys[old_key] = new_key
    if new_keys:
        state.pending_block_moves.append((change.commit_index, new_keys))
    # Two blocks may swap addresses, so all records are read before any is written.
    for new_key, statistics in copies:
        state.blocks.put_record(new_key, statistics)


def _record_block_changes(change: Change, content: ContentFeatures, state: HistoryState) -> None:
    commit_index, timestamp = change.commit_index, change.node.landed_at
    author = state.block_authors.get_for_update(change.node.author)
    subsystem_keys = {summary.file_index: summary.subsystem_key for summary in content.files}
    for row in content.block_rows:
        block = row.summary
        statistics = state.blocks.get_for_update(
            get_block_key(change.files[row.file_index].file_id, block.address)
        )
        statistics.record_change(commit_index, timestamp)
        statistics.timestamp_sum += timestamp
        statistics.single_block_change_count += len(content.block_rows) == 1
        _increment_count(statistics.author_counts, change.node.author)
        author.change_count += 1
        _increment_count(author.day_counts, timestamp // SECONDS_PER_DAY)
        _increment_count(author.subsystem_counts, subsystem_keys[row.file_index])
        for key in (block.kind_key, block.type_key):
            state.block_types.get_for_update(key).record_change(commit_index, timestamp)
            _increment_count(author.type_counts, key)
        state.block_types[block.type_key].attribute_keys.update(row.attribute_keys)
        state.block_contents.get_for_update(row.content_key).count += 1


def _record_block_fix(
    fix: Change, file_id: int, block: BlockSummary, file_lines: list[InducingLine], state: HistoryState
) -> None:
    blamed_indices = {
        line.commit_index for line in file_lines if block.old_start_line <= line.line <= block.old_end_line
    }
    # A later commit of the merge group may have moved the block's statistics to another key.
    block_key = get_block_key(file_id, block.address)
    for commit_index, new_keys in state.pending_block_moves:
        if commit_index > fix.commit_index:
            block_key = new_keys.get(block_key, block_key)
    block_statistics = state.blocks.get_for_update(block_key)
    newly_blamed_count = len(blamed_indices - block_statistics.defective_commit_indices)
    block_statistics.defective_commit_indices |= blamed_indices
    for statistics in (
        block_statistics,
        state.block_types.get_for_update(block.kind_key),
        state.block_types.get_for_update(block.type_key),
    ):
        statistics.record_fix(fix.node.landed_at, newly_blamed_count)


def _increment_count(counts: dict[int, int], key: int) -> None:
    counts[key] = counts.get(key, 0) + 1
