"""Training of a pretrained model (a pool) from samples of several repositories."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foreshock.models.base import State, compute_deciles
from foreshock.models.boosting import BoostingParameters, fit_boosted_trees
from foreshock.models.linear import LinearModel, fit_coefficients
from foreshock.models.logistic import sigmoid
from foreshock.models.pretrained import Submodel, align_columns
from foreshock.models.rows import BoolArray, FeatureMatrix, FloatArray, IndexArray
from foreshock.models.serialization import serialize_state
from foreshock.models.submodel_specs import SUBMODEL_SPECS, list_model_columns
from foreshock.models.tree_ensemble import TreeEnsemble

SUBMODEL_NAMES = tuple(SUBMODEL_SPECS)
FOLD_COUNT = 4
MIN_DEFECTIVE_ROWS = 30
PRIOR_RISK_COUNT = 50
MAX_REFERENCE_ROWS = 5000
BOOSTING = BoostingParameters(
    tree_count=80, leaf_count=10, learning_rate=0.08, min_leaf_rows=60, l2_penalty=20
)
BLOCK_BOOSTING = BOOSTING._replace(tree_count=60, leaf_count=6, learning_rate=0.05)
PRIMARY_FEATURES = frozenset(
    {"fresh_characters", "fresh_code_characters", "unique_characters", "longest_fresh_line", "line_length"}
    | {"fresh_indexes", "fresh_references", "share_of_commit", "copies", "is_new", "commit_changed_blocks"}
    | {"recent_changes", "file_recent_changes", "blame_exposure", "fix_exposure", "change_exposure"}
    | {"fresh_lines", "compressed_code_bytes", "new_names", "new_conditions", "distinct_edits"}
)
"""Features whose coefficients have a weak prior. All other coefficients are strongly regularized."""
PRIMARY_PRIOR_STD, SECONDARY_PRIOR_STD, INTERCEPT_PRIOR_STD = 0.3, 0.015, 1.0


class SubmodelTrainingSet(NamedTuple):
    """One repository's feature rows and labels for a submodel."""

    columns: tuple[str, ...]
    values: FeatureMatrix
    defective: BoolArray
    ma_szz_defective: BoolArray
    commit_indices: IndexArray


class RepositorySample(NamedTuple):
    """One repository's `training_sets`, keyed by submodel name."""

    root_commit_id: str
    training_sets: dict[str, SubmodelTrainingSet]


def build_pool(samples: Sequence[RepositorySample], submodel_names: Sequence[str] = SUBMODEL_NAMES) -> bytes:
    """Train the submodels `submodel_names` on `samples`, and return the content of a pool file.

    A fit with fewer than MIN_DEFECTIVE_ROWS defective rows is omitted; loading then uses the bundled pool.
    """
    folds_by_root = _assign_folds(samples)
    arrays: dict[str, Any] = {}
    columns, fit_names = {}, {}
    for name in submodel_names:
        spec = SUBMODEL_SPECS[name]
        columns[name] = list_model_columns(spec.level, spec.has_message)
        parameters = BLOCK_BOOSTING if spec.level == "block" else BOOSTING
        training_sets_by_fit = _group_training_sets(samples, name, folds_by_root)
        fit_names[name] = list(training_sets_by_fit)
        for fit_name, training_sets in training_sets_by_fit.items():
            arrays |= fit_submodel(training_sets, columns[name], parameters).to_arrays(name, fit_name)
    return serialize_state(State(arrays, {"members": folds_by_root, "columns": columns, "fits": fit_names}))


