"""Process features of a changed file. Commit, block and line rows inherit them."""

from foreshock.features.declaration import MISSING_VALUE, Feature
from foreshock.features.history_state import compute_decay
from foreshock.features.process.contexts import FileProcessContext
from foreshock.history.commit_order import get_days_between


def _compute_days_since(context: FileProcessContext, timestamp: int) -> float:
    return (
        get_days_between(timestamp, context.node.landed_at)
        if context.statistics.change_count
        else MISSING_VALUE
    )


def _compute_directory_decay(context: FileProcessContext) -> float:
    return compute_decay(context.directory.decayed_at, context.node.landed_at)


def _count_idle_commits(context: FileProcessContext) -> float:
    statistics = context.statistics
    return context.commit_index - statistics.last_change_index if statistics.change_count else MISSING_VALUE


def _compute_author_fraction(context: FileProcessContext) -> float:
    statistics = context.statistics
    if not statistics.change_count:
        return MISSING_VALUE
    return statistics.author_counts.get(context.node.author, 0) / statistics.change_count


FILE_PROCESS_FEATURES: tuple[Feature[FileProcessContext], ...] = (
    Feature(
        "old_lines",
        "file",
        "Line count before the change",
        lambda context: context.old_line_count,
    ),
    Feature(
        "changes",
        "history",
        "Earlier changes",
        lambda context: context.statistics.change_count,
    ),
    Feature(
        "recent_changes",
        "history",
        "`changes`, decayed with a half-life of 180 days",
        lambda context: context.statistics.recent_change_count * context.decay,
    ),
    Feature(
        "authors",
        "history",
        "Distinct authors who changed it",
        lambda context: len(context.statistics.author_counts),
    ),
    Feature(
        "idle_days",
        "history",
        "Days since it last changed",
        lambda context: _compute_days_since(context, context.statistics.last_changed_at),
    ),
    Feature(
        "idle_commits",
        "history",
        "Commits since it last changed",
        _count_idle_commits,
    ),
    Feature(
        "age_days",
        "history",
        "Days since it was created",
        lambda context: _compute_days_since(context, context.statistics.first_changed_at),
    ),
    Feature(
        "author_share",
        "experience",
        "Fraction of its earlier changes by the same author",
        _compute_author_fraction,
    ),
    Feature(
        "fixes",
        "fixes",
        "Earlier fixes that changed it",
        lambda context: context.statistics.fix_count,
    ),
    Feature(
        "recent_fixes",
        "fixes",
        "`fixes`, decayed with a half-life of 180 days",
        lambda context: context.statistics.recent_fix_count * context.decay,
    ),
    Feature(
        "blame_rate",
        "fixes",
        "Blamed commits per change, smoothed towards `folder_blame_rate`",
        lambda context: context.blame_rate,
    ),
    Feature(
        "folder_blame_rate",
        "fixes",
        "Blamed commits per change in its directory",
        lambda context: context.directory_blame_rate,
    ),
    Feature(
        "folder_recent_fixes",
        "fixes",
        "Recent fixes in its directory",
        lambda context: context.directory.recent_fix_count * _compute_directory_decay(context),
    ),
    Feature(
        "folder_recent_changes",
        "history",
        "Recent changes in its directory",
        lambda context: context.directory.recent_change_count * _compute_directory_decay(context),
    ),
    Feature(
        "absent_partner_share",
        "coupling",
        "Co-change rate of its most often co-changed file that the commit omits",
        lambda context: context.co_change_rate,
    ),
)
