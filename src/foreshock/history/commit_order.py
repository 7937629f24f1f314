"""The order and the time in which commits reached the mainline."""

from collections.abc import Iterable

from foreshock.git.object_database import ParentMap
from foreshock.history.records import MonotonicTimestamp

SECONDS_PER_DAY = 86400
PLAUSIBLE_DATES = range(10 * 365 * SECONDS_PER_DAY, 100 * 365 * SECONDS_PER_DAY)
TIME_JUMP_SECONDS = 400 * SECONDS_PER_DAY
LONG_TIME_JUMP_SECONDS = 5 * 365 * SECONDS_PER_DAY
MAX_LAG_SECONDS = 90 * SECONDS_PER_DAY

MergeGroup = list[str]
"""The ids of the commits that one mainline commit merges, parents first, followed by its own."""


def list_merge_groups(parent_map: ParentMap, tip: str) -> list[MergeGroup]:
    """Return the merge groups of `parent_map` along the first-parent chain of `tip`, oldest first."""
    chain, commit_id = [], tip
    while commit_id in parent_map:
        chain.append(commit_id)
        commit_id = parent_map[commit_id][0] if parent_map[commit_id] else ""
    visited: set[str] = set()
    return [sort_topologically(parent_map, [commit_id], visited) for commit_id in reversed(chain)]


def sort_topologically(parent_map: ParentMap, tips: Iterable[str], visited: set[str]) -> list[str]:
    """Return `tips` and their ancestors in `parent_map`, parents first. Skips and updates `visited`.

    The search is depth first in the order of the parents, so commit dates cannot affect the result.
    """
    commit_ids = []
    stack = [(tip, False) for tip in tips]
    while stack:
        commit_id, is_expanded = stack.pop()
        if is_expanded:
            commit_ids.append(commit_id)
        elif commit_id in parent_map and commit_id not in visited:
            visited.add(commit_id)
            stack.append((commit_id, True))
            stack.extend((parent, False) for parent in reversed(parent_map[commit_id]))
    return commit_ids


def advance_timestamp(timestamp: MonotonicTimestamp, date: int) -> MonotonicTimestamp:
    """Return `timestamp` after a mainline commit with the Unix time `date`. It never decreases.

    A jump of more than a year may come from a dormant project or a wrong clock, so it is accepted only once
    the following commits confirm it.
    """
    now, jump_count = timestamp.now, 0
    if date >= PLAUSIBLE_DATES.stop:
        return timestamp
    if now < PLAUSIBLE_DATES.start or now <= date <= now + TIME_JUMP_SECONDS:
        now = max(now, date)
    elif date > now:
        jump_count = timestamp.jump_count + 1
        if jump_count > (2 if date > now + LONG_TIME_JUMP_SECONDS else 1):
            now = date if date - timestamp.last_date <= TIME_JUMP_SECONDS else timestamp.last_date
    elif date < now - MAX_LAG_SECONDS and timestamp.last_date in PLAUSIBLE_DATES:
        # A wrong date was accepted earlier. Advance at half speed until the real dates catch up.
        now += max(date - timestamp.last_date, 0) // 2
    return MonotonicTimestamp(now, date, jump_count)


def get_days_between(earlier: float, later: float) -> float:
    """Return the days from the Unix time `earlier` to `later`, or 0 if they are in the opposite order."""
    return (later - earlier) / SECONDS_PER_DAY if later > earlier else 0.0
