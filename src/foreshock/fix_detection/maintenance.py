"""Detects commit subjects that describe changes to style, docs, tests or the build."""

from itertools import pairwise, takewhile

from foreshock.fix_detection import keywords

# A typo can be "wrong"; only a more specific keyword, such as "crash", indicates a defect.
_RUNTIME_FAILURE_KEYWORDS = keywords.STRONG_FAILURE_KEYWORDS - {
    "wrong",
    "incorrect",
    "broken",
    "bug",
    "mistake",
}


def get_maintenance_type(words: list[str]) -> str | None:
    """Return the maintenance type (`style`, `docs`, `test` or `build`) of the subject `words`, or None."""
    words = _get_main_clause(words)
    keyword_type = next(
        (
            keywords.MAINTENANCE_KEYWORD_TYPES[word]
            for word in words
            if word in keywords.MAINTENANCE_KEYWORD_TYPES
        ),
        None,
    )
    if keyword_type and _RUNTIME_FAILURE_KEYWORDS.isdisjoint(words):
        return keyword_type
    if not keywords.WARNING_BIGRAMS.isdisjoint(pairwise(words)):
        return "style"
    return _classify_object(
        [word for word in words if word not in keywords.FIX_VERBS and word not in keywords.CORRECTIVE_VERBS]
    )


def _get_main_clause(words: list[str]) -> list[str]:
    """Return `words` without a trailing clause such as "update the README" after a leading fix verb."""
    for index, word in enumerate(words[2:], 2):
        if word in ("update", "updated", "add", "added") and words[0] in keywords.FIX_VERBS:
            return words[:index]
    return words


def _classify_object(words: list[str]) -> str | None:
    """Return the maintenance type of the noun phrase in `words`, which ends at the first preposition."""
    content_words = [word for word in words if word not in keywords.STOP_WORDS and not word.isdigit()]
    if (
        content_words
        and content_words[-1] in keywords.STANDALONE_MAINTENANCE_TYPES
        and content_words[:-1] in ([], ["coding"])
    ):
        return keywords.STANDALONE_MAINTENANCE_TYPES[content_words[-1]]
    if not {"link", "links"}.isdisjoint(content_words) and not {"broken", "dead"}.isdisjoint(content_words):
        return "docs"
    start_index = words.index(content_words[0]) if content_words else 0
    phrase = [
        word
        for word in takewhile(lambda word: word not in keywords.PREPOSITIONS, words[start_index:])
        if word not in keywords.PROBLEM_NOUNS and not word.isdigit()
    ]
    if phrase and phrase[-1] in keywords.MAINTENANCE_OBJECT_TYPES:
        return keywords.MAINTENANCE_OBJECT_TYPES[phrase[-1]]
    if phrase == ["links"]:
        return "docs"
    if phrase[:1] == ["license"]:
        return "style"
    if not {"doc", "docs", "documentation"}.isdisjoint(phrase[:1] + content_words[-1:]):
        return "docs"
    return None
