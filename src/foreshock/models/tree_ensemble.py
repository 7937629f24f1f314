"""Decision tree ensembles stored as NumPy arrays.

Prediction needs neither LightGBM nor scikit-learn, whose imports take longer than the rest of a warm
score, and the arrays of an untrusted model file can be validated before use.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.models.base import NamedArrays
from foreshock.models.rows import FeatureMatrix, FloatArray

PREDICTION_BATCH_SIZE = 512


@dataclass(frozen=True)
class TreeEnsemble:
    """A sum of trees. A child's index is greater than its parent's, and both children of a leaf are itself.

    The field names are also the array names in model files.
    """

    roots: NDArray[np.int32]
    feature: NDArray[np.int16]
    threshold: NDArray[np.float32]
    """A feature value less than or equal to the threshold selects the left child."""
    unknown_left: NDArray[np.bool_]
    """Whether NaN selects the left child."""
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    value: NDArray[np.float32]
    """For an internal node, the mean prediction over the training rows that reach it."""

    @classmethod
    def from_fields(cls, *arrays: Any) -> Self:
        """Build an ensemble from `arrays`, one for each field in order, converting their dtypes."""
        roots, feature, threshold, unknown_left, left, right, value = arrays
        exact = np.clip(np.asarray(threshold, np.float64), -3e38, 3e38)
        # Rounding a threshold up would send the next float32 value to the wrong child.
        nearest = exact.astype(np.float32)
        rounded_down = np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        return cls(
            np.asarray(roots, np.int32),
            np.asarray(feature, np.int16),
            rounded_down,
            np.asarray(unknown_left, np.bool_),
            np.asarray(left, np.int32),
            np.asarray(right, np.int32),
            np.asarray(value, np.float32),
        )

    @classmethod
    def from_lightgbm(cls, booster: Any) -> Self:
        """Convert the trees of the LightGBM `booster`."""
        # Each node is [feature, threshold, unknown_left, left, right, value, training weight].
        nodes: list[list[float]] = []

        def append_subtree(node: dict[str, Any]) -> int:
            index = len(nodes)
            if "split_feature" not in node:
                nodes.append([0, 0, 0, index, index, node["leaf_value"], node.get("leaf_weight", 1)])
                return index
            nodes.append([])
            left, right = append_subtree(node["left_child"]), append_subtree(node["right_child"])
            left_weight, right_weight = (max(nodes[child][6], 1e-12) for child in (left, right))
            weight = left_weight + right_weight
            mean = (nodes[left][5] * left_weight + nodes[right][5] * right_weight) / weight
            unknown_left = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
            nodes[index] = [node["split_feature"], node["threshold"], unknown_left, left, right, mean, weight]
            return index

        roots = [append_subtree(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
        return cls.from_fields(roots, *np.array(nodes).reshape(-1, 7).T[:6])

    @classmethod
    def from_constant(cls, value: float) -> Self:
        """Return a single leaf that predicts `value`."""
        return cls.from_fields([0], [0], [0], [False], [0], [0], [value])

    @classmethod
    def sum_ensembles(cls, ensembles: Sequence[TreeEnsemble], weight: float = 1.0) -> Self:
        """Return the sum of `ensembles`, each multiplied by `weight`."""
        offsets = np.cumsum([0, *(len(ensemble.value) for ensemble in ensembles)])
        shifted_fields = [
            (
                ensemble.roots + offset,
                ensemble.feature,
                ensemble.threshold,
                ensemble.unknown_left,
                ensemble.left + offset,
                ensemble.right + offset,
                ensemble.value * weight,
            )
            for ensemble, offset in zip(ensembles, offsets, strict=False)
        ]
        return cls.from_fields(*(np.concatenate(arrays) for arrays in zip(*shifted_fields, strict=True)))

    def predict(self, values: FeatureMatrix) -> FloatArray:
        """Return the sum of the leaf values that each row of `values` reaches."""
        predictions = np.zeros(len(values))
        for start in range(0, len(values), PREDICTION_BATCH_SIZE):
            batch = values[start : start + PREDICTION_BATCH_SIZE]
            nodes = np.broadcast_to(self.roots, (len(batch), len(self.roots)))
            for _, nodes in self._traverse_trees(batch):  # noqa: B007
                pass
            predictions[start : start + len(batch)] = self.value[nodes].sum(axis=1, dtype=np.float64)
        return predictions

    def compute_contributions(self, values: FeatureMatrix) -> FloatArray:
        """Return the contribution of each feature's splits for each row of `values`.

        The contributions of a row sum to its prediction minus the mean prediction.
        """
        contributions = np.zeros(values.shape)
        for parents, children in self._traverse_trees(values):
            deltas = self.value[children].astype(np.float64) - self.value[parents]
            np.add.at(contributions, (np.arange(len(values))[:, None], self.feature[parents]), deltas)
        return contributions

    def _traverse_trees(self, values: FeatureMatrix) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Yield, for each depth, the parent and child node of every row of `values` in every tree."""
        flat_values = np.ascontiguousarray(values).ravel()
        row_offsets = np.arange(len(values))[:, None] * values.shape[1]
        nodes: NDArray[Any] = np.broadcast_to(self.roots, (len(values), len(self.roots)))
        while True:
            split_values = flat_values.take(row_offsets + self.feature.take(nodes))
            is_left = (split_values <= self.threshold.take(nodes)) | (
                np.isnan(split_values) & self.unknown_left.take(nodes)
            )
            children = np.where(is_left, self.left.take(nodes), self.right.take(nodes))
            if np.array_equal(children, nodes):
                return
            yield nodes, children
            nodes = children

    def to_arrays(self, prefix: str) -> NamedArrays:
        """Return the fields as arrays whose names start with `prefix`."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        for side in ("left", "right"):
            # Children are stored as offsets from their parent, which usually fit in one byte.
            offsets = arrays[side] - np.arange(len(self.value))
            arrays[side] = offsets.astype(np.min_scalar_type(offsets.max(initial=0)))
        return {f"{prefix}.{name}": array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: NamedArrays, prefix: str, feature_count: int) -> Self:
        """Restore the ensemble that is stored in `arrays` under `prefix`.

        Raise KeyError or ValueError unless the arrays are valid trees over `feature_count` features.
        """
        *leading_fields, left, right, value = (arrays[f"{prefix}.{field.name}"] for field in fields(cls))
        node_count = len(value)
        indices = np.arange(node_count)
        trees = cls.from_fields(*leading_fields, indices + left, indices + right, value)
        is_valid = (
            trees.roots.ndim == 1
            and all(getattr(trees, field.name).shape == (node_count,) for field in fields(cls)[1:])
            and all(np.all((child >= indices) & (child < node_count)) for child in (trees.left, trees.right))
            and np.all((trees.roots >= 0) & (trees.roots < node_count))
            and np.all((trees.feature >= 0) & (trees.feature < feature_count))
            and np.all(np.isfinite(trees.value))
        )
        if not is_valid:
            raise ValueError(f"the arrays {prefix}.* are not a valid tree ensemble")
        return trees
