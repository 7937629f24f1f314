"""Synthetic rows whose labels depend on `lines_added` and `prior_changes`."""

import numpy as np

from foreshock.datasets.dataset import NOT_FIXED, Checkpoint, Dataset
from foreshock.evaluation.results import EvaluationSetup
from foreshock.models.base import Model
from foreshock.models.rows import Labels, Rows

SECONDS_PER_DAY = 86_400
COLUMNS = ("lines_added", "lines_deleted", "churn", "fresh_characters", "prior_changes", "entropy")
FRESH_COLUMNS = {
    "commit": ("fresh_code_lines", "fresh_code_characters"),
    "block": ("fresh_lines", "unique_characters"),
}
FLAG_COLUMNS = {"commit": {"is_bot": 0}, "block": {"commit_is_bot": 0, "file_is_code": 1}}
FRESH_COLUMNS["line"], FLAG_COLUMNS["line"] = FRESH_COLUMNS["block"], FLAG_COLUMNS["block"]
SETUP = EvaluationSetup(
    protocol="given", level="commit", refs={}, profile="default", labels="synthetic", seed=0, runs=1
)


def make_labeled_rows(row_count=600, seed=0, level="commit", rows_per_commit=1):
    """Generate `row_count` rows of `level` and their labels from `seed`, `rows_per_commit` per commit."""
    rng = np.random.default_rng(seed)
    added, deleted = np.floor(rng.lognormal(2, 1.2, (2, row_count)))
    signal, noise = rng.normal(size=(2, row_count))
    fresh_characters = np.floor(rng.lognormal(4, 1, row_count))
    defective = rng.logistic(size=row_count) < 0.7 * np.log1p(added) + 2 * signal - 3.5
    commit_indices = np.arange(row_count) // rows_per_commit
    flags = np.tile(list(FLAG_COLUMNS[level].values()), (row_count, 1))
    rows = Rows(
        level,
        (*COLUMNS, *FRESH_COLUMNS[level], *FLAG_COLUMNS[level]),
        np.column_stack(
            [
                added,
                deleted,
                added + deleted,
                fresh_characters,
                signal,
                noise,
                fresh_characters // 30,
                fresh_characters,
                flags,
            ]
        ).astype(np.float32),
        np.array([f"{index:040x}" for index in commit_indices], object),
        1.6e9 + commit_indices * float(SECONDS_PER_DAY),
    )
    return rows, Labels(defective)


class OracleModel(Model):
    """Predicts the true probabilities of `make_labeled_rows`. A negative `sign` inverts them."""

    def __init__(self, *, seed=0, sign=1.0):
        super().__init__(seed=seed)
        self.sign = sign

    def fit(self, rows, labels):
        return self

    def predict(self, rows):
        log_odds = 0.7 * np.log1p(rows.column("lines_added")) + 2 * rows.column("prior_changes") - 3.5
        return 1 / (1 + np.exp(-self.sign * log_odds.astype(float)))


class FailingModel(OracleModel):
    """Raises ValueError in `fit`."""

    def fit(self, rows, labels):
        return np.stack([])


class OutOfRangeModel(OracleModel):
    """Predicts risks greater than 1."""

    def predict(self, rows):
        return rows.column("churn")


def make_dataset(rows, defective, days_to_fix=10):
    """Build a linear history of `rows`, in which each `defective` row is fixed after `days_to_fix`."""
    commit_indices = np.unique(rows.commits, return_inverse=True)[1]
    end = Checkpoint(commit_indices[-1] + 1, rows.commits[-1], rows.landed_at[-1])
    fix_indices = np.where(defective, np.minimum(commit_indices + days_to_fix, commit_indices[-1]), NOT_FIXED)
    fixed_at = np.where(defective, rows.landed_at + days_to_fix * SECONDS_PER_DAY, np.nan)
    return Dataset(
        rows, commit_indices, commit_indices, fix_indices, fixed_at, np.zeros(len(rows), bool), end
    )
