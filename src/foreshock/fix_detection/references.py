"""Extracts commit ids from commit messages."""

import re

from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH

_COMMIT_ID = r"(?<![\w-])([0-9a-f]{7,64})(?![\w-])"
_REVERT_REFERENCE = re.compile(
    rf"\b(?:revert(?:s|ed|ing)?|back(?:s|ed)? out)\b[^\n\"]{{0,30}}?\s?{_COMMIT_ID}"
)
_KEYWORD_BEFORE_ID = re.compile(
    r"\b(?:fix(?:e[sd]|ing|up)?|amend(?:s|ed)?|introduc\w{1,4}|regress\w{0,4}|broken?|breakage|caused"
    r"|since|after|bisected|oversight|fallout|missed|forgotten)\b"
    rf"(?:(?!\. |cherry|\n\n).){{0,60}}?{_COMMIT_ID}",
    re.S,
)
_KEYWORD_AFTER_ID = re.compile(
    rf"{_COMMIT_ID}(?:(?!\. |\n\n).){{0,100}}?\b(?:introduced|broke|caused|forgot|regressed)\b", re.S
)
_ANY_COMMIT_ID = re.compile(_COMMIT_ID)


def find_reverted_commit_id(message: str) -> str | None:
    """Return the possibly abbreviated id of the commit that `message` reverts, or None."""
    text = message[:MAX_MESSAGE_LENGTH].lower()
    match = re.search(f"this reverts commit {_COMMIT_ID}", text) or _REVERT_REFERENCE.search(text)
    return match[1] if match else None


def find_inducing_commit_ids(message: str) -> tuple[str, ...]:
    """Return the commit ids that `message` identifies as bug-inducing, as in "Fixes: 1a2b3c4d"."""
    text = message[:MAX_MESSAGE_LENGTH].lower()
    if not _ANY_COMMIT_ID.search(text):
        return ()
    commit_ids = _KEYWORD_BEFORE_ID.findall(text) + _KEYWORD_AFTER_ID.findall(text)
    # Launchpad's bug numbers have seven digits.
    return tuple(
        dict.fromkeys(commit_id for commit_id in commit_ids if not commit_id.isdigit() or len(commit_id) > 9)
    )
