"""Keyword heuristics that detect a bug fix in a commit message. All input text is in lower case."""

import re
import string
from itertools import pairwise

from foreshock.fix_detection import keywords
from foreshock.fix_detection.subject_parser import ParsedSubject

MAX_SUBJECT_WORDS = 14
BODY_PREFIX_LENGTH = 500
MIN_FAILURE_SCORE = 3

_BUG_TRAILER = re.compile(
    r"(?:clos|fix|resolv|partial)[a-z]{0,4}[-: ]{1,3}(?:lp[-: ]{0,2})?(?:bug|lp|rhbz|bz)s?"
    r"[-:# ]{0,4}(?:lp ?#?)?\d"
    r"|fixes:? (?:[a-z]{0,12}bug-\d|[0-9a-f]{8,40} \(|cve-)"
)
_CLOSES_ISSUE = re.compile(r"fix(?:e[sd])?:? (?:issue )?(?:#\d|https?://|[a-z]{2,12}-\d)|task-number: qtbug")
_FIX_STATEMENT = re.compile(
    r"(?:this|which|that|patch|change|commit|should|will|to) fix(?:es)? |\nfix(?:e[sd])? [a-z]"
)
TRAILER_PATTERN = re.compile(
    r"^[ \t]{0,8}(?:[a-z]+(?:-[a-z]+){1,3}|fixes|closes|resolves|refs?|bug|issue|cc|blueprint|implements):.*",
    re.I | re.M,
)
_NEGATION = re.compile(r"(?:did|does|was|is|were|are|would|could)(?:n't| not) |previously|instead of|should")
LIST_ITEM_PATTERN = re.compile(r"\n ?[*-] .*")
_PUNCTUATION_TO_SPACE = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_STRONG_BODY_KEYWORDS = frozenset(
    word.encode() for word in keywords.STRONG_FAILURE_KEYWORDS - {"bug"} - keywords.CORRECTNESS_ADVERBS
)
_WEAK_BODY_KEYWORDS = frozenset(
    word.encode() for word in keywords.WEAK_FAILURE_KEYWORDS | keywords.CORRECTNESS_ADVERBS
)


def find_fix_rule(subject: ParsedSubject, leading_verb_type: str, body: str) -> str | None:
    """Return the name of the first rule that classifies `subject` and `body` as a fix, or None.

    `leading_verb_type` is the message type that the first word of `subject` implies.
    """
    return _find_explicit_fix_rule(subject, leading_verb_type, body) or _find_implicit_fix_rule(
        subject, leading_verb_type, body
    )


def find_exclusion_rule(subject: ParsedSubject, leading_verb_type: str, body: str) -> str | None:
    """Return the name of the rule that overrides a fix keyword in `subject` or `body`, or None.

    Call this only if `find_fix_rule` returns None.
    """
    words = subject.words
    has_fix_prefix = _has_fix_prefix(subject)
    has_fix_keyword = has_fix_prefix or not keywords.FIX_VERBS.isdisjoint(words)
    if has_fix_keyword and not keywords.WORK_IN_PROGRESS_KEYWORDS.isdisjoint(words):
        return "work in progress"
    has_issue_marker = subject.has_fixes_prefix or _BUG_TRAILER.search(body)
    if has_fix_prefix or (has_issue_marker and leading_verb_type != "other"):
        return "feature or maintenance marked as fix"
    return None


def _has_fix_prefix(subject: ParsedSubject) -> bool:
    return any(keywords.PREFIX_TYPES.get(prefix) == "fix" for prefix in subject.prefixes)


def _find_explicit_fix_rule(subject: ParsedSubject, leading_verb_type: str, body: str) -> str | None:
    """Return the name of the rule that matches an explicit fix keyword in `subject` or `body`, or None."""
    words = subject.words
    if _BUG_TRAILER.search(body) and not _is_feature_request(words, leading_verb_type, body):
        return "bug trailer"
    is_routine = _is_routine_change(words, leading_verb_type) and "bug" not in subject.prefixes
    if _has_fix_prefix(subject) and not is_routine and keywords.WORK_IN_PROGRESS_KEYWORDS.isdisjoint(words):
        return "declared as fix"
    for index, word in enumerate(words):
        if word in keywords.FIX_VERBS and _is_main_verb(words, index, leading_verb_type):
            return "subject says fix"
    if words and (words[0] in keywords.CORRECTIVE_VERBS or words[:2] == ["work", "around"]):
        return "corrective verb"
    if words and words[0] in keywords.RESOLUTION_VERBS and not keywords.PROBLEM_NOUNS.isdisjoint(words[:4]):
        return "corrective verb"
    return None