def fit_submodel(
    training_sets: Sequence[SubmodelTrainingSet], columns: Sequence[str], parameters: BoostingParameters
) -> Submodel:
    """Fit a linear model to the features `columns` of `training_sets`, then boost it with `parameters`."""
    values = np.concatenate([align_columns(columns, data.columns, data.values) for data in training_sets])
    defective = np.concatenate([data.defective for data in training_sets])
    sample_weights = np.concatenate([_compute_sample_weights(data) for data in training_sets])
    sample_weights /= sample_weights.mean()
    offset = np.full(len(values), _compute_log_odds(np.average(defective, weights=sample_weights)))

    # With an intercept for each repository, no coefficient or split has to model differences in defect rate.
    row_counts = [len(data.values) for data in training_sets]
    repository_indicators = np.repeat(np.eye(len(training_sets), dtype=np.float32), row_counts, axis=0)
    linear = LinearModel.create_zero_model(values)
    design = np.hstack([linear.standardize_values(values), repository_indicators])
    prior_std = [PRIMARY_PRIOR_STD if name in PRIMARY_FEATURES else SECONDARY_PRIOR_STD for name in columns]
    prior_std += [INTERCEPT_PRIOR_STD] * len(training_sets)
    coefficients = fit_coefficients(design, defective, sample_weights, offset, np.array(prior_std))
    linear, intercepts = linear.add_coefficients(coefficients[: len(columns)]), coefficients[len(columns) :]

    log_odds = offset + linear.predict_log_odds(values) + repository_indicators @ intercepts
    boosted = fit_boosted_trees(values, defective, sample_weights, log_odds, parameters, seed=0)
    trees = TreeEnsemble.sum_ensembles([TreeEnsemble.from_constant(offset[0] + intercepts.mean()), boosted])

    reference_values = values[:: len(values) // MAX_REFERENCE_ROWS + 1]
    risks = sigmoid(linear.predict_log_odds(reference_values) + trees.predict(reference_values))
    prior_risks = np.quantile(risks, np.linspace(0.01, 0.99, PRIOR_RISK_COUNT))
    return Submodel(tuple(columns), linear, trees, compute_deciles(reference_values), prior_risks)


def _group_training_sets(
    samples: Sequence[RepositorySample], name: str, folds_by_root: dict[str, int]
) -> dict[str, list[SubmodelTrainingSet]]:
    """Return the training sets of each fit of the submodel `name` that has enough defective rows."""
    assigned = [
        (folds_by_root[sample.root_commit_id], training_set)
        for sample in samples
        if (training_set := _get_training_set(sample, name))
    ]
    groups = {
        f"without-{excluded_fold}": [training_set for fold, training_set in assigned if fold != excluded_fold]
        for excluded_fold in range(FOLD_COUNT)
    }
    groups["all"] = [training_set for _, training_set in assigned]
    return {
        fit_name: group
        for fit_name, group in groups.items()
        if sum(training_set.defective.sum() for training_set in group) >= MIN_DEFECTIVE_ROWS
    }


def _get_training_set(sample: RepositorySample, name: str) -> SubmodelTrainingSet | None:
    spec = SUBMODEL_SPECS[name]
    training_set = sample.training_sets.get(name if spec.profile else spec.level)
    if training_set is None or not len(training_set.values):
        return None
    return training_set._replace(defective=training_set.ma_szz_defective) if spec.is_ma_szz else training_set


def _compute_sample_weights(training_set: SubmodelTrainingSet) -> FloatArray:
    """Downweight the rows of `training_set` so that large repositories and commits do not dominate."""
    _, groups, group_sizes = np.unique(training_set.commit_indices, return_inverse=True, return_counts=True)
    return np.asarray(group_sizes[groups] ** -0.25 / len(groups) ** 0.25)


def _compute_log_odds(defect_rate: float) -> float:
    # At the file level, `defect_rate` is 1 if every defective commit changes a single file.
    return float(np.log(defect_rate / max(1 - defect_rate, 1e-3)))


def _assign_folds(samples: Sequence[RepositorySample]) -> dict[str, int]:
    """Assign `samples` to folds round-robin by descending block count, then commit count, for balance."""
    sizes: dict[str, tuple[int, ...]] = {}
    for root_id, training_sets in samples:
        row_counts = tuple(
            len(training_sets[name].values) if name in training_sets else 0 for name in ("block", "commit")
        )
        sizes[root_id] = max(row_counts, sizes.get(root_id, ()))
    root_ids = sorted(sizes, key=lambda root_id: (sizes[root_id], root_id), reverse=True)
    return {root_id: index % FOLD_COUNT for index, root_id in enumerate(root_ids)}
