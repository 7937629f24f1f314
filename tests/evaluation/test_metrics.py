from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from foreshock.evaluation import bootstrap, metrics
from foreshock.evaluation.metrics import Metrics

tied_rows = st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=40).map(
    lambda samples: np.array([*samples, (1, 2), (1, 5), (1, 0), (0, 3)])
)


@given(tied_rows)
def test_metrics_match_scikit_learn(table):
    defective, risk = table[:, 0] == 1, table[:, 1] / 6
    actual = metrics.compute_metrics(defective, risk, risk > 0.5, np.ones(len(risk)))
    recalls = sklearn_metrics.recall_score(defective, risk > 0.5, average=None)
    assert actual.auc == pytest.approx(sklearn_metrics.roc_auc_score(defective, risk))
    assert actual.average_precision == pytest.approx(sklearn_metrics.average_precision_score(defective, risk))
    assert actual.mcc == pytest.approx(sklearn_metrics.matthews_corrcoef(defective, risk > 0.5))
    assert actual.g_mean == pytest.approx(np.sqrt(recalls.prod()))
    assert actual.brier == pytest.approx(sklearn_metrics.brier_score_loss(defective, risk))


@given(tied_rows, st.randoms())
def test_metrics_are_invariant_to_row_order(table, random):
    def compute_metric_dict(rows):
        return vars(
            metrics.compute_metrics(rows[:, 0] == 1, rows[:, 1] / 6, rows[:, 1] > 2, rows[:, 1] % 3 + 1.0)
        )

    assert compute_metric_dict(table[random.sample(range(len(table)), len(table))]) == pytest.approx(
        compute_metric_dict(table)
    )


@pytest.mark.parametrize("labels", [[], [0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 1]])
def test_metrics_are_none_when_a_class_is_too_small(labels):
    risk = np.linspace(0, 1, len(labels))
    assert metrics.compute_metrics(np.array(labels, bool), risk, risk > 0.5, risk) == Metrics()


def test_calibration_error_uses_equal_frequency_bins():
    risk = np.repeat([0.1, 0.8], 50)
    defective = np.array([True] * 5 + [False] * 45 + [True] * 25 + [False] * 25)
    assert metrics.compute_calibration_error(defective, risk) == pytest.approx(0.15)


def test_effort_recall_excludes_change_that_exceeds_budget():
    defective = np.array([True, True, True, False])
    lines = np.array([10.0, 60, 10, 20])
    actual = metrics.compute_metrics(defective, np.array([0.8, 0.9, 0.7, 0.1]), defective, lines)
    assert actual.found_in_lines_by_risk == 0
    assert actual.found_in_lines == pytest.approx(2 / 3)
    assert metrics.compute_smallest_first_recall(defective, lines) == pytest.approx(2 / 3)


def test_top_line_hits_counts_large_defective_commits_and_averages_ties():
    commits = np.repeat(["hit", "miss", "tied", "short", "clean"], [40, 40, 40, 30, 40])
    score = np.concatenate([-np.arange(40), -np.arange(40), np.zeros(110)])
    defective = np.isin(np.arange(190), [9, 50, 80, 120])
    assert metrics.compute_top_line_hits(defective, score, commits).tolist() == [1, 0, 0.25]


def test_tie_at_rank_ten_equals_mean_over_permutations():
    defective = np.isin(np.arange(31), [8, 9])
    score = np.array([9] * 8 + [5] * 5 + [0] * 18)
    expected = np.mean([defective[list(order[:2])].any() for order in permutations(range(8, 13))])
    assert metrics.compute_top_line_hits(defective, score, np.zeros(31)) == pytest.approx([expected])


def test_bootstrap_auc_matches_sample_weighted_auc():
    random = np.random.default_rng(1)
    commits, score = random.integers(40, size=200), random.integers(9, size=200).astype(float)
    defective = random.random(200) < score / 20
    actual = bootstrap.bootstrap_aucs(defective, [score], commits, [np.arange(200)], seed=3)[0]
    ids, commit = np.unique(commits, return_inverse=True)
    samples = next(bootstrap._sample_commit_weights(len(ids), 3)).T[:20]
    expected = [
        sklearn_metrics.roc_auc_score(defective, score, sample_weight=weights[commit]) for weights in samples
    ]
    assert actual[:20] == pytest.approx(expected)


def test_duplicating_rows_of_a_commit_does_not_narrow_interval():
    random = np.random.default_rng(2)
    score = random.random(80)
    defective = random.random(80) < score / 2

    def compute_interval_with_copies(copy_count):
        rows = np.repeat(np.arange(80), copy_count)
        aucs = bootstrap.bootstrap_aucs(defective[rows], [score[rows]], rows, [np.arange(len(rows))], seed=0)
        return vars(bootstrap.compute_interval(aucs[0]))

    assert compute_interval_with_copies(10) == pytest.approx(compute_interval_with_copies(1))
