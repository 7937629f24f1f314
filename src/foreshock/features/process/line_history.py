"""Process features of the touched lines: those that a change deletes or inserts next to."""

from collections.abc import Iterable
from math import expm1, log1p
from typing import NamedTuple

from foreshock.features.declaration import MISSING_VALUE, Feature
from foreshock.features.history_state import HistoryState
from foreshock.history.commit_order import get_days_between
from foreshock.history.line_origin import get_commit_index, is_cosmetic_origin
from foreshock.history.records import CommitNode
from foreshock.history.walker import HistoryWalker


class TouchedLineHistory(NamedTuple):
    """Statistics of the origin commits of a set of touched lines. Fractions are of the line count."""

    commit_count: int = 0
    min_age_days: float = MISSING_VALUE
    mean_age_days: float = MISSING_VALUE
    """The geometric mean."""
    same_author_fraction: float = MISSING_VALUE
    fix_fraction: float = 0.0
    blamed_fraction: float = 0.0


def count_lines_by_commit(origins: Iterable[int], walker: HistoryWalker) -> dict[int, int]:
    """Count `origins` by commit index, after `walker` resolves them through cosmetic edits and moves."""
    line_counts: dict[int, int] = {}
    for origin in origins:
        if is_cosmetic_origin(origin):
            origin = walker.blame.resolve_origin(origin)
        if origin:
            commit_index = get_commit_index(origin)
            line_counts[commit_index] = line_counts.get(commit_index, 0) + 1
    return line_counts


def summarize_line_history(
    line_counts: dict[int, int], node: CommitNode, walker: HistoryWalker, state: HistoryState
) -> TouchedLineHistory:
    """Summarize the origin commits in `line_counts` (lines by commit index) as of the commit `node`.

    `walker` supplies each origin commit's author and time, and `state` whether it is a fix or was blamed.
    """
    if not line_counts:
        return TouchedLineHistory()
    same_author_count = fix_count = blamed_count = 0
    log_age_sum = 0.0
    for commit_index, line_count in line_counts.items():
        origin_node, flags = walker.commits[commit_index], state.commits[commit_index]
        log_age_sum += line_count * log1p(get_days_between(origin_node.landed_at, node.landed_at))
        same_author_count += line_count * (origin_node.author == node.author)
        blamed_count += line_count * flags.is_blamed
        fix_count += line_count * flags.is_fix
    total_count = sum(line_counts.values())
    return TouchedLineHistory(
        commit_count=len(line_counts),
        min_age_days=get_days_between(walker.commits[max(line_counts)].landed_at, node.landed_at),
        mean_age_days=expm1(log_age_sum / total_count),
        same_author_fraction=same_author_count / total_count,
        fix_fraction=fix_count / total_count,
        blamed_fraction=blamed_count / total_count,
    )


LINE_HISTORY_FEATURES: tuple[Feature[TouchedLineHistory], ...] = (
    Feature(
        "nearby_commits",
        "lineage",
        "Origin commits of the touched lines: those it deletes or inserts next to",
        lambda history: history.commit_count,
    ),
    Feature(
        "nearby_youngest_days",
        "lineage",
        "Minimum age of the touched lines in days",
        lambda history: history.min_age_days,
    ),
    Feature(
        "nearby_age_days",
        "lineage",
        "Geometric mean age of the touched lines in days",
        lambda history: history.mean_age_days,
    ),
    Feature(
        "nearby_own_share",
        "lineage",
        "Fraction of the touched lines by the same author",
        lambda history: history.same_author_fraction,
    ),
    Feature(
        "nearby_fix_share",
        "lineage",
        "Fraction of the touched lines that a fix added",
        lambda history: history.fix_fraction,
    ),
    Feature(
        "nearby_blamed_share",
        "lineage",
        "Fraction of the touched lines from commits that a fix has blamed",
        lambda history: history.blamed_fraction,
    ),
)
