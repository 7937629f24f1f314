"""Computes the ranking features of a fix's candidate commits."""

import numpy as np
from numpy.typing import NDArray

from foreshock.history.changes import Change
from foreshock.history.commit_order import get_days_between
from foreshock.history.message_words import SUBJECT_FLAG, hash_words
from foreshock.szz.evidence import CandidateCommits
from foreshock.szz.records import Evidence, FixWords

_SUBJECT_CATEGORIES = {
    "fix": hash_words(b"fix fixed fixes bug correct"),
    "feature": hash_words(b"add added support implement introduce enable new initial"),
    "refactoring": hash_words(b"refactor rework rewrite replace convert use switch simplify optimize split"),
    "cleanup": hash_words(b"cleanup clean rename move style format whitespace warning warnings typo trivial"),
    "removal": hash_words(b"remove removed drop delete"),
}
_EVIDENCE_NAMES = [kind.name.lower() for kind in Evidence]
_SIMILARITY_NAMES = [f"{part}_in_{target}" for target in ("subject", "message") for part in FixWords._fields]
_COMMIT_NAMES = ["age", "lines_added", "changed_files"]

FEATURE_NAMES = (
    *(f"{name}{suffix}" for suffix in ("", "_relative") for name in (*_EVIDENCE_NAMES, *_SIMILARITY_NAMES)),
    *(f"{name}_relative" for name in _COMMIT_NAMES),
    *(f"subject_is_{name}" for name in _SUBJECT_CATEGORIES),
    "newer_candidates",
    "newer_rewritten",
    "newer_nearby",
    "has_message",
    "recency_among_identifier",
)


def compute_features(fix: Change, candidates: CandidateCommits, words: FixWords) -> NDArray[np.float64]:
    """Return a row of `FEATURE_NAMES` for each of the `candidates` of `fix`, whose words are `words`."""
    evidence = candidates.evidence
    commit_values = np.array(
        [
            (get_days_between(node.landed_at, fix.node.landed_at), node.lines_added, node.file_count)
            for node in candidates.nodes
        ],
        np.float64,
    )
    # Absolute ages and sizes differ between projects, and do not transfer.
    sizes = np.log1p(commit_values)
    similarities, categories = _compare_messages(candidates, words)
    strengths = np.hstack([evidence, similarities])
    nearby = evidence[:, Evidence.NEAR_INSERTION] + evidence[:, Evidence.NEAR_REWRITE]
    is_counted = np.column_stack([np.ones(len(evidence)), evidence[:, Evidence.REWRITTEN] > 0, nearby > 0])
    recency = (evidence[:, [Evidence.CHANGED_IDENTIFIER]] > 0) / (1 + commit_values[:, :1])
    return np.hstack(
        [
            np.log1p(np.sqrt(strengths)),
            strengths / (strengths.max(axis=0) + 1e-9),
            sizes - sizes.mean(axis=0),
            categories,
            np.log1p(is_counted.cumsum(axis=0) - is_counted),
            np.full((len(evidence), 1), bool(words.subject)),
            recency / (recency.sum() + 1e-9),
        ]
    )


def _compare_messages(
    candidates: CandidateCommits, words: FixWords
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return the similarity of the messages of `candidates` to each part of `words`, and their categories.

    A word counts less the more of the candidates use it, which needs no vocabulary of the project.
    """
    parts = [*words, *_SUBJECT_CATEGORIES.values()]
    vocabulary, columns = np.unique([word for part in parts for word in part], return_inverse=True)
    membership = np.zeros((len(vocabulary), len(parts)))
    membership[columns, np.repeat(np.arange(len(parts)), list(map(len, parts)))] = 1
    hashes = np.frombuffer(b"".join([node.message_words for node in candidates.nodes]), np.uint16)
    lengths = np.array([len(node.message_words) // 2 for node in candidates.nodes])
    rows, flags = np.repeat(np.arange(len(lengths)), lengths), hashes & SUBJECT_FLAG
    columns = np.searchsorted(vocabulary[:-1], hashes - flags)
    is_match = vocabulary[columns] == hashes - flags
    in_subject, in_message = np.zeros((2, len(lengths), len(vocabulary)))
    in_message[rows[is_match], columns[is_match]] = 1
    in_subject[rows[is_match], columns[is_match]] = flags[is_match]
    weights = membership[:, : len(words)] / np.maximum(in_message.sum(axis=0), 1)[:, None]
    similarities = np.hstack([in_subject @ weights, in_message @ weights / np.sqrt(1 + lengths / 8)[:, None]])
    return similarities, in_subject @ membership[:, len(words) :] > 0
