"""A logistic model of whether a commit is a bug fix. `benchmarks/fix_classifier.py` fits its weights."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files as package_files
from math import exp

import msgspec

from foreshock.fix_detection.diff_shape import ChangedFile, extract_shape_features
from foreshock.fix_detection.keywords import LEADING_VERB_TYPES
from foreshock.fix_detection.message_terms import extract_message_terms, map_words_to_terms
from foreshock.fix_detection.message_type import (
    NO_KEYWORD_RULE,
    MessageClassification,
    classify_message,
    parse_message,
)

WEIGHTS_FILE = "fix_model.json"
LEARNED_FIX_RULE = "learned wording"
LEARNED_NON_FIX_RULE = "wording or diff unlike a fix"
MAX_EVIDENCE_WORDS = 3
MIN_EVIDENCE_WEIGHT = 0.3
_IMPLICIT_FIX_RULES = ("subject names a symptom", "describes a failure")


class FixModel(msgspec.Struct, frozen=True):
    """The log-odds `weights` by term, and the probability `threshold` from which a commit is a fix."""

    intercept: float
    threshold: float
    weights: dict[str, float]

    def compute_log_odds(self, terms: Mapping[str, float]) -> float:
        """Return the log odds of a fix with the values `terms`."""
        weights = self.weights
        return self.intercept + sum(weights[term] * terms[term] for term in terms if term in weights)

    def classify_change(self, message: str, files: Sequence[ChangedFile]) -> MessageClassification:
        """Classify a commit by its `message` and changed `files`. An explicit marker takes precedence."""
        by_keywords = classify_message(message)
        if not by_keywords.is_fix and by_keywords.rule != NO_KEYWORD_RULE:
            return by_keywords
        log_odds = self.compute_log_odds(extract_message_terms(message) | extract_shape_features(files))
        probability = 1 / (1 + exp(-log_odds))
        if by_keywords.is_fix and _is_explicit_marker(message, by_keywords.rule):
            return by_keywords._replace(probability=max(probability, self.threshold))
        if (probability >= self.threshold) == by_keywords.is_fix:
            return by_keywords._replace(probability=probability)
        if by_keywords.is_fix:
            return MessageClassification("other", False, LEARNED_NON_FIX_RULE, probability=probability)
        is_maintenance = by_keywords.message_type in ("docs", "style", "test", "build")
        fix_type = by_keywords.message_type if is_maintenance else "fix"
        return MessageClassification(fix_type, True, LEARNED_FIX_RULE, probability=probability)

    def list_evidence_words(self, message: str) -> list[str]:
        """Return the words of `message` with the largest positive weights, in descending order."""
        weights = {
            word: sum(self.weights.get(term, 0.0) for term in terms)
            for word, terms in map_words_to_terms(message).items()
        }
        words = sorted(
            (word for word in weights if weights[word] >= MIN_EVIDENCE_WEIGHT),
            key=lambda word: -weights[word],
        )
        return words[:MAX_EVIDENCE_WORDS]


def _is_explicit_marker(message: str, rule: str) -> bool:
    """Return whether the fix `rule` that matched `message` is one that the model cannot reject."""
    if rule == "declared as fix":
        _, subject, _ = parse_message(message)
        # Release tools publish only `fix:` and `feat:` commits, so features get that prefix too.
        return not subject.words or LEADING_VERB_TYPES.get(subject.words[0]) not in ("feature", "refactor")
    return rule not in _IMPLICIT_FIX_RULES


@cache
def load_fix_model() -> FixModel:
    """Return the bundled model."""
    return msgspec.json.decode(package_files(__package__).joinpath(WEIGHTS_FILE).read_bytes(), type=FixModel)
