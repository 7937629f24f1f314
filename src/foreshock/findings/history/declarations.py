"""Recognizes commit messages that say that they revert or reapply a commit."""

import re

from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH, classify_message
from foreshock.fix_detection.references import find_reverted_commit_id
from foreshock.git.records import Commit

_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")
_REQUEST_NUMBER = re.compile(r"#\d+")
_REVERT_WORD = re.compile(r"\b(?:revert|undo|back(?:s|ed|ing)? ?out|roll(?:s|ed|ing)? ?back)")
_REAPPLY_WORD = re.compile(
    r"\b(?:re-?(?:appl[yi]|land|introduc|add|enabl|instat|submit|commit|merg|do\b)|un-?revert|restor(?:e|ing)\b"
    r"|(?:bring|add|put|roll)\w* (?:\w+ )?(?:back|forward)|(?:second|2nd|another) (?:attempt|try)|try again"
    r"|take (?:2|two)|revert\W+(?:(?:of|the) )*revert|(?:was|were|previously|been) reverted)"
)


def is_declared_revert(message: str, commit: Commit, mainline_commit_id: str) -> bool:
    """Whether `message` says that it reverts `commit` or its merge, or is a revert that names no commit."""
    text = message[:MAX_MESSAGE_LENGTH].lower()
    if not _REVERT_WORD.search(text):
        return False
    names_other_commit = find_reverted_commit_id(message) or 'revert "' in text
    return (
        _has_commit_id(text, commit.id, mainline_commit_id)
        or f'"{commit.subject.lower()}' in text
        or not set(_REQUEST_NUMBER.findall(commit.subject)).isdisjoint(_REQUEST_NUMBER.findall(text))
        or (not names_other_commit and classify_message(message).message_type == "revert")
    )


def is_declared_reapplication(message: str, revert: Commit, reverted: Commit | None) -> bool:
    """Whether `message` says that it brings back `reverted`, which `revert` undid."""
    text = message[:MAX_MESSAGE_LENGTH].lower()
    # `git cherry-pick -x` names the original commit without saying that it was reverted.
    names_original = reverted and _has_commit_id(text, reverted.id) and "cherry picked from" not in text
    return bool(names_original or _REAPPLY_WORD.search(text)) or is_declared_revert(
        message, revert, revert.id
    )


def _has_commit_id(text: str, *commit_ids: str) -> bool:
    prefixes = tuple(_COMMIT_ID.findall(text))
    return any(commit_id.startswith(prefixes) for commit_id in commit_ids)
