"""The inputs of the process features: a change's summaries, joined with the statistics of earlier commits."""

from dataclasses import dataclass

from foreshock.features.content.records import BlockRowContent, ContentFeatures, FileSummary
from foreshock.features.history_state import (
    REPOSITORY_KEY,
    AuthorStatistics,
    BlockAuthorStatistics,
    BlockStatistics,
    BlockTypeStatistics,
    ChangeStatistics,
    FileStatistics,
    HistoryState,
    RepositoryStatistics,
    compute_decay,
    get_block_key,
)
from foreshock.history.changes import Change
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.history.records import CommitNode

MIN_CO_CHANGE_COUNT = 3


@dataclass(slots=True)
class FileProcessContext:
    """The input of a file's process features."""

    commit_index: int
    node: CommitNode
    summary: FileSummary
    old_line_count: int
    statistics: FileStatistics
    directory: ChangeStatistics
    decay: float
    """The factor that brings the recent counts of `statistics` to the commit's time."""
    blame_rate: float
    directory_blame_rate: float
    co_change_rate: float


@dataclass(slots=True)
class CommitProcessContext:
    """The input of a commit's process features."""

    content: ContentFeatures
    state: HistoryState
    landed_at: int
    author: AuthorStatistics
    repository: RepositoryStatistics
    file_statistics: list[FileStatistics]
    """One per entry of `content.files`."""
    edited_files: list[FileProcessContext]
    """The files that have a row."""


@dataclass(slots=True)
class BlockProcessContext:
    """The input of a Terraform block's process features."""

    content: BlockRowContent
    state: HistoryState
    node: CommitNode
    subsystem_key: int
    author: BlockAuthorStatistics
    recent_experience: float
    statistics: BlockStatistics
    kind_statistics: BlockTypeStatistics
    type_statistics: BlockTypeStatistics


def build_commit_process_context(
    change: Change, content: ContentFeatures, state: HistoryState
) -> CommitProcessContext:
    """Look up the author and the files of `change` in `state`. `content` supplies the file summaries."""
    changed_file_ids = {file.file_id for file in change.files}
    return CommitProcessContext(
        content,
        state,
        change.node.landed_at,
        author=state.authors[change.node.author],
        repository=state.repositories[REPOSITORY_KEY],
        file_statistics=[state.files[change.files[summary.file_index].file_id] for summary in content.files],
        edited_files=[
            _build_file_context(change, summary, changed_file_ids, state)
            for summary in content.files
            if summary.values is not None
        ],
    )


def build_block_process_context(
    change: Change,
    content: BlockRowContent,
    subsystem_key: int,
    recent_experience: float,
    state: HistoryState,
) -> BlockProcessContext:
    """Look up the block of `content` in `state`, under its file and address before `change`.

    `subsystem_key` is that of the block's file, and `recent_experience` that of the commit's author.
    """
    block = content.summary
    if block.old_file_index is None:
        block_key = get_block_key(change.files[content.file_index].file_id, block.address)
    else:
        block_key = get_block_key(change.files[block.old_file_index].file_id, block.old_address)
    return BlockProcessContext(
        content,
        state,
        change.node,
        subsystem_key,
        state.block_authors[change.node.author],
        recent_experience,
        statistics=state.blocks[block_key],
        kind_statistics=state.block_types[block.kind_key],
        type_statistics=state.block_types[block.type_key],
    )


def compute_recent_block_experience(node: CommitNode, state: HistoryState) -> float:
    """Sum the block changes in `state` by the author of `node`, each divided by its age in days plus one."""
    commit_day = node.landed_at // SECONDS_PER_DAY
    day_counts = state.block_authors[node.author].day_counts
    return sum([count / (max(commit_day - day, 0) + 1) for day, count in day_counts.items()])


def _build_file_context(
    change: Change, summary: FileSummary, changed_file_ids: set[int], state: HistoryState
) -> FileProcessContext:
    file = change.files[summary.file_index]
    statistics, directory = state.files[file.file_id], state.directories[summary.directory_key]
    repository_rate = state.repositories[REPOSITORY_KEY].estimate_blame_rate(prior_rate=0.15, prior_weight=20)
    directory_rate = directory.estimate_blame_rate(repository_rate, prior_weight=10)
    return FileProcessContext(
        change.commit_index,
        change.node,
        summary,
        len(file.old_blame.origins),
        statistics,
        directory,
        decay=compute_decay(statistics.decayed_at, change.node.landed_at),
        blame_rate=statistics.estimate_blame_rate(directory_rate, prior_weight=5),
        directory_blame_rate=directory_rate,
        co_change_rate=_compute_omitted_co_change_rate(statistics, changed_file_ids, state),
    )


def _compute_omitted_co_change_rate(
    statistics: FileStatistics, changed_file_ids: set[int], state: HistoryState
) -> float:
    """Return the co-change rate of the most often co-changed file not in `changed_file_ids`."""
    candidates = [
        (count, file_id)
        for file_id, count in statistics.co_change_counts.items()
        if count >= MIN_CO_CHANGE_COUNT and file_id not in changed_file_ids
    ]
    for count, file_id in sorted(candidates, reverse=True):
        if state.files[file_id].path:
            return count / statistics.change_count
    return 0.0
