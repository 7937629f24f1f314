"""The pretrained ranker: boosted trees whose softmax over a change is each symbol's share of its risk.

The file has one fit on all training repositories and one without each fold of them, so that no repository is
scored by a fit that was trained on it.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from foreshock.models.base import State
from foreshock.models.rows import FeatureMatrix, FloatArray
from foreshock.models.serialization import load_model_file
from foreshock.models.tree_ensemble import TreeEnsemble
from foreshock.symbols.features import SYMBOL_COLUMNS

BUNDLED_RANKER_PATH = Path(__file__).with_name("ranker.safetensors")


def get_fit_name(excluded_fold: int | None) -> str:
    """Return the array prefix of the fit that leaves out `excluded_fold`, or of the full fit for None."""
    return "all" if excluded_fold is None else f"without-{excluded_fold}"


@lru_cache(maxsize=8)
def load_ranker(root_commit_ids: frozenset[str], path: Path = BUNDLED_RANKER_PATH) -> TreeEnsemble:
    """Load from `path` the fit that was not trained on the repository with `root_commit_ids`."""

    def restore_ranker(state: State) -> TreeEnsemble:
        if tuple(state.facts["columns"]) != SYMBOL_COLUMNS:
            raise ValueError("it was fitted on other features")
        folds = (fold for root_id, fold in state.facts["folds"].items() if root_id in root_commit_ids)
        return TreeEnsemble.from_arrays(state.arrays, get_fit_name(next(folds, None)), len(SYMBOL_COLUMNS))

    return load_model_file(path, restore_ranker, "reinstall foreshock")


def predict_shares(ranker: TreeEnsemble, values: FeatureMatrix) -> FloatArray:
    """Return the share of each row of `values`, which are all the rows of one change. Shares sum to 1."""
    weights: FloatArray = np.exp(ranker.predict(values))
    return weights / weights.sum() if len(weights) else weights
