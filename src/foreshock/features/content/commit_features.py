"""Content features of a commit: its size, its diffusion and the syntax of its added lines."""

import re
from collections.abc import Callable
from math import log2

from foreshock.features.content.contexts import CommitContentContext
from foreshock.features.declaration import Feature
from foreshock.features.history_state import get_directory_key, get_subsystem_key
from foreshock.fix_detection.messages import is_bot
from foreshock.languages.file_roles import FileRole

_BRANCH = re.compile(rb"\n\}?(?:if|el(?:if|se)|case|switch|unless)")
_LOOP = re.compile(rb"\n(?:for|while|do\{)")
_ERROR_HANDLING = re.compile(rb"\n\}?(?:try|except|catch|raise|throw|rescue|finally)")


def _compute_change_entropy(context: CommitContentContext) -> float:
    """Return the Shannon entropy of the churn over the changed files, normalized to [0, 1]."""
    churns = [churn for file in context.files if (churn := file.lines_added + file.lines_deleted)]
    if len(churns) < 2:
        return 0
    total_churn = sum(churns)
    return -sum(churn / total_churn * log2(churn / total_churn) for churn in churns) / log2(len(churns))


def _count_comment_lines(context: CommitContentContext) -> int:
    new_line_count = sum(
        [
            file.lines_added - len(file.moved_in_code) - len(file.reformatted_lines)
            for file in context.code_files
        ]
    )
    return new_line_count - len(context.code_lines)


def _make_line_counter(role: FileRole) -> Callable[[CommitContentContext], float]:
    """Return a function that counts the substantive added lines in files with `role`."""
    return lambda context: sum([len(file.added_code) for file in context.files if file.role == role])


COMMIT_CONTENT_FEATURES: tuple[Feature[CommitContentContext], ...] = (
    Feature(
        "lines_added",
        "size",
        "Lines added, as git counts them",
        lambda context: sum([file.lines_added for file in context.files]),
        study_column="la",
    ),
    Feature(
        "lines_deleted",
        "size",
        "Lines deleted",
        lambda context: sum([file.lines_deleted for file in context.files]),
        study_column="ld",
    ),
    Feature(
        "files",
        "diffusion",
        "Files changed",
        lambda context: len(context.files),
        study_column="nf",
    ),
    Feature(
        "directories",
        "diffusion",
        "Directories changed",
        lambda context: len({get_directory_key(file.path) for file in context.files}),
        study_column="nd",
    ),
    Feature(
        "subsystems",
        "diffusion",
        "Subsystems (top-level directories) changed",
        lambda context: len({get_subsystem_key(file.path) for file in context.files}),
        study_column="ns",
    ),
    Feature(
        "entropy",
        "diffusion",
        "Entropy of the churn over the files, normalized from 0 to 1",
        _compute_change_entropy,
        study_column="ent",
    ),
    Feature(
        "churn",
        "size",
        "Lines added and deleted",
        lambda context: sum([file.lines_added + file.lines_deleted for file in context.files]),
    ),
    Feature(
        "fresh_lines",
        "size",
        "Substantive added lines: not blank, comments, moved, reformatted or generated",
        lambda context: sum([len(file.added_code) for file in context.files]),
    ),
    Feature(
        "fresh_characters",
        "size",
        "Characters in substantive added lines, excluding whitespace",
        lambda context: context.character_count,
    ),
    Feature(
        "fresh_code_lines",
        "size",
        "Substantive added lines of production code",
        lambda context: len(context.code_lines),
    ),
    Feature(
        "fresh_code_characters",
        "size",
        "Characters in `fresh_code_lines`",
        lambda context: len(context.code_text) - len(context.code_lines),
    ),
    Feature(
        "distinct_code_lines",
        "size",
        "Distinct texts among `fresh_code_lines`",
        lambda context: len(set(context.code_lines)),
    ),
    Feature(
        "replaced_code_lines",
        "size",
        "Lines of production code deleted and not moved",
        lambda context: sum([len(file.deleted_code) for file in context.code_files]),
    ),
    Feature(
        "moved_lines",
        "content",
        "Added lines that were moved from another location",
        lambda context: sum([len(file.moved_in_code) for file in context.files]),
    ),
    Feature(
        "reformatted_lines",
        "content",
        "Added lines that differ only in whitespace or comments",
        lambda context: sum([len(file.reformatted_lines) for file in context.files]),
    ),
    Feature(
        "comment_lines", "content", "Added blank lines and comments in production code", _count_comment_lines
    ),
    Feature(
        "code_files",
        "diffusion",
        "Files of production code with substantive added lines",
        lambda context: sum([any(file.added_code.values()) for file in context.code_files]),
    ),
    Feature(
        "code_hunks",
        "diffusion",
        "Hunks in production code",
        lambda context: sum([len(file.diff.hunks) for file in context.code_files]),
    ),
    Feature(
        "new_files",
        "diffusion",
        "Files created",
        lambda context: sum([not file.diff.parent_files for file in context.files]),
    ),
    Feature(
        "deleted_files",
        "diffusion",
        "Files deleted",
        lambda context: sum([file.diff.blob is None for file in context.files]),
    ),
    Feature(
        "changed_blocks",
        "diffusion",
        "Terraform blocks with substantive added lines",
        lambda context: sum([bool(edit.added_lines) for file in context.files for edit in file.block_edits]),
    ),
    Feature(
        "fresh_test_lines",
        "content",
        "Substantive added lines of tests",
        _make_line_counter("test"),
    ),
    Feature(
        "fresh_docs_lines", "content", "Substantive added lines of documentation", _make_line_counter("docs")
    ),
    Feature(
        "fresh_build_lines",
        "content",
        "Substantive added lines of build and CI files",
        _make_line_counter("build"),
    ),
    Feature(
        "fresh_data_lines", "content", "Substantive added lines of data files", _make_line_counter("data")
    ),
    Feature(
        "branches",
        "content",
        "Conditions in `fresh_code_lines`",
        lambda context: (
            len(_BRANCH.findall(context.code_text)) + sum(map(context.code_text.count, (b"&&", b"||")))
        ),
    ),
    Feature(
        "loops",
        "content",
        "Loops in `fresh_code_lines`",
        lambda context: len(_LOOP.findall(context.code_text)),
    ),
    Feature(
        "error_handling",
        "content",
        "`fresh_code_lines` that raise or catch an exception",
        lambda context: len(_ERROR_HANDLING.findall(context.code_text)),
    ),
    Feature(
        "calls",
        "content",
        "Opening parentheses in `fresh_code_lines`",
        lambda context: context.code_text.count(b"("),
    ),
    Feature(
        "assignments",
        "content",
        "Equals signs in `fresh_code_lines`",
        lambda context: context.code_text.count(b"="),
    ),
    Feature(
        "member_accesses",
        "content",
        "Dots and arrows in `fresh_code_lines`",
        lambda context: context.code_text.count(b".") + context.code_text.count(b"->"),
    ),
    Feature(
        "quotes",
        "content",
        "Quotation marks in `fresh_code_lines`",
        lambda context: context.code_text.count(b'"') + context.code_text.count(b"'"),
    ),
    Feature("is_bot", "experience", "1 if the author is a bot", lambda context: is_bot(context.commit)),
)
