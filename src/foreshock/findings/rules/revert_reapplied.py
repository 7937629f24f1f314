"""`revert-reapplied`: the change brings back a commit that was reverted."""

from typing import TYPE_CHECKING

from foreshock.findings.history.declarations import is_declared_reapplication
from foreshock.findings.history.edits import Edit, count_inserted_lines, count_removed_lines, locate_edits
from foreshock.findings.phrases import format_commit
from foreshock.findings.records import Finding, Rule

if TYPE_CHECKING:
    from foreshock.findings.history.context import HistoryContext

RULE = Rule(
    id="revert-reapplied",
    severity="warning",
    summary="The change brings back a reverted commit",
    meaning=(
        "The change restores more than half of the lines that a revert took out, so the problem that led to "
        "the revert may return. A change whose commit message says that it reapplies the commit is not "
        "reported. `related_commit` is the revert."
    ),
    remedy=(
        "Read the revert and check that its cause is resolved. Then say so in the commit message: "
        '`Reapply "SUBJECT"`.'
    ),
)
MIN_DISTINCTIVE_LINES = 4
"""Fewer matching lines can be a coincidence, so they must also be at their old location."""


def check_change(context: HistoryContext) -> tuple[Finding | None, list[Edit]]:
    """Return the finding, which a declaration suppresses, and the edits that undo the earlier commit."""
    revert = context.earlier
    edits = _find_reapplying_edits(context)
    if not edits:
        return None, []
    reverted = context.read_reverted_commit()
    if any(is_declared_reapplication(message, revert.commit, reverted) for message in context.messages):
        return None, edits
    subject = f"{format_commit(reverted)}, which" if reverted else "a change that"
    message = f"This brings back {subject} was reverted by {format_commit(revert.commit)}."
    return RULE.create_finding(*locate_edits(edits), message, related_commit=revert.commit.id), edits


def _find_reapplying_edits(context: HistoryContext) -> list[Edit]:
    """Return the edits that reverse the revert, or none if they reverse at most half of it."""
    revert_edits, matcher = context.earlier_edits, context.matcher
    edits = {edit for earlier in revert_edits for edit in matcher.get_file_edits(earlier)}
    if any(earlier.is_whole_file for earlier in revert_edits):
        edits.update(edit for edit in matcher.edits if edit.is_whole_file)
    removed, inserted = count_removed_lines(revert_edits), count_inserted_lines(revert_edits)
    added, deleted = count_inserted_lines(edits), count_removed_lines(edits)
    # The reverted commit is what the revert removed, unless that commit only deleted lines.
    original = removed - inserted or inserted - removed
    reapplied = original & (added - deleted if removed - inserted else deleted - added)
    if 2 * reapplied.total() <= original.total():
        return []
    if len(reapplied) < MIN_DISTINCTIVE_LINES or not removed - inserted:
        undone = context.undone_hunks
        new_files = [edit for edit in edits if edit.is_whole_file and edit.inserted]
        old_paths = {earlier.file.path for earlier in revert_edits}
        edits = {edit for hunk in undone for edit in hunk.edits}
        edits.update(edit for edit in new_files if edit.file.path in old_paths)
    return [
        edit
        for edit in matcher.edits
        if edit in edits
        and not reapplied.keys().isdisjoint([*edit.inserted.values(), *edit.removed.values()])
    ]
