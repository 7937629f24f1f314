"""Runs the history rules on a change."""

from collections.abc import Sequence
from contextlib import closing

from foreshock.findings.history.candidates import find_candidates
from foreshock.findings.records import Finding
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.mining.config import MiningConfig
from foreshock.mining.hunk_keys import is_revert
from foreshock.store.history_store import StoredHistory


def find_history_findings(
    change: Change,
    messages: Sequence[str],
    walker: HistoryWalker,
    history: StoredHistory,
    config: MiningConfig,
) -> list[Finding]:
    """Return the findings of `change`, whose commits have `messages`. Each edit cites the newest commit."""
    candidates = find_candidates(change, walker, history)
    if not candidates:
        return []
    # Most changes have no candidate, and do not pay for these imports.
    from foreshock.findings.history.context import HistoryContext
    from foreshock.findings.history.edits import Edit
    from foreshock.findings.history.matching import UndoMatcher
    from foreshock.findings.rules import fix_undone, revert_reapplied

    matcher, findings = UndoMatcher(change, walker), []
    explained_edits: set[Edit] = set()
    with closing(walker.reread_commits(candidates)) as earlier_changes:
        for earlier in earlier_changes:
            if is_revert(earlier.commit.message):
                rule = revert_reapplied.check_change
            elif _is_fix(earlier, history, config):
                rule = fix_undone.check_change
            else:
                continue
            finding, edits = rule(HistoryContext(earlier, matcher, messages, walker))
            if finding and not explained_edits.issuperset(edits):
                findings.append(finding)
            explained_edits.update(edits)
    return findings


def _is_fix(change: Change, history: StoredHistory, config: MiningConfig) -> bool:
    if change.commit_index < history.commit_count:
        return history.get_commit_row(change.commit_index).fix_status.is_fix
    return config.fix_classifier.classify_commit(change.commit, change.analysis.files).is_fix
