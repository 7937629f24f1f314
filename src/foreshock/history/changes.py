"""A commit located in history, with the blame of its files. Line numbers count from 1."""

from dataclasses import dataclass

from msgspec import Struct

from foreshock.diff_analysis.records import CommitAnalysis
from foreshock.git.records import Commit
from foreshock.history.file_blame import EMPTY_BLAME, NO_REVISION, FileBlame
from foreshock.history.line_origin import UNKNOWN_ORIGIN
from foreshock.history.records import CommitNode
from foreshock.languages.file_roles import FileRole


class FileChange(Struct, gc=False, eq=False):
    """A changed file without its text. `HistoryWalker` sets the last three fields."""

    path: str
    blob: str | None
    """None if the commit deletes the file."""
    old_path: str | None
    """None if the commit creates the file."""
    old_blob: str | None
    role: FileRole
    is_read: bool
    is_excluded: bool
    keeps_blame: bool
    """False if the content changed but git gave no hunks, as for a binary file."""
    lines_added: int
    lines_deleted: int
    added_line_count: int
    """The number of substantive added lines."""
    deleted_lines: list[int]
    """Old numbers of the lines that were deleted, and neither moved nor reformatted."""
    moved_out_lines: list[int]
    hunk_ranges: list[int]
    """The old start, old count and new count of each hunk, flattened."""
    reformatted_lines: dict[int, int]
    move_sources: dict[int, tuple[int, int]]
    copy_source: tuple[int, list[int]] | None
    revision_id: int = NO_REVISION
    file_id: int = NO_REVISION
    """Stays the same through renames."""
    old_blame: FileBlame = EMPTY_BLAME
    """The blame of the file in the parent commit."""

    @property
    def old_ranges(self) -> list[range]:
        """The old line numbers that each hunk deletes."""
        starts_and_counts = zip(self.hunk_ranges[::3], self.hunk_ranges[1::3], strict=True)
        return [range(start + 1, start + count + 1) for start, count in starts_and_counts]

    def get_origin(self, old_line: int) -> int:
        """Return the origin of `old_line` in the parent commit, or `UNKNOWN_ORIGIN` if none is recorded."""
        origins = self.old_blame.origins
        return origins[old_line - 1] if old_line <= len(origins) else UNKNOWN_ORIGIN


@dataclass(slots=True, eq=False)
class Change:
    """A commit, its index in history and its changed files."""

    commit_index: int
    node: CommitNode
    files: list[FileChange]
    """In the order of `CommitAnalysis.files`. Empty for a merge."""
    _analysis: CommitAnalysis | None = None

    @property
    def analysis(self) -> CommitAnalysis:
        """The commit's text and blocks. Not available during mining, where the workers discard them."""
        assert self._analysis is not None, "a mined change has no analysis"
        return self._analysis

    @property
    def commit(self) -> Commit:
        """The commit's author and message. Not available during mining."""
        return self.analysis.commit

    @property
    def is_merge(self) -> bool:
        """Whether the commit has more than one parent."""
        return len(self.node.parents) > 1

    @property
    def ends_merge_group(self) -> bool:
        """Whether this is the last commit of its merge group."""
        return self.commit_index == self.node.mainline_index
