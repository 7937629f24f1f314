"""The pretrained model (the pool), which the default model adapts to each repository.

A pool file has a submodel for each kind of row. Each submodel is fitted once on all training repositories
and once without each fold of them, so that no repository is scored by a fit that was trained on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np

from foreshock.models.base import DECILE_COUNT, NamedArrays, State
from foreshock.models.feature_ids import validate_feature_ids
from foreshock.models.linear import LinearModel
from foreshock.models.rows import FeatureMatrix, FloatArray
from foreshock.models.serialization import load_model_file
from foreshock.models.submodel_specs import SUBMODEL_SPECS
from foreshock.models.tree_ensemble import TreeEnsemble

BUNDLED_POOL_PATH = Path(__file__).with_name("pool.safetensors")
INVALID_POOL_HINT = "rebuild it with `foreshock fleet`, or remove `pool` from foreshock.toml"


@dataclass(frozen=True)
class Submodel:
    """The sum of a linear model and a tree ensemble over the features `columns`."""

    columns: tuple[str, ...]
    linear: LinearModel
    trees: TreeEnsemble
    deciles: FeatureMatrix
    """The deciles of each column over the pretraining rows."""
    prior_risks: FloatArray
    """Quantiles of the risks of the pretraining rows."""

    @classmethod
    def create_constant(cls, columns: Sequence[str]) -> Self:
        """Return an untrained submodel over `columns` that predicts a risk of about 1/7 for every row."""
        deciles = np.full((DECILE_COUNT, len(columns)), np.nan, np.float32)
        linear, trees = LinearModel.create_zero_model(deciles), TreeEnsemble.from_constant(-1.8)
        return cls(tuple(columns), linear, trees, deciles, np.linspace(0.02, 0.4, 20))

    def predict_log_odds(self, columns: Sequence[str], values: FeatureMatrix) -> FloatArray:
        """Return the log-odds of each row of `values`, whose feature ids are `columns`."""
        aligned = align_columns(self.columns, columns, values)
        return self.linear.predict_log_odds(aligned) + self.trees.predict(aligned)

    def compute_contributions(self, columns: Sequence[str], values: FeatureMatrix) -> list[dict[str, float]]:
        """Return log-odds contributions by feature id for each row of `values`, whose ids are `columns`."""
        aligned = align_columns(self.columns, columns, values)
        contributions = self.linear.compute_contributions(aligned) + self.trees.compute_contributions(aligned)
        return [dict(zip(self.columns, row, strict=True)) for row in contributions.tolist()]

    def get_deciles(self, columns: Sequence[str]) -> FeatureMatrix:
        """Return the deciles of `columns`, with NaN for a feature that the submodel does not use."""
        return align_columns(columns, self.columns, self.deciles)

    def to_arrays(self, name: str, fold: str) -> NamedArrays:
        """Return the parameters as the arrays of the fit `fold` of the submodel `name`."""
        prefix = f"{name}/{fold}"
        reference_prefix = name if fold == "all" else prefix
        reference: NamedArrays = {
            f"{reference_prefix}/deciles": self.deciles,
            f"{reference_prefix}/usual_risks": self.prior_risks,
        }
        return {**self.linear.to_arrays(prefix), **self.trees.to_arrays(prefix), **reference}

    @classmethod
    def from_arrays(cls, arrays: NamedArrays, name: str, fold: str, columns: tuple[str, ...]) -> Self:
        """Restore from `arrays` the fit `fold` of the submodel `name`, whose feature ids are `columns`."""
        # A fit without deciles and risks of its own uses those of the fit on all repositories.
        reference_prefix = f"{name}/{fold}" if f"{name}/{fold}/deciles" in arrays else name
        return cls(
            columns,
            LinearModel.from_arrays(arrays, f"{name}/{fold}", len(columns)),
            TreeEnsemble.from_arrays(arrays, f"{name}/{fold}", len(columns)),
            arrays[f"{reference_prefix}/deciles"].astype(np.float32).reshape(DECILE_COUNT, len(columns)),
            arrays[f"{reference_prefix}/usual_risks"].astype(np.float64).ravel(),
        )


def align_columns(
    target_ids: Sequence[str], source_ids: Sequence[str], values: FeatureMatrix
) -> FeatureMatrix:
    """Reorder the columns of `values` from `source_ids` to `target_ids`. Missing columns are NaN.

    Ids read from a file are validated on loading, so a missing column is always a registered feature.
    """
    source_indices = {feature_id: index for index, feature_id in enumerate(source_ids)}
    aligned = values[:, [source_indices.get(feature_id, 0) for feature_id in target_ids]]
    aligned[:, [feature_id not in source_indices for feature_id in target_ids]] = np.nan
    return aligned


def load_submodel(
    name: str, root_commit_ids: frozenset[str], pool_path: Path | None = None
) -> Submodel | None:
    """Load a fit of the submodel `name` that was not trained on the repositories with `root_commit_ids`.

    Try the file at `pool_path`, then the bundled pool. Return None if neither has such a fit.
    """
    submodel = _read_submodel(name, root_commit_ids, pool_path) if pool_path else None
    return submodel or _read_submodel(name, root_commit_ids, BUNDLED_POOL_PATH)


def compute_pool_fingerprint(pool_path: Path | None) -> str:
    """Return a hash of the bundled pool and of the file at `pool_path`, if any."""
    paths = filter(None, (BUNDLED_POOL_PATH, pool_path))
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@lru_cache(maxsize=32)
def _read_submodel(name: str, root_commit_ids: frozenset[str], path: Path) -> Submodel | None:
    def restore_submodel(state: State) -> Submodel | None:
        arrays, metadata = state
        folds_by_root = metadata["members"]
        folds = {folds_by_root[root_id] for root_id in root_commit_ids if root_id in folds_by_root}
        fold = f"without-{min(folds)}" if folds else "all"
        if len(folds) > 1 or name not in metadata["columns"] or fold not in metadata["fits"][name]:
            return None
        columns = validate_feature_ids(metadata["columns"][name], SUBMODEL_SPECS[name].level)
        return Submodel.from_arrays(arrays, name, fold, columns)

    return load_model_file(path, restore_submodel, INVALID_POOL_HINT, prefix=f"{name}/")
