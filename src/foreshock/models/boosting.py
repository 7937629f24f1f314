"""Deterministic gradient boosting with LightGBM."""

from typing import NamedTuple

from foreshock.models.rows import FeatureMatrix, FloatArray, TargetArray
from foreshock.models.tree_ensemble import TreeEnsemble


class BoostingParameters(NamedTuple):
    """Hyperparameters of gradient boosting."""

    tree_count: int
    leaf_count: int
    learning_rate: float
    min_leaf_rows: int
    l2_penalty: float
    """L2 penalty on the leaf values."""
    column_fraction: float = 0.3
    max_depth: int = 5


def fit_boosted_trees(
    values: FeatureMatrix,
    defective: TargetArray,
    sample_weights: FloatArray,
    offset: FloatArray,
    parameters: BoostingParameters,
    seed: int,
) -> TreeEnsemble:
    """Fit trees to `values`, `defective` and `sample_weights`, using `parameters` and `seed`.

    The ensemble predicts the term to add to the log-odds `offset`.
    """
    from foreshock.models.lightgbm_loader import import_lightgbm

    lightgbm = import_lightgbm()

    settings = {
        "objective": "cross_entropy",
        "num_leaves": parameters.leaf_count,
        "max_depth": parameters.max_depth,
        "learning_rate": parameters.learning_rate,
        "min_data_in_leaf": parameters.min_leaf_rows,
        "lambda_l2": parameters.l2_penalty,
        "feature_fraction": parameters.column_fraction,
        "extra_trees": True,
        "max_bin": 31,
        "feature_pre_filter": False,
        "seed": seed,
        # Without these three settings the trees depend on the number of cores.
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    dataset = lightgbm.Dataset(values, defective, weight=sample_weights, init_score=offset, params=settings)
    return TreeEnsemble.from_lightgbm(lightgbm.train(settings, dataset, parameters.tree_count))
