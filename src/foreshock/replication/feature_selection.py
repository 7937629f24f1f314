"""AutoSpearman (Jiarpakdee et al., ICSME 2018): unsupervised removal of correlated features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from foreshock.models.rows import FloatArray

DIAGONAL_JITTER = 1e-9
"""Keeps the correlation matrix invertible when a feature is a linear combination of others."""


def select_features(values: NDArray[Any], max_correlation: float = 0.7, max_vif: float = 5.0) -> list[int]:
    """Return the ascending indices of the columns of the finite matrix `values` that AutoSpearman selects.

    They are not constant, their Spearman correlations are below `max_correlation`, and their variance
    inflation factors are below `max_vif`.
    """
    indices = np.flatnonzero((values != values[:1]).any(axis=0))
    if len(indices) < 2:
        return list(indices.tolist())
    indices = indices[_filter_by_correlation(values[:, indices], max_correlation)]
    return list(indices[_filter_by_vif(values[:, indices], max_vif)].tolist())


def _filter_by_correlation(values: FloatArray, max_correlation: float) -> list[int]:
    """Repeatedly drop, of the most correlated pair of columns, the one more correlated with the others."""
    # Rounding makes ties resolve to the earlier column on every machine.
    correlations = np.abs(np.corrcoef(rankdata(values, axis=0), rowvar=False)).round(10)
    np.fill_diagonal(correlations, 0)
    selected = set(range(len(correlations)))
    while correlations.max() >= max_correlation:
        first, second = sorted(divmod(int(correlations.argmax()), len(correlations)))
        dropped = first if correlations[first].sum() > correlations[second].sum() + 1e-8 else second
        correlations[dropped] = correlations[:, dropped] = 0
        selected.remove(dropped)
    return sorted(selected)


def _filter_by_vif(values: FloatArray, max_vif: float) -> list[int]:
    """Repeatedly drop the column with the highest variance inflation factor until all are below `max_vif`."""
    column_count = values.shape[1]
    correlations = np.atleast_2d(np.corrcoef(values, rowvar=False)) + DIAGONAL_JITTER * np.eye(column_count)
    selected = list(range(column_count))
    while len(selected) > 1:
        factors = np.diag(np.linalg.inv(correlations[np.ix_(selected, selected)]))
        if factors.max() < max_vif:
            break
        del selected[int(factors.argmax())]
    return selected
