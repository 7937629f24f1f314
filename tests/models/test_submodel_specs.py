"""Selection of the pretrained submodel."""

from dataclasses import replace

import pytest

from foreshock.models.submodel_specs import select_submodel_name
from synthetic_data import make_labeled_rows


@pytest.mark.parametrize(
    ("level", "profile", "has_message", "is_ma_szz", "expected"),
    [
        ("commit", "default", True, False, "commit"),
        ("commit", "default", True, True, "commit-plain"),
        ("commit", "default", False, True, "commit-bare"),
        ("commit", "paper", True, True, "commit-plain"),
        ("block", "default", True, False, "block"),
        ("block", "default", True, True, "block-plain"),
        ("block", "paper", True, True, "block-paper"),
        ("block", "paper", False, True, "block-bare"),
        ("line", "paper", True, True, "line"),
    ],
)
def test_submodel_matches_rows_and_labels(level, profile, has_message, is_ma_szz, expected):
    rows, labels = make_labeled_rows(1, level=level)
    rows = replace(rows, profile=profile, has_message=has_message)
    assert select_submodel_name(rows, replace(labels, is_ma_szz=is_ma_szz)) == expected
