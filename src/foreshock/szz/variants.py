"""The published SZZ variants."""

from collections.abc import Callable, Iterator

from foreshock.history.changes import Change
from foreshock.history.line_origin import UNKNOWN_ORIGIN, clear_cosmetic_flag
from foreshock.history.records import CommitNode
from foreshock.history.walker import HistoryWalker
from foreshock.szz.records import InducingLine


def run_b_szz(fix: Change, walker: HistoryWalker) -> list[InducingLine]:
    """B-SZZ: blame the last change, even a cosmetic one, of each line that `fix` deletes.

    `walker` is unused; all variants have the same signature.
    """
    return [
        InducingLine(clear_cosmetic_flag(origin), file.old_path or file.path, line)
        for file in fix.files
        for old_range in file.old_ranges
        for line in old_range
        if (origin := file.get_origin(line)) != UNKNOWN_ORIGIN
    ]


def run_ag_szz(fix: Change, walker: HistoryWalker) -> list[InducingLine]:
    """AG-SZZ: blame the code that `fix` deletes or moves, skipping the cosmetic edits in `walker`."""
    return list(_blame_deleted_lines(fix, walker, follow_moves=False))


def run_ma_szz(fix: Change, walker: HistoryWalker) -> list[InducingLine]:
    """MA-SZZ: blame the code that `fix` deletes, skipping the cosmetic and meta-changes in `walker`.

    Moved lines are followed to the commit that first wrote them.
    """
    return [
        line
        for line in _blame_deleted_lines(fix, walker, follow_moves=True)
        if not is_meta_change(walker.commits[line.commit_index])
    ]


def run_l_szz(fix: Change, walker: HistoryWalker) -> list[InducingLine]:
    """L-SZZ: return the MA-SZZ lines of `fix` from the commit in `walker` with the most added lines."""
    return _select_top_commit_lines(run_ma_szz(fix, walker), lambda index: walker.commits[index].lines_added)


def run_r_szz(fix: Change, walker: HistoryWalker) -> list[InducingLine]:
    """R-SZZ: return the MA-SZZ lines of `fix` from the most recent commit in `walker`."""
    return _select_top_commit_lines(run_ma_szz(fix, walker), lambda index: index)


PUBLISHED_VARIANTS: dict[str, Callable[[Change, HistoryWalker], list[InducingLine]]] = {
    "b": run_b_szz,
    "ag": run_ag_szz,
    "ma": run_ma_szz,
    "l": run_l_szz,
    "r": run_r_szz,
}
SZZ_VARIANT_NAMES = ("default", *PUBLISHED_VARIANTS)


def is_meta_change(node: CommitNode) -> bool:
    """Return whether `node` is a merge or an ignored revision, whose lines SZZ does not blame."""
    return len(node.parents) > 1 or node.is_ignored


def _blame_deleted_lines(fix: Change, walker: HistoryWalker, *, follow_moves: bool) -> Iterator[InducingLine]:
    """Yield the origin of each code line that `fix` deletes. Unless `follow_moves`, a move is a deletion."""
    for file in fix.files:
        for line in [*file.deleted_lines, *(() if follow_moves else file.moved_out_lines)]:
            origin = walker.blame.resolve_origin(file.get_origin(line), follow_moves=follow_moves)
            if origin != UNKNOWN_ORIGIN:
                yield InducingLine(origin, file.old_path or file.path, line)


def _select_top_commit_lines(lines: list[InducingLine], get_rank: Callable[[int], int]) -> list[InducingLine]:
    """Return the `lines` of the commit whose index has the highest `get_rank`. The newest wins a tie."""
    commit_indices = {line.commit_index for line in lines}
    top_index = max(commit_indices, key=lambda index: (get_rank(index), index), default=None)
    return [line for line in lines if line.commit_index == top_index]
