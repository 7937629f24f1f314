"""Soft labels: the probability that a row caused a fix, from the stored probabilities of SZZ links."""

from typing import NamedTuple

import numpy as np

from foreshock.models.rows import FloatArray, IndexArray
from foreshock.store.records import SzzLinks


class RowLinks(NamedTuple):
    """Parallel arrays with an entry for each pair of a row and a fix that it may have caused."""

    row_index: IndexArray
    fix_index: IndexArray
    """The mainline index of the fix."""
    probability: FloatArray

    def compute_soft_labels(self, row_count: int, commit_count: int) -> FloatArray:
        """For each of `row_count` rows, return the probability of a fix in `commit_count` commits."""
        is_known = self.fix_index < commit_count
        clean_probabilities = np.ones(row_count)
        np.multiply.at(clean_probabilities, self.row_index[is_known], 1 - self.probability[is_known])
        return 1 - clean_probabilities


def match_links_to_rows(fixes: list[SzzLinks], starts: IndexArray, stops: IndexArray) -> RowLinks:
    """Match the candidates of `fixes` to rows, whose origin ranges `starts` to `stops` are disjoint."""
    links = [(fix.mainline_index, link) for fix in fixes for link in fix.candidates if len(starts)]
    origins = np.frombuffer(b"".join(link.origins for _, link in links), np.int64)
    link_indices = np.repeat(
        np.arange(len(links)), np.array([len(link.origins) // 8 for _, link in links], int)
    )
    order = np.argsort(starts, kind="stable")
    row_indices = order[np.searchsorted(starts[order], origins, "right") - 1]
    is_inside = (starts[row_indices] <= origins) & (origins < stops[row_indices])
    pair_keys = np.unique(link_indices[is_inside] * len(starts) + row_indices[is_inside])
    link_indices, row_indices = np.divmod(pair_keys, max(len(starts), 1))
    return RowLinks(
        row_indices,
        np.array([fix_index for fix_index, _ in links], np.int64)[link_indices],
        np.array([link.probability for _, link in links], np.float64)[link_indices],
    )
