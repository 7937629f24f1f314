"""Logistic regression over TF-IDF vectors of hashed tokens, added to another model's log-odds."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.models.base import NamedArrays
from foreshock.models.logistic import LogisticObjective
from foreshock.models.rows import FloatArray, TargetArray
from foreshock.models.serialization import require_finite

MIN_DOCUMENT_FREQUENCY = 3
NEWTON_ITERATIONS = 3
L2_PENALTY = 1.0


@dataclass(frozen=True)
class TokenModel:
    """An inverse document frequency and a coefficient for each token of the vocabulary."""

    tokens: NDArray[np.uint32]
    """Token hashes in ascending order."""
    idf: NDArray[np.float32]
    coefficients: NDArray[np.float32]

    @classmethod
    def create_empty(cls) -> Self:
        """Return a model with no tokens, which predicts log-odds of 0."""
        return cls(np.empty(0, np.uint32), np.empty(0, np.float32), np.empty(0, np.float32))

    @classmethod
    def fit(
        cls,
        row_tokens: NDArray[Any],
        defective: TargetArray,
        sample_weights: FloatArray,
        offset: FloatArray,
        token_limit: int,
    ) -> Self:
        """Fit to `row_tokens` and `defective`, with `sample_weights` and a log-odds `offset`.

        Only hashes below `token_limit` are used. Vectors have unit length: other terms model change size.
        """
        from scipy.sparse import csr_array

        tokens, frequencies = np.unique(np.concatenate(row_tokens), return_counts=True)
        is_usable = (frequencies >= MIN_DOCUMENT_FREQUENCY) & (tokens < token_limit)
        idf = np.log(len(row_tokens) / frequencies[is_usable]).astype(np.float32) + 1
        model = cls(tokens[is_usable], idf, np.zeros(len(idf), np.float32))
        row_indices, column_indices, values = model._compute_tf_idf(row_tokens)
        design = csr_array((values, (row_indices, column_indices)), shape=(len(row_tokens), len(idf)))
        objective = LogisticObjective(design, defective, sample_weights, offset, L2_PENALTY)
        return replace(model, coefficients=objective.minimize_loss(NEWTON_ITERATIONS).astype(np.float32))

    def scale_coefficients(self, factor: float) -> Self:
        """Return a copy with the coefficients multiplied by `factor`."""
        return replace(self, coefficients=self.coefficients * np.float32(factor))

    def predict_log_odds(self, row_tokens: NDArray[Any]) -> FloatArray:
        """Return the log-odds term for each array of token hashes in `row_tokens`."""
        if not len(self.tokens) or not len(row_tokens):
            return np.zeros(len(row_tokens))
        row_indices, column_indices, values = self._compute_tf_idf(row_tokens)
        terms = values * self.coefficients[column_indices]
        return np.bincount(row_indices, terms, len(row_tokens)).astype(np.float64)

    def to_arrays(self) -> NamedArrays:
        """Return the parameters under their names in a model file."""
        return {"tokens": self.tokens, "rarity": self.idf, "weights": self.coefficients}

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> Self:
        """Restore a model from `arrays`. Raise KeyError or ValueError if they are malformed."""
        tokens = arrays["tokens"].astype(np.uint32).ravel()
        idf, coefficients = (
            require_finite(arrays[name], len(tokens)).astype(np.float32) for name in ("rarity", "weights")
        )
        return cls(tokens, np.maximum(idf, 1), coefficients)

    def _compute_tf_idf(
        self, row_tokens: NDArray[Any]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], FloatArray]:
        """Return the TF-IDF matrix of `row_tokens` as row indices, column indices and values."""
        tokens = np.concatenate(row_tokens)
        row_indices = np.repeat(np.arange(len(row_tokens)), [len(hashes) for hashes in row_tokens])
        column_indices = np.searchsorted(self.tokens, tokens)
        in_vocabulary = np.append(self.tokens, np.uint32(np.iinfo(np.uint32).max))[column_indices] == tokens
        row_indices, column_indices = row_indices[in_vocabulary], column_indices[in_vocabulary]
        values = self.idf[column_indices].astype(np.float64)
        return row_indices, column_indices, values / np.sqrt(np.bincount(row_indices, values**2))[row_indices]
