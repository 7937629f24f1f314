"""Extracts the terms of a commit message that the learned fix model weights."""

import re
from functools import lru_cache
from itertools import pairwise

from foreshock.fix_detection import keywords
from foreshock.fix_detection.fix_heuristics import LIST_ITEM_PATTERN, TRAILER_PATTERN
from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH, classify_message, parse_message
from foreshock.fix_detection.subject_parser import MAX_SUBJECT_LENGTH

MAX_SUBJECT_WORDS = 16
MAX_BODY_LENGTH = 700
MAX_PHRASE_OFFSET = 3000

_WORD = re.compile(r"[a-z]{2,60}")
_URL_OR_ISSUE_REFERENCE = re.compile(r"\b(?:fix(?:e[sd])?|bug):? ?#?\d+|git-svn-id:.*|://\S+")
_ADJECTIVE_FIXED = re.compile(
    rf"fixed[ -](?=(?i:{'|'.join(sorted(keywords.NOUNS_AFTER_ADJECTIVE_FIXED))})\b)"
)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|ly|(?<!s)s)$")
# These are searched in the whole message, including the parts whose words are not read.
_PHRASES = {
    "closes issue": r"fix(?:e[sd])?:? (?:issue )?(?:#\d|https?://|[a-z]{2,12}-\d)",
    "fix": r"fix(?:e[sd]|ing)?\b(?<!\wfix)(?<!\wfixe[sd])(?!:? #\d)",
    "bug": r"bug(?<!debug)(?:s|fix\w*)?\b(?!:? ?#?\d|\.)",
    "bug number": r"bug:? ?#?\d|show_bug",
    "report": r"reported[- ]by|stable@",
    "malfunction": r"n(?:ot|'t) (?:\w+ )?(?:work|be|get|set|handle|correct|proper|updat|show|return)",
}
_PHRASE_PATTERNS = {f"phrase:{name}": re.compile(pattern) for name, pattern in _PHRASES.items()}
_KEYWORD_CLASSES = {
    "fix": keywords.FIX_VERBS,
    "correct": keywords.CORRECTIVE_VERBS | keywords.RESOLUTION_VERBS,
    "strong": keywords.STRONG_FAILURE_KEYWORDS,
    "weak": keywords.WEAK_FAILURE_KEYWORDS,
    "problem": keywords.PROBLEM_NOUNS,
    "defensive": keywords.DEFENSIVE_KEYWORDS,
    "negation": keywords.NEGATIONS,
    "condition": keywords.CONDITION_KEYWORDS,
}
_CLASSES_BY_WORD = {
    word: [name for name, words in _KEYWORD_CLASSES.items() if word in words]
    for word in frozenset().union(*_KEYWORD_CLASSES.values())
}


def extract_message_terms(message: str) -> dict[str, float]:
    """Return the value of each term in `message`: those of its text, and the result of the keyword rules."""
    classification = classify_message(message)
    return extract_text_terms(message) | {
        f"rule:{classification.rule}": 1.0,
        f"type:{classification.message_type}": 1.0,
    }


def extract_text_terms(message: str) -> dict[str, float]:
    """Return the word stems, subject bigrams and keyword classes of `message`.

    A longer text has smaller values.
    """
    message = _ADJECTIVE_FIXED.sub("", message[:MAX_MESSAGE_LENGTH])
    subject_words, body_words = _split_words(message)
    subject_stems, body_stems = list(map(_stem_word, subject_words)), set(map(_stem_word, body_words))
    subject_value = min(1.0, (8 / max(len(subject_stems), 1)) ** 0.5)
    body_value = min(0.6, 2 / max(len(body_stems), 1) ** 0.5)
    terms = {f"word:{stem}": body_value for stem in body_stems}
    terms |= {f"word:{stem}": subject_value for stem in subject_stems}
    terms |= {
        f"pair:{first} {second}": subject_value / 2 for first, second in pairwise(["^", *subject_stems])
    }
    for section, words in (
        ("first", subject_words[:1]),
        ("subject", subject_words[1:]),
        ("body", body_words),
    ):
        for word in _CLASSES_BY_WORD.keys() & words:
            for name in _CLASSES_BY_WORD[word]:
                terms[f"class:{section} {name}"] = terms[f"class:any {name}"] = 1.0
    subject_line, _, body = parse_message(message)
    text = f"{subject_line}\n{body[:MAX_PHRASE_OFFSET]}"
    return terms | {term: 1.0 for term, pattern in _PHRASE_PATTERNS.items() if pattern.search(text)}


def map_words_to_terms(message: str) -> dict[str, list[str]]:
    """Return the terms that each word of `message` contributes regardless of its position."""
    subject_words, body_words = _split_words(message)
    return {
        word: [f"word:{_stem_word(word)}", *(f"class:any {name}" for name in _CLASSES_BY_WORD.get(word, ()))]
        for word in subject_words + body_words
    }


@lru_cache(maxsize=1 << 14)
def _stem_word(word: str) -> str:
    """Return `word` without its inflection. All exception class names share one stem."""
    return next((suffix for suffix in ("exception", "error") if word.endswith(suffix)), _SUFFIX.sub("", word))


@lru_cache(maxsize=8)
def _split_words(message: str) -> tuple[list[str], list[str]]:
    """Return the subject's and the body's words, without trailers and a squash merge's list of commits."""
    subject_line, subject, body = parse_message(message)
    subject_words = [word for word in subject.words if word.isalpha()]
    # The end of a long subject is an explanation that lacks a line break.
    text = subject_line[MAX_SUBJECT_LENGTH:] + "\n" + body
    text = TRAILER_PATTERN.sub("", LIST_ITEM_PATTERN.sub("", "\n" + text[: 2 * MAX_BODY_LENGTH]))
    body_words = _WORD.findall(_URL_OR_ISSUE_REFERENCE.sub(" ", text[:MAX_BODY_LENGTH]).replace("'", ""))
    return subject_words[:MAX_SUBJECT_WORDS], subject_words[MAX_SUBJECT_WORDS:] + body_words
