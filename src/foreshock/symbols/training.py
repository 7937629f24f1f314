"""Fits the symbol ranker."""

from collections.abc import Mapping, Sequence

import lightgbm
import numpy as np

from foreshock.models.base import NamedArrays, State
from foreshock.models.rows import FloatArray
from foreshock.models.serialization import serialize_state
from foreshock.models.tree_ensemble import TreeEnsemble
from foreshock.symbols.dataset import SymbolSample
from foreshock.symbols.features import SYMBOL_COLUMNS
from foreshock.symbols.ranker import get_fit_name

FOLD_COUNT = 4
TREE_COUNT = 150
_SETTINGS = {
    "num_leaves": 12,
    "max_depth": 5,
    "learning_rate": 0.06,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 2,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 31,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


def fit_ranker(samples: Sequence[SymbolSample]) -> TreeEnsemble:
    """Maximize the log of the summed share of the defective rows in each of `samples`."""
    samples = [sample for sample in samples if sample.defective.any() and not sample.defective.all()]
    defective = np.concatenate([sample.defective for sample in samples])
    groups = np.repeat(np.arange(len(samples)), [len(sample.defective) for sample in samples])

    def compute_gradients(scores: FloatArray, _: object) -> tuple[FloatArray, FloatArray]:
        weights = np.exp(scores)
        shares = weights / np.bincount(groups, weights)[groups]
        targets = weights * defective / np.bincount(groups, weights * defective)[groups]
        return shares - targets, shares * (1 - shares) + 1e-6

    dataset = lightgbm.Dataset(np.vstack([sample.values for sample in samples]), defective)
    booster = lightgbm.train({**_SETTINGS, "objective": compute_gradients}, dataset, TREE_COUNT)
    return TreeEnsemble.from_lightgbm(booster)


def build_ranker_file(samples_by_root: Mapping[str, Sequence[SymbolSample]]) -> bytes:
    """Return the content of a ranker file. `samples_by_root` is keyed by each repository's root commit id."""
    roots = sorted(samples_by_root, key=lambda root: (len(samples_by_root[root]), root))
    folds = {root: index % FOLD_COUNT for index, root in enumerate(roots)}
    arrays: NamedArrays = {}
    for fold in (None, *range(FOLD_COUNT)):
        samples = [sample for root in roots if folds[root] != fold for sample in samples_by_root[root]]
        arrays = {**arrays, **fit_ranker(samples).to_arrays(get_fit_name(fold))}
    return serialize_state(State(arrays, {"columns": SYMBOL_COLUMNS, "folds": folds}))
