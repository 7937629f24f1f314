"""Gives each candidate commit its probability of having caused a fix, with a small neural network."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.szz.evidence import collect_candidates
from foreshock.szz.features import compute_features
from foreshock.szz.records import FixSearchResult

WEIGHTS_FILE = files("foreshock.szz") / "ranker.safetensors"
"""Written by benchmarks/szz_ranker.py."""

type Weights = dict[str, NDArray[np.floating]]


class RankedCommit(NamedTuple):
    """A candidate commit, its `probability` of being the cause, and its summed weight for each `Evidence`."""

    commit_index: int
    probability: float
    evidence: NDArray[np.float64]


@cache
def load_weights() -> Weights:
    """Return the bundled weights of the network."""
    return {name: array.astype(np.float64) for name, array in load(WEIGHTS_FILE.read_bytes()).items()}


def predict_probabilities(features: NDArray[np.float64], weights: Weights) -> NDArray[np.float64]:
    """Return the probability under `weights` of each row of `features`, the candidates of one fix.

    The probabilities sum to less than 1. The rest is the probability that no candidate is the cause.
    """
    hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"], 0)
    scores = hidden @ weights["output"] + features @ weights["linear"]
    none_score = hidden.max(axis=0) @ weights["none"] + weights["none_bias"][0]
    top_score = max(scores.max(), none_score)
    odds: NDArray[np.float64] = np.exp(scores - top_score)
    return odds / float(odds.sum() + np.exp(none_score - top_score))


def rank_commits(fix: Change, walker: HistoryWalker, search: FixSearchResult) -> list[RankedCommit]:
    """Return the commits of `walker` with evidence in `search` of `fix`, most probable first, then newest."""
    candidates = collect_candidates(fix, walker, search)
    if search.words is None or not candidates.nodes:
        return []
    probabilities = predict_probabilities(compute_features(fix, candidates, search.words), load_weights())
    ranking = map(RankedCommit, candidates.indices, probabilities.tolist(), candidates.evidence, strict=True)
    return sorted(ranking, key=lambda commit: -commit.probability)
