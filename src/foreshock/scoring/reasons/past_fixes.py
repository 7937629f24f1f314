"""Reasons that cite earlier commits: the fixes of a location, and the origins of the lines it replaces."""

from collections import Counter
from collections.abc import Iterable, Sequence

from foreshock.findings.phrases import format_commit
from foreshock.fix_detection.fix_model import LEARNED_FIX_RULE
from foreshock.history.changes import Change, FileChange
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.history.line_origin import (
    UNKNOWN_ORIGIN,
    get_commit_index,
    get_revision_commit_index,
    is_cosmetic_origin,
)
from foreshock.history.walker import HistoryWalker
from foreshock.io.dates import format_date
from foreshock.scoring.reasons.edits import format_line_count
from foreshock.scoring.records import Reason
from foreshock.store.history_store import StoredHistory

MAX_FIX_AGE = 730 * SECONDS_PER_DAY
MAX_RECENT_AGE = 14 * SECONDS_PER_DAY
MAX_CHURN_AGE = 180 * SECONDS_PER_DAY
MIN_CHURN_COMMITS = 3
MAX_FIX_FILES = 10
"""A fix of more files also edits some that had no defect, so it is no evidence about any one of them."""
MAX_ORIGIN_COMMITS = 200


class FixEvidence:
    """Describes the commits in `history` that precede `change`, whose blame `walker` has."""

    def __init__(self, history: StoredHistory, walker: HistoryWalker, change: Change) -> None:
        self._history, self._walker, self._now = history, walker, change.node.landed_at
        self._fix_flags: dict[int, bool] = {}

    def describe_fixes(self, revision_ids: Sequence[int]) -> list[Reason]:
        """Count the recent fixes, or else changes, in a location's edits `revision_ids`, newest first."""
        commits = self._walker.commits
        # The oldest edit created the location, which repairs nothing in it.
        indices = dict.fromkeys(map(get_revision_commit_index, revision_ids[:-1]))
        fixes = [i for i in indices if self._now - commits[i].landed_at <= MAX_FIX_AGE and self._is_fix(i)]
        if not fixes:
            return self._describe_churn(indices)
        date = format_date(commits[fixes[-1]].landed_at)
        if len(fixes) == 1:
            return [self._cite_commit("fix", f"Fixed on {date} by ", fixes[0])]
        prefix = (
            f"Fixed {'twice' if len(fixes) == 2 else f'{len(fixes)} times'} since {date}, most recently by "
        )
        return [self._cite_commit("fixes", prefix, fixes[0])]

    def describe_replaced_lines(self, file: FileChange, old_lines: Iterable[int]) -> list[Reason]:
        """Cite the latest fix, or else a commit of the last days, that wrote any of `old_lines` in `file`."""
        line_counts = _count_lines_by_commit(file, old_lines)
        if (index := self._find_latest_fix(line_counts)) is not None:
            prefix = f"Changes {format_line_count(line_counts[index])} written by the fix "
            return [self._cite_commit("replaced_fix_lines", prefix, index)]
        if not line_counts:
            return []
        index = max(line_counts)
        landed_at = self._walker.commits[index].landed_at
        if (
            index >= self._history.commit_count
            or self._now - landed_at > MAX_RECENT_AGE
            or self._is_bot(index)
        ):
            return []
        prefix = f"Reworks {format_line_count(line_counts[index])} merged on {format_date(landed_at)} in "
        return [self._cite_commit("replaced_recent_lines", prefix, index)]

    def describe_replaced_fix(self, files: Iterable[FileChange]) -> list[Reason]:
        """Cite the latest fix that wrote a line which one of `files` replaces, with that file's path."""
        candidates = []
        for file in files:
            line_counts = _count_lines_by_commit(file, file.deleted_lines)
            if (index := self._find_latest_fix(line_counts)) is not None:
                candidates.append((index, line_counts[index], file.path))
        if not candidates:
            return []
        index, line_count, path = max(candidates)
        prefix = f"Changes {format_line_count(line_count)} of {path} written by the fix "
        return [self._cite_commit("replaced_fix_lines", prefix, index)]

    def _describe_churn(self, commit_indices: Iterable[int]) -> list[Reason]:
        commits = self._walker.commits
        merged = (index for index in commit_indices if index < self._history.commit_count)
        recent = [index for index in merged if self._now - commits[index].landed_at <= MAX_CHURN_AGE]
        # A location that mostly receives automated version updates is not unstable.
        if len(recent) < MIN_CHURN_COMMITS or 2 * sum(map(self._is_bot, recent)) >= len(recent):
            return []
        date = format_date(commits[recent[-1]].landed_at)
        prefix = f"Changed by {len(recent)} commits since {date}, most recently "
        return [self._cite_commit("recent_changes", prefix, recent[0])]

    def _find_latest_fix(self, commit_indices: Iterable[int]) -> int | None:
        return next(filter(self._is_fix, sorted(commit_indices, reverse=True)[:MAX_ORIGIN_COMMITS]), None)

    def _is_bot(self, commit_index: int) -> bool:
        return self._history.get_commit_row(commit_index).fix_status.is_bot

    def _is_fix(self, commit_index: int) -> bool:
        if commit_index not in self._fix_flags:
            node = self._walker.commits[commit_index]
            self._fix_flags[commit_index] = (
                commit_index < self._history.commit_count
                and len(node.parents) == 1
                and node.file_count <= MAX_FIX_FILES
                and (status := self._history.get_commit_row(commit_index).fix_status).fixes_production_code
                # A reason asserts that the commit is a fix, so a guess without a keyword is not enough.
                and status.rule != LEARNED_FIX_RULE
            )
        return self._fix_flags[commit_index]

    def _cite_commit(self, feature: str, prefix: str, commit_index: int) -> Reason:
        (commit,) = self._walker.objects.read_commits([self._walker.commits[commit_index].id])
        return Reason(feature, f"{prefix}{format_commit(commit)}.", commit.id)


def _count_lines_by_commit(file: FileChange, old_lines: Iterable[int]) -> Counter[int]:
    """Count `old_lines` of `file` by the commit that wrote them, without those that it only moved."""
    origins = (file.get_origin(line) for line in old_lines)
    return Counter(
        get_commit_index(origin)
        for origin in origins
        if origin != UNKNOWN_ORIGIN and not is_cosmetic_origin(origin)
    )