def _is_feature_request(words: list[str], leading_verb_type: str, body: str) -> bool:
    """Return whether a message with a bug trailer implements a feature request that was filed as a bug.

    The indicator is a `body` that explains the change, with no failure keyword in it or in `words`.
    """
    if not words or not keywords.FIX_VERBS.isdisjoint(words):
        return False
    if leading_verb_type == "docs" or (leading_verb_type == "feature" and _is_test_change(words)):
        return True
    if _has_failure_keyword(words) or not keywords.CORRECTIVE_VERBS.isdisjoint(words):
        return False
    explanation = TRAILER_PATTERN.sub("", _BUG_TRAILER.sub("", body))
    is_explained = (
        len(explanation.split()) > 8 or "partial-bug" in body or _is_routine_change(words, leading_verb_type)
    )
    failure_score = _compute_body_failure_score(explanation) + (
        not keywords.DEFENSIVE_KEYWORDS.isdisjoint(words[:2])
    )
    is_enhancement = leading_verb_type != "other" or words[0] in keywords.MODIFICATION_VERBS
    return (
        is_explained
        and failure_score + bool(_NEGATION.search(explanation[:BODY_PREFIX_LENGTH])) < 1 + is_enhancement
    )


def _has_failure_keyword(words: list[str]) -> bool:
    return not (
        keywords.STRONG_FAILURE_KEYWORDS.isdisjoint(words)
        and keywords.WEAK_FAILURE_KEYWORDS.isdisjoint(words)
    )


def _is_routine_change(words: list[str], leading_verb_type: str) -> bool:
    """Return whether `words` describe an upgrade, a cleanup or a small feature.

    Release tools publish only `fix:` and `feat:` commits, so such changes often have the prefix `fix:`.
    """
    if _has_failure_keyword(words):
        return False
    if "deprecated" in words:
        return True
    if leading_verb_type == "feature":
        return not keywords.FEATURE_KEYWORDS.isdisjoint(words)
    return leading_verb_type == "upgrade" or not keywords.CLEANUP_VERBS.isdisjoint(words[:1])


def _is_main_verb(words: list[str], index: int, leading_verb_type: str) -> bool:
    """Return whether the fix keyword `words[index]` describes the main purpose of the commit."""
    previous_word = words[index - 1] if index else ""
    next_word = words[index + 1] if index + 1 < len(words) else ""
    if (
        previous_word in keywords.WORK_IN_PROGRESS_KEYWORDS
        or next_word in keywords.WORK_IN_PROGRESS_KEYWORDS
        or next_word in ("merge", "conflicts", "rebase")
    ):
        return False
    if index == 0 or previous_word in ("to", "that", "which"):
        return True
    if words[index] == "fixed" and (
        next_word in keywords.NOUNS_AFTER_ADJECTIVE_FIXED or previous_word in ("a", "use", "with", "of")
    ):
        return False
    # "Add X and fix Y" is mainly a feature, and "Add X, fixes #12" closes a feature request.
    return leading_verb_type == "other" or index == 1


def _find_implicit_fix_rule(subject: ParsedSubject, leading_verb_type: str, body: str) -> str | None:
    """Return the name of the rule that matches failure keywords in `subject` or `body`, or None.

    A match needs one strong keyword in `subject`, or a failure score of at least `MIN_FAILURE_SCORE`.
    """
    words = subject.words[:MAX_SUBJECT_WORDS]
    if not words or leading_verb_type not in ("other", "feature") or _is_test_change(words):
        return None
    has_strong_keyword = not keywords.STRONG_FAILURE_KEYWORDS.isdisjoint(words) and (
        leading_verb_type == "other" or "to" in words
    )
    if (
        has_strong_keyword
        or _is_omission_fix(words)
        or not keywords.FAILURE_BIGRAMS.isdisjoint(pairwise(words))
    ):
        return "subject names a symptom"
    has_defensive_keyword, has_weak_keyword = (
        not keywords.DEFENSIVE_KEYWORDS.isdisjoint(words[:2]),
        not keywords.WEAK_FAILURE_KEYWORDS.isdisjoint(words),
    )
    failure_score = (
        has_defensive_keyword + has_weak_keyword + subject.has_fixes_prefix - (leading_verb_type != "other")
    )
    if has_defensive_keyword and has_weak_keyword and words[0] in keywords.PREVENTION_VERBS:
        failure_score += 1
    return (
        "describes a failure"
        if failure_score + _compute_body_failure_score(body) >= MIN_FAILURE_SCORE
        else None
    )


def _is_omission_fix(words: list[str]) -> bool:
    content_words = [
        word
        for word in words
        if word not in keywords.STOP_WORDS and word not in ("add", "adds", "added", "adding")
    ]
    return content_words[:1] in (["missing"], ["forgotten"])


def _is_test_change(words: list[str]) -> bool:
    return words[-1] in ("test", "tests") or not {"test", "tests"}.isdisjoint(words[1:4])


def _compute_body_failure_score(body: str) -> int:
    if not body:
        return 0
    # A squash merge lists the commits of its branch, whose fixes apply only to that branch. Any long body
    # eventually mentions errors, so keywords count only in its first BODY_PREFIX_LENGTH characters.
    text = LIST_ITEM_PATTERN.sub("", body)
    tokens = text[:BODY_PREFIX_LENGTH].encode("ascii", "replace").translate(_PUNCTUATION_TO_SPACE).split()
    failure_score = min(len(_WEAK_BODY_KEYWORDS.intersection(tokens)), 2) + 2 * (
        not _STRONG_BODY_KEYWORDS.isdisjoint(tokens)
    )
    if "fix" in text or "task-number" in text:
        failure_score += bool(_CLOSES_ISSUE.search(text)) + 2 * bool(_FIX_STATEMENT.search(text))
    return failure_score - ("blueprint" in text)
