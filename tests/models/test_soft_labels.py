from array import array

import numpy as np
import pytest

from foreshock.datasets.soft_labels import match_links_to_rows
from foreshock.store.records import ScoredLink, SzzLinks


def make_fix(mainline_index, *candidates):
    links = [ScoredLink(probability, array("q", origins).tobytes()) for probability, origins in candidates]
    return SzzLinks(mainline_index, 0, {}, links)


@pytest.mark.parametrize(
    ("commit_count", "expected"), [(5, [0, 0, 0]), (6, [0.2, 0.5, 0]), (8, [0.6, 0.75, 0])]
)
def test_soft_label_combines_each_known_fix_once(commit_count, expected):
    fixes = [make_fix(5, (0.5, [10, 11, 12]), (0.2, [30, 25])), make_fix(7, (0.5, [1, 19, 31, 99]))]
    links = match_links_to_rows(fixes, np.array([30, 10, 50]), np.array([40, 20, 60]))
    assert links.compute_soft_labels(3, commit_count) == pytest.approx(expected)


@pytest.mark.parametrize(("fixes", "row_count"), [([], 2), ([make_fix(1, (0.5, [3]))], 0)])
def test_no_fixes_or_no_rows_give_no_links(fixes, row_count):
    links = match_links_to_rows(fixes, np.arange(row_count), np.arange(row_count) + 1)
    assert links.compute_soft_labels(row_count, 9).tolist() == [0] * row_count
