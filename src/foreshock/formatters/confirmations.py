"""Renders the short messages that confirm what a command stored, wrote or posted."""

from pathlib import Path

from foreshock.formatters.phrases import format_count
from foreshock.formatters.terminal import escape_text

COMMENT_TEMPLATES = {
    "created": "Created the comment on request {number}.",
    "updated": "Updated the comment on request {number}.",
    "unchanged": "The comment on request {number} is up to date.",
    "summary": "The assessment is in the job summary.",
}


def render_mining_summary(new_commit_count: int, commit_count: int, fix_count: int) -> str:
    """Render `new_commit_count` commits mined into a store that holds `commit_count` and `fix_count`."""
    fixes = "1 fix" if fix_count == 1 else f"{fix_count:,} fixes"
    new_commits = format_count(new_commit_count, "new commit")
    return f"Read {new_commits}. The store holds {commit_count:,}, with {fixes}."


def render_training_summary(
    model_name: str, level: str, row_count: int, defective_count: int, model_path: Path | None
) -> str:
    """Render the size of the training set of `model_name` at `level`, and `model_path` if it was saved."""
    text = escape_text(
        f"Trained {model_name} on {format_count(row_count, level)}, {defective_count:,} of them defective."
    )
    return f"{text}\n{escape_text(f'Kept in {model_path}')}" if model_path else text


def render_written_file(path: Path, row_count: int | None = None) -> str:
    """Render the `path` of an output file, with its `row_count` if it is a table."""
    return escape_text(
        f"Wrote {path}" if row_count is None else f"Wrote {format_count(row_count, 'row')} to {path}"
    )


def render_review_import(new_count: int, stored_count: int, reviewed_count: int, commit_count: int) -> str:
    """Render the `new_count` and `stored_count` reviews, which cover `reviewed_count` of `commit_count`."""
    return (
        f"Imported {format_count(new_count, 'review')}; {stored_count:,} stored. "
        f"They cover {reviewed_count:,} of the mainline's {format_count(commit_count, 'commit')}."
    )


def render_comment_outcome(outcome: str, request_number: int) -> str:
    """Render the `outcome` of commenting on the pull request `request_number`."""
    return COMMENT_TEMPLATES[outcome].format(number=request_number)
