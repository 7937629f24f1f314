"""The argument of every history rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from foreshock.findings.history.edits import Edit, list_edits
from foreshock.findings.history.matching import UndoMatcher, UndoneHunk
from foreshock.fix_detection.references import find_reverted_commit_id
from foreshock.git.records import Commit
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.mining.hunk_keys import select_primary_files


@dataclass(frozen=True)
class HistoryContext:
    """One `earlier` commit, and a change that may undo it, as its `matcher` and commit `messages`."""

    earlier: Change
    matcher: UndoMatcher
    messages: Sequence[str]
    walker: HistoryWalker

    @cached_property
    def earlier_edits(self) -> list[Edit]:
        """The edits of `earlier`, without those of the tests and docs that accompany production code."""
        return list_edits(self.earlier, select_primary_files(self.earlier.analysis.files))

    @cached_property
    def undone_hunks(self) -> list[UndoneHunk]:
        """The hunks of `earlier` that the change undoes."""
        return self.matcher.find_undone_hunks(self.earlier_edits)

    def read_reverted_commit(self) -> Commit | None:
        """Return the ancestor that the message of `earlier` names as reverted, if there is one."""
        commits, id_prefix = self.walker.commits, find_reverted_commit_id(self.earlier.commit.message)
        index = commits.find_commit_index(id_prefix) if id_prefix else None
        if index is None or not commits.is_ancestor(index, self.earlier.commit_index):
            return None
        return self.walker.objects.read_commits([commits[index].id])[0]
