"""Classifies a commit message by the type of change that it describes."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from foreshock.fix_detection import keywords
from foreshock.fix_detection.fix_heuristics import BODY_PREFIX_LENGTH, find_exclusion_rule, find_fix_rule
from foreshock.fix_detection.maintenance import get_maintenance_type
from foreshock.fix_detection.pull_requests import unwrap_squash_message
from foreshock.fix_detection.subject_parser import ParsedSubject, parse_subject

MESSAGE_TYPES = ("fix", "revert", "feature", "refactor", "upgrade", "docs", "test", "build", "style", "other")
MAX_MESSAGE_LENGTH = 8000
NO_KEYWORD_RULE = "no sign of a fix"

_SENTENCE_VERBS = (
    keywords.FIX_VERBS
    | keywords.REVERT_VERBS
    | keywords.CORRECTIVE_VERBS
    | {"add", "remove", "update", "dont"}
)
_MERGE_RELEASE_OR_FIXUP = re.compile(
    r"(?:fixup|squash|amend)!|merged? (?:branch|pull|remote|tag|pr|in |from |trunk|master|main|\")"
    r"|(?:chore\S{0,30} )?(?:prepare |prep )?(?:release|version|v)[ :]{0,2}v?\d"
)
_PLANNED_REVERT = re.compile(
    r"(?:no longer|not) (?:needed|required|necessary)|temporary|already (?:been )?fixed"
)


class MessageClassification(NamedTuple):
    """The type of a commit message, whether it describes a fix, and the name of the deciding rule."""

    message_type: str
    is_fix: bool
    """Also true for a revert and for a fix of tests or the build; `message_type` distinguishes them."""
    rule: str
    is_vague: bool = False
    """True if the subject contains only fix keywords, stop words and numbers."""
    probability: float | None = None
    """The learned model's probability of a fix, if the model was applied."""


@lru_cache(maxsize=64)
def parse_message(message: str) -> tuple[str, ParsedSubject, str]:
    """Return the subject line, the parsed subject and the body of `message`, in lower case."""
    text = unwrap_squash_message(message[:MAX_MESSAGE_LENGTH])
    subject_line, _, body = text.strip().lower().partition("\n")
    return subject_line, parse_subject(subject_line, _SENTENCE_VERBS), body


@lru_cache(maxsize=64)
def classify_message(message: str) -> MessageClassification:
    """Classify `message` by the keywords in its subject, or pull request title, and its body."""
    subject_line, subject, body = parse_message(message)
    if _MERGE_RELEASE_OR_FIXUP.match(subject_line):
        return MessageClassification("other", False, "merge, release or fixup")
    if revert_classification := _classify_revert(subject, subject_line, body):
        return revert_classification
    declared_type = _get_declared_type(subject)
    if declared_type not in (None, "fix", "test", "build"):
        return MessageClassification(declared_type or "other", False, f"declared as {declared_type}")
    maintenance_type = get_maintenance_type(subject.words)
    if maintenance_type in ("docs", "style"):
        return MessageClassification(
            maintenance_type, False, "about docs" if maintenance_type == "docs" else "typo, lint or format"
        )
    non_production_type = declared_type if declared_type != "fix" and declared_type else maintenance_type
    leading_verb_type = _get_leading_verb_type(subject.words)
    if rule := find_fix_rule(subject, leading_verb_type, body):
        is_vague = all(
            word in keywords.FIX_VERBS or word in keywords.STOP_WORDS or word.isdigit()
            for word in subject.words
        )
        return MessageClassification(
            non_production_type or "fix", True, rule, is_vague and rule != "bug trailer"
        )
    rule = find_exclusion_rule(subject, leading_verb_type, body) or NO_KEYWORD_RULE
    return MessageClassification(non_production_type or leading_verb_type, False, rule)


def _classify_revert(subject: ParsedSubject, subject_line: str, body: str) -> MessageClassification | None:
    words = subject.words
    if words[:1] == ["reapply"] or subject_line.startswith('revert "reapply'):
        revert_depth = 2 if words[0] == "reapply" else 3
    else:
        revert_depth = len(list(takewhile(keywords.REVERT_VERBS.__contains__, subject.prefixes + words)))
    if revert_depth and revert_depth % 2 == 0 and '"' in subject_line:
        return MessageClassification("other", False, "restores a reverted change")
    if (
        revert_depth
        or body.lstrip().startswith("this reverts commit")
        or _starts_with_revert_phrase(words[:3])
    ):
        is_planned = _PLANNED_REVERT.search(f"{subject_line} {body[:BODY_PREFIX_LENGTH]}")
        return MessageClassification("revert", not is_planned, "ends a stopgap" if is_planned else "revert")
    return None


def _starts_with_revert_phrase(leading_words: list[str]) -> bool:
    first_word = leading_words[0] if leading_words else ""
    return (
        first_word in keywords.REVERT_VERBS
        or (first_word in ("partially", "partial", "temporarily") and "revert" in leading_words)
        or (first_word in ("roll", "rolled", "rolling", "go", "switch") and "back" in leading_words)
        or leading_words[:2] in (["back", "out"], ["backed", "out"])
    )


def _get_declared_type(subject: ParsedSubject) -> str | None:
    """Return the type that the prefixes of `subject` declare. In `fix(docs):` the narrower type wins."""
    message_types = [
        keywords.PREFIX_TYPES[prefix] for prefix in subject.prefixes if prefix in keywords.PREFIX_TYPES
    ]
    if message_types[:1] == ["fix"]:
        message_types += [
            keywords.PREFIX_TYPES[scope] for scope in subject.scopes if scope in keywords.PREFIX_TYPES
        ]
        return next(
            (message_type for message_type in message_types if message_type not in ("fix", "feature")), "fix"
        )
    if "deps" in subject.scopes:
        return "upgrade"
    return message_types[0] if message_types else None


def _get_leading_verb_type(words: list[str]) -> str:
    """Return the message type that the first of `words` implies for a commit that is not a fix."""
    first_word = words[0] if words else ""
    if first_word in ("update", "updated", "updates", "updating") and any(
        word in ("version", "versions", "dependencies", "latest", "requirements")
        or word.lstrip("v").isdigit()
        for word in words[1:-1] + [word for word in words[-1:] if not word.isdigit()]
    ):
        return "upgrade"
    return keywords.LEADING_VERB_TYPES.get(first_word, "other")
