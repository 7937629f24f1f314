"""The result of analyzing one commit. Line numbers count from 1."""

from dataclasses import dataclass, field
from enum import StrEnum

from foreshock.diff_analysis.file_versions import FileVersions
from foreshock.git.records import Commit, DiffSkipReason, FileDiff, Hunk
from foreshock.languages.file_roles import FileRole
from foreshock.languages.terraform.blocks import Block, Outline

MAX_FILES = 100_000
"""The number of files that are analyzed in one commit. Later ones are skipped."""

CodeLines = dict[int, bytes]
"""Non-empty lines by line number, without comments and whitespace. A literal's blank line is one space."""


class SkipReason(StrEnum):
    """Why a file that git could diff was not fully analyzed. The values are printed."""

    EXCLUDED = "excluded by the configuration"
    GENERATED = "generated or vendored"
    TOO_MANY_FILES = f"past the limit of {MAX_FILES:,} files in a commit"
    LFS_POINTER = "Git LFS pointer"
    ENCRYPTED = "encrypted"
    PARSE_ERROR = "cannot be parsed"


@dataclass(slots=True, eq=False)
class BlockEdit:
    """A Terraform block that a commit added, edited, moved or renamed."""

    before: Block | None
    after: Block
    added_code: list[bytes] = field(default_factory=list)
    """Lines added between the block's first and last. Includes moved lines, but not reformatted ones."""
    deleted_code: list[bytes] = field(default_factory=list)
    file_added_count: int = 0
    """The number of substantive and moved lines that the commit added to the whole file."""
    file_deleted_count: int = 0
    before_file_index: int | None = None
    """The index in `CommitAnalysis.files` of the file that contained `before`."""
    added_lines: list[int] = field(default_factory=list)
    """Numbers of the block's substantive added lines."""
    deleted_lines: list[int] = field(default_factory=list)
    """Old numbers, in the file at `before_file_index`, of the lines that were deleted and not moved."""
    is_cosmetic: bool = False
    """Whether Terraform would see the same content as before."""


@dataclass(slots=True, eq=False)
class FileAnalysis:
    """The classified lines and blocks of one changed file."""

    index: int
    """The index in `CommitAnalysis.files`."""
    diff: FileDiff
    role: FileRole
    skip_reason: SkipReason | DiffSkipReason | None = None
    parse_error: str | None = None
    """The parser's message, if the new version of a Terraform file does not parse."""
    lines_added: int = 0
    lines_deleted: int = 0
    added_code: CodeLines = field(default_factory=dict)
    """Substantive added lines: neither moved nor reformatted."""
    moved_in_code: CodeLines = field(default_factory=dict)
    deleted_code: CodeLines = field(default_factory=dict)
    """Deleted lines that were neither moved nor reformatted, by old line number."""
    moved_out_code: CodeLines = field(default_factory=dict)
    reformatted_lines: dict[int, int] = field(default_factory=dict)
    """The old line number of each added line that differs only in whitespace or comments."""
    move_sources: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The file index and old line number of each moved line."""
    copy_source: tuple[int, list[Hunk]] | None = None
    """For a copy that git reports as a new file: the index of the source file, and the hunks against it."""
    versions: FileVersions | None = None
    """The exact text, if the lines are classified."""
    old_outline: Outline | None = None
    outline: Outline | None = None
    block_edits: list[BlockEdit] = field(default_factory=list)
    removed_blocks: list[Block] = field(default_factory=list)

    @property
    def path(self) -> str:
        """The path after the commit, or the last path of a deleted file."""
        return self.diff.path

    @property
    def old_path(self) -> str | None:
        """The path in the parent commit, or None for a new file."""
        return self.diff.parent_files[0].path if self.diff.parent_files else None

    @property
    def is_read(self) -> bool:
        """Whether the file's lines are classified. A parse error loses only the blocks."""
        return self.skip_reason is None or self.skip_reason is SkipReason.PARSE_ERROR

    @property
    def is_excluded(self) -> bool:
        """Whether the configuration excludes the path."""
        return self.skip_reason is SkipReason.EXCLUDED

    @property
    def skip_message(self) -> str | None:
        """The text that tells the user why the file, or only its blocks, was skipped."""
        return self.parse_error or (self.skip_reason.value if self.skip_reason else None)

    def mark_moved_in(self, line: int, source_index: int, old_line: int) -> None:
        """Reclassify the added `line` as moved from `old_line` of the file at `source_index`."""
        self.moved_in_code[line] = self.added_code.pop(line)
        self.move_sources[line] = source_index, old_line

    def mark_moved_out(self, old_line: int) -> None:
        """Reclassify `old_line` as moved, if it is classified as deleted."""
        if old_line in self.deleted_code:
            self.moved_out_code[old_line] = self.deleted_code.pop(old_line)


SelectedEdit = tuple[FileAnalysis, BlockEdit]
"""A block edit that gets a feature row, with its file."""


@dataclass(frozen=True, slots=True, eq=False)
class CommitAnalysis:
    """Everything that can be derived from one commit without its history."""

    commit: Commit
    diffs: list[FileDiff]
    files: list[FileAnalysis]
    """One per diff. Empty for a merge."""
    is_ignored: bool
    """Whether `.git-blame-ignore-revs` lists the commit."""
