"""The Terraform study's seven project selection criteria, and its test window."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foreshock.datasets.dataset import Dataset
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.models.rows import BoolArray, FloatArray

SECONDS_PER_MONTH = 365.25 / 12 * SECONDS_PER_DAY
TEST_WINDOW_DAYS = 183.0
CORE_COMMIT_FRACTION = 0.8
TERRAFORM_EXTENSIONS = (".tf", ".tofu")

CriterionUnit = Literal["count", "share"]


@dataclass(frozen=True)
class Criterion:
    """A selection criterion, which is `met` if `value` is within `limit`. The fields are JSON output."""

    id: str
    meaning: str
    unit: CriterionUnit
    value: float
    bound: Literal["at least", "at most"]
    limit: float
    met: bool


def get_test_window_mask(dataset: Dataset) -> BoolArray:
    """Mark the rows of `dataset` that were merged within `TEST_WINDOW_DAYS` of its last row."""
    landed_at = dataset.rows.landed_at
    return landed_at > float(landed_at.max(initial=0)) - TEST_WINDOW_DAYS * SECONDS_PER_DAY


def evaluate_criteria(
    landed_at: FloatArray, authors: Sequence[Hashable], paths: Sequence[str], blocks: Dataset, now: float
) -> tuple[Criterion, ...]:
    """Evaluate criteria C1 to C7 at the timestamp `now`.

    `landed_at` has the merge time of every commit, `authors` the author of each non-bot commit, `paths` the
    files at the tip, and `blocks` the block-level dataset.
    """
    month_count = max(1.0, float(np.ptp(landed_at)) / SECONDS_PER_MONTH)
    terraform_fraction = sum(path.endswith(TERRAFORM_EXTENSIONS) for path in paths) / max(1, len(paths))
    defective = blocks.defective
    defect_rate = defective.sum() / max(1, len(defective))
    recent_defect_count = int(defective[get_test_window_mask(blocks)].sum())
    return (
        _check_minimum("C1", "commits a month", "count", len(landed_at) / month_count, 7),
        _check_minimum("C2", "contributors behind 80% of commits", "count", _count_core_authors(authors), 2),
        check_activity(float(landed_at.max()), now),
        _check_minimum("C4", "Terraform's share of the files", "share", terraform_fraction, 0.11),
        _check_minimum("C5", "changed blocks", "count", len(defective), 300),
        _check_minimum("C6", "defective share of changed blocks", "share", defect_rate, 0.05),
        _check_minimum("C7", "defective blocks in the last six months", "count", recent_defect_count, 3),
    )


def check_activity(last_landed_at: float, now: float) -> Criterion:
    """Evaluate C3, the only criterion that depends on `now`, for a last commit at `last_landed_at`."""
    idle_days = max(0.0, now - last_landed_at) // SECONDS_PER_DAY
    is_active = idle_days <= TEST_WINDOW_DAYS
    return Criterion(
        "C3", "days since the last change", "count", idle_days, "at most", TEST_WINDOW_DAYS, is_active
    )


def _check_minimum(id: str, meaning: str, unit: CriterionUnit, value: float, limit: float) -> Criterion:
    return Criterion(id, meaning, unit, float(value), "at least", limit, bool(value >= limit))


def _count_core_authors(authors: Sequence[Hashable]) -> int:
    """Return the minimum number of distinct `authors` that account for 80% of the commits."""
    cumulative_counts = np.cumsum([count for _, count in Counter(authors).most_common()])
    return int(np.searchsorted(cumulative_counts, CORE_COMMIT_FRACTION * len(authors))) + 1 if authors else 0
