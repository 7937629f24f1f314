"""The inputs of the content features. They hold source text, so they never leave the worker process."""

from collections.abc import Mapping
from dataclasses import dataclass

from foreshock.diff_analysis.records import BlockEdit, FileAnalysis
from foreshock.fix_detection.messages import get_message_type, normalize_message
from foreshock.git.records import Commit


@dataclass(slots=True)
class CommitContentContext:
    """The input of a commit's content features and tokens."""

    commit: Commit
    files: list[FileAnalysis]
    """The changed files that the configuration does not exclude."""
    code_files: list[FileAnalysis]
    """The files of production code."""
    code_lines: list[bytes]
    """The substantive added lines of `code_files`, without comments and whitespace."""
    code_text: bytes
    """`code_lines`, each preceded by a newline."""
    character_count: int
    """The characters in the substantive added lines of all `files`."""
    message_type: str
    normalized_message: str


@dataclass(slots=True)
class FileContentContext:
    """The input of a file's content features."""

    file: FileAnalysis
    character_count: int
    commit_character_count: int


@dataclass(slots=True)
class BlockContentContext:
    """The input of a Terraform block's content features and tokens."""

    path: str
    edit: BlockEdit
    lines: list[bytes]
    """The block's substantive added lines, without comments and whitespace."""
    text: bytes
    """`lines`, joined by newlines."""
    new_attributes: frozenset[str]
    line_occurrences: Mapping[bytes, int]
    """The occurrences of each substantive added line in the commit's files with changed blocks."""
    commit_character_count: int


def count_added_characters(file: FileAnalysis) -> int:
    """Return the number of characters in the substantive added lines of `file`."""
    return sum(map(len, file.added_code.values()))


def build_commit_content_context(commit: Commit, files: list[FileAnalysis]) -> CommitContentContext:
    """Return the context of `commit`, given its changed `files` without the excluded ones."""
    code_files = [file for file in files if file.role == "code"]
    code_lines = [line for file in code_files for line in file.added_code.values()]
    return CommitContentContext(
        commit,
        files,
        code_files,
        code_lines,
        code_text=b"\n".join([b"", *code_lines]),
        character_count=sum(map(count_added_characters, files)),
        message_type=get_message_type(commit.message),
        normalized_message=normalize_message(commit.message),
    )


def build_block_content_context(
    file: FileAnalysis, edit: BlockEdit, line_occurrences: Mapping[bytes, int], commit_character_count: int
) -> BlockContentContext:
    """Return the context of `edit` in `file`.

    `line_occurrences` and `commit_character_count` are totals over the whole commit.
    """
    lines = [file.added_code[line_number] for line_number in edit.added_lines]
    attributes = edit.after.content.attributes
    return BlockContentContext(
        file.path,
        edit,
        lines,
        text=b"\n".join(lines),
        new_attributes=attributes - edit.before.content.attributes if edit.before else attributes,
        line_occurrences=line_occurrences,
        commit_character_count=commit_character_count,
    )
