"""Decides which hunks of an earlier commit a change undoes."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from foreshock.findings.history.candidates import list_file_ids
from foreshock.findings.history.edits import (
    Edit,
    count_characters,
    count_inserted_lines,
    count_removed_lines,
    list_edits,
)
from foreshock.findings.history.rewrites import (
    has_similar_line,
    is_enclosing_code_deleted,
    is_fix_kept,
    is_fixed_code_deleted,
    is_replacement,
    list_names,
)
from foreshock.history.changes import Change
from foreshock.history.line_origin import make_origin
from foreshock.history.walker import HistoryWalker

MIN_RESTORED_SHARE = 0.8
MIN_DELETED_SHARE = 0.6
MIN_DISTINCTIVE_LENGTH = 20
"""Removed code of this many characters needs only one of its old neighbors to count as restored."""
MAX_OTHER_LINES = 10
"""A hunk with more new lines around the restored ones is a rewrite, in which they occur by chance."""
NEARBY_LINES = 10
MIN_REWRITTEN_LINES = 2
_KEYWORDS = frozenset(b"and def else for nil None not null raise return self this throw".split())


class UndoneHunk(NamedTuple):
    """The hunk `earlier` of an earlier commit, and the `edits` of the change that undo it."""

    earlier: Edit
    edits: list[Edit]


class UndoMatcher:
    """Matches the edits of `change` with those of earlier commits."""

    def __init__(self, change: Change, walker: HistoryWalker) -> None:
        self._blame = walker.blame
        self.edits = list_edits(change, (file for file in change.analysis.files if file.role != "docs"))
        self._edits_by_file_id: dict[int, list[Edit]] = {}
        file_ids = [list_file_ids(file, walker) for file in change.files]
        for edit in self.edits:
            for file_id in file_ids[edit.file.index]:
                self._edits_by_file_id.setdefault(file_id, []).append(edit)

    def get_file_edits(self, earlier: Edit) -> list[Edit]:
        """Return the change's edits in the file of `earlier`, following renames."""
        return self._edits_by_file_id.get(earlier.file_change.file_id, [])

    def find_undone_hunks(self, earlier_edits: Sequence[Edit]) -> list[UndoneHunk]:
        """Return those of `earlier_edits`, all of one commit, that the change undoes."""
        removed_lines = list(count_removed_lines(earlier_edits))
        new_lines = list(self._inserted_lines.difference(removed_lines))
        matches = (
            (self._match_restoration if earlier.removed else self._match_deletion)(earlier, new_lines)
            for earlier in earlier_edits
            if not earlier.is_whole_file
        )
        undone = [match for match in matches if match.edits]
        if any(match.earlier.removed for match in undone):
            return undone
        # An inserted line that resembles a removed one is a replacement, and its old version is not back.
        undone = [
            match
            for match in undone
            if not all(has_similar_line(code, removed_lines) for code in match.earlier.inserted.values())
        ]
        # Deleting some inserted lines while rewriting others is a new implementation of the same fix.
        other_edits = set(earlier_edits).difference(match.earlier for match in undone)
        if undone and any(map(self._is_rewritten, other_edits)):
            return []
        undoing_edits = {edit for match in undone for edit in match.edits}
        return [match for match in undone if not self._is_in_rewritten_code(match, undoing_edits)]

    def _is_in_rewritten_code(self, match: UndoneHunk, undoing_edits: set[Edit]) -> bool:
        """Whether the change also removes several lines near `match`, or reuses its names."""
        hunk, earlier = match.edits[0].hunk, match.earlier
        nearby_lines = range(hunk.old_start - NEARBY_LINES, hunk.old_start + hunk.old_count + NEARBY_LINES)
        edits = [edit for edit in self.get_file_edits(earlier) if edit not in undoing_edits]
        if sum(line in nearby_lines for edit in edits for line in edit.removed) >= MIN_REWRITTEN_LINES:
            return True
        names = list_names(earlier.versions.new, earlier.inserted) - _KEYWORDS
        new_names = (name for edit in edits for name in list_names(edit.versions.new, edit.inserted))
        return len(names.intersection(new_names)) >= max(2, MIN_DELETED_SHARE * len(names))

    def _is_rewritten(self, earlier: Edit) -> bool:
        edits = self.get_file_edits(earlier)
        return any(edit.inserted and self._list_deleted_lines(edit, earlier) for edit in edits)

    @cached_property
    def _inserted_lines(self) -> set[bytes]:
        return set(count_inserted_lines(self.edits))

    @cached_property
    def _removed_lines(self) -> set[bytes]:
        return set(count_removed_lines(self.edits))

    def _match_restoration(self, earlier: Edit, new_lines: list[bytes]) -> UndoneHunk:
        """Find the edits that restore what `earlier` removed, unless its own lines stay in `new_lines`."""
        removed = count_removed_lines([earlier])
        edits = [
            edit
            for edit in self.get_file_edits(earlier)
            if not edit.is_whole_file
            and not removed.keys().isdisjoint(edit.inserted.values())
            and len(edit.inserted) <= 2 * len(earlier.removed) + MAX_OTHER_LINES
            and (self._list_deleted_lines(edit, earlier) or self._is_at_old_location(edit, earlier))
        ]
        restored = removed & count_inserted_lines(edits)
        is_restored = count_characters(restored) >= MIN_RESTORED_SHARE * count_characters(removed)
        is_undone = is_restored and not is_fix_kept(edits, earlier, new_lines)
        return UndoneHunk(earlier, edits if is_undone else [])

    def _is_at_old_location(self, edit: Edit, earlier: Edit) -> bool:
        """Whether `edit` has the neighbors of `earlier`, and does not merely move the lines there."""
        if self._removed_lines.issuperset(earlier.removed.values()):
            return False
        shared_count = sum(new == old for new, old in zip(edit.neighbors, earlier.neighbors, strict=True))
        is_distinctive = sum(map(len, earlier.removed.values())) >= MIN_DISTINCTIVE_LENGTH
        replaces_same_lines = bool(edit.removed) == bool(earlier.inserted)
        return shared_count == 2 or (shared_count == 1 and is_distinctive and replaces_same_lines)

    def _match_deletion(self, earlier: Edit, new_lines: list[bytes]) -> UndoneHunk:
        """Find the edits that delete what `earlier` only inserted, unless it reappears in `new_lines`."""
        inserted = count_inserted_lines([earlier])
        edits = [
            edit
            for edit in self.get_file_edits(earlier)
            if not edit.is_whole_file
            and not inserted.keys().isdisjoint(edit.removed.values())
            and (lines := self._list_deleted_lines(edit, earlier))
            and not is_enclosing_code_deleted(edit, lines[0], earlier)
            and not is_replacement(edit, earlier)
        ]
        deleted = inserted & count_removed_lines(edits)
        gone = Counter({code: deleted[code] for code in deleted if not has_similar_line(code, new_lines)})
        is_deleted = count_characters(gone) >= MIN_DELETED_SHARE * count_characters(inserted)
        return UndoneHunk(
            earlier, edits if is_deleted and not is_fixed_code_deleted(edits[0], earlier) else []
        )

    def _list_deleted_lines(self, edit: Edit, earlier: Edit) -> list[int]:
        """Return the old numbers of the lines that `edit` deletes and that blame attributes to `earlier`."""
        start = make_origin(earlier.file_change.revision_id, earlier.hunk.new_start + 1)
        origins = range(start, start + earlier.hunk.new_count)
        get_origin = edit.file_change.get_origin
        return [line for line in edit.removed if self._blame.resolve_origin(get_origin(line)) in origins]
