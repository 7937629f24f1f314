"""`fix-undone`: the change reverses an earlier bug fix."""

from typing import TYPE_CHECKING

from foreshock.findings.history.declarations import is_declared_revert
from foreshock.findings.history.edits import Edit, locate_edits
from foreshock.findings.phrases import format_commit
from foreshock.findings.records import Finding, Rule

if TYPE_CHECKING:
    from foreshock.findings.history.context import HistoryContext

RULE = Rule(
    id="fix-undone",
    severity="warning",
    summary="The change undoes an earlier fix",
    meaning=(
        "The change restores lines that a fix removed, at the same location, or deletes lines that a fix "
        "only inserted, so the bug may return. It must undo at least a third of the fix's hunks, or half "
        "if it only deletes. Moves, "
        "reformatting, lines of punctuation, deleting a whole file or the enclosing unit, rewriting the "
        "fixed line to something new, and a declared revert of the fix are not reported. `related_commit` "
        "is the fix."
    ),
    remedy=(
        "Read the fix and check that its bug stays fixed. If the reversal is intended, say so in the commit "
        "message: `This reverts commit ID`."
    ),
)
MIN_UNDONE_SHARE = 1 / 3
MIN_DELETED_SHARE = 1 / 2


def check_change(context: HistoryContext) -> tuple[Finding | None, list[Edit]]:
    """Return the finding, which a declaration suppresses, and the edits that undo the earlier commit."""
    fix = context.earlier
    edits = [edit for edit in context.earlier_edits if not edit.is_whole_file]
    # An import is only a consequence of the other hunks, if there are any.
    essential_edits = {edit for edit in edits if not edit.is_import} or set(edits)
    undone = [hunk for hunk in context.undone_hunks if hunk.earlier in essential_edits]
    is_restoration = any(hunk.earlier.removed for hunk in undone)
    min_share = MIN_UNDONE_SHARE if is_restoration else MIN_DELETED_SHARE
    if not undone or len(undone) < min_share * len(essential_edits):
        return None, []
    undoing_edits = [edit for hunk in undone for edit in hunk.edits]
    mainline_commit_id = context.walker.commits[fix.node.mainline_index].id
    if any(is_declared_revert(message, fix.commit, mainline_commit_id) for message in context.messages):
        return None, undoing_edits
    restored_count = sum(len(hunk.earlier.removed) for hunk in undone)
    deleted_count = sum(len(hunk.earlier.inserted) for hunk in undone if not hunk.earlier.removed)
    effects = [
        template.format("a line" if count == 1 else "lines")
        for count, template in (
            (restored_count, "restores {} that the fix removed"),
            (deleted_count, "deletes {} that the fix added"),
        )
        if count
    ]
    extent = "" if len(undone) == len(essential_edits) else "part of "
    message = f"This undoes {extent}the fix {format_commit(fix.commit)}: it {' and '.join(effects)}."
    finding = RULE.create_finding(*locate_edits(undoing_edits), message, related_commit=fix.commit.id)
    return finding, undoing_edits
