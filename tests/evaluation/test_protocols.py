import json
from dataclasses import replace

import numpy as np
import pytest

from foreshock.evaluation.backtest import execute_plan, merge_review_plan
from foreshock.evaluation.splits import plan_drift, plan_last_six_months
from foreshock.formatters.backtest import render_evaluation
from foreshock.formatters.json import render_json
from foreshock.models.registry import ModelSpec
from synthetic_data import SECONDS_PER_DAY, SETUP, OracleModel, make_dataset, make_labeled_rows

LOGISTIC_SPEC = ModelSpec("lr", {"features": "all"})


class SpyModel(OracleModel):
    def fit(self, rows, labels):
        self.training_rows = rows
        return self


class ReviewSpyModel(SpyModel):
    uses_reviews = True


@pytest.fixture
def spy_spec(monkeypatch):
    monkeypatch.setattr("synthetic_data.SpyModel", SpyModel, raising=False)
    return ModelSpec("synthetic_data:SpyModel")


def make_synthetic_dataset(row_count=900, **options):
    rows, labels = make_labeled_rows(row_count, **options)
    return make_dataset(rows, labels.defective)


def render_single_line(result):
    return " ".join(render_evaluation(result).split())


def test_last_six_months_trains_on_all_earlier_rows(spy_spec):
    dataset = make_synthetic_dataset(rows_per_commit=2)
    fold = plan_last_six_months(dataset).steps[0].folds[None]
    training_rows = fold.predict(spy_spec)[1].training_rows
    assert np.ptp(dataset.rows.landed_at[fold.test]) == 182 * SECONDS_PER_DAY
    assert [*training_rows.commits, *dataset.rows.commits[fold.test]] == list(dataset.rows.commits)


def test_drift_splits_rows_into_thirds_without_splitting_commits(spy_spec):
    dataset = make_synthetic_dataset(rows_per_commit=7)
    old, recent = plan_drift(dataset).steps[0].folds.values()
    thirds = [
        *(fold.predict(spy_spec)[1].training_rows.commits for fold in (old, recent)),
        dataset.rows.commits[old.test],
    ]
    assert np.array_equal(old.test, recent.test)
    assert np.array_equal(np.concatenate(thirds), dataset.rows.commits)
    assert all(abs(len(third) - 300) <= 7 for third in thirds)
    assert sum(len(set(third)) for third in thirds) == len(set(dataset.rows.commits))


def test_drift_is_detected_when_old_feature_is_inverted():
    dataset = make_synthetic_dataset()
    dataset.rows.values[:300, dataset.rows.columns.index("prior_changes")] *= -1
    result = execute_plan(plan_drift(dataset), dataset, [LOGISTIC_SPEC], replace(SETUP, runs=2))
    assert [(model.trained_on, model.ranks["auc"]) for model in result.models] == [("old", 2), ("recent", 1)]
    assert result.predictions["fold"].unique(maintain_order=True).to_list() == ["old", "recent"]
    assert "lr: recent rows teach it more" in render_single_line(result)


@pytest.mark.parametrize("protocol", [plan_last_six_months, plan_drift])
def test_study_protocols_report_label_leakage(protocol):
    dataset = make_synthetic_dataset()
    text = render_single_line(execute_plan(protocol(dataset), dataset, [LOGISTIC_SPEC], SETUP))
    assert "include fixes made during and after the tested period" in text


@pytest.mark.parametrize("protocol", [plan_last_six_months, plan_drift])
@pytest.mark.parametrize(("row_count", "defect_count"), [(1, 0), (2, 1), (400, 0), (400, 2), (400, 400)])
def test_insufficient_history_reports_counts(protocol, row_count, defect_count):
    dataset = make_dataset(make_labeled_rows(row_count)[0], np.arange(row_count) >= row_count - defect_count)
    result = execute_plan(
        protocol(dataset), dataset, [LOGISTIC_SPEC, ModelSpec("size")], SETUP, importance=True
    )
    assert render_single_line(result).startswith("Too few defects to measure: 0 of 0 tested commits")
    assert json.loads(render_json(result))["models"][0]["measures"]["auc"] is None


def test_window_with_two_defects_reports_counts_without_metrics():
    dataset = make_dataset(make_labeled_rows(400)[0], np.isin(np.arange(400), [*range(0, 200, 5), 300, 350]))
    text = render_single_line(execute_plan(plan_last_six_months(dataset), dataset, [LOGISTIC_SPEC], SETUP))
    assert text.startswith("Too few defects to measure: 2 of 183 tested commits proved defective")
    assert "AUC" not in text


@pytest.mark.parametrize(
    ("spec", "sentence"),
    [
        (LOGISTIC_SPEC, "lr beats size here"),
        (ModelSpec("size"), "does not clearly beat size"),
        (ModelSpec("synthetic_data:OracleModel", {"sign": -1}), "does worse than size"),
    ],
)
def test_text_starts_with_baseline_verdict(spec, sentence):
    dataset = make_synthetic_dataset()
    assert (
        sentence
        in render_single_line(execute_plan(plan_last_six_months(dataset), dataset, [spec], SETUP))[:60]
    )


def test_only_models_with_uses_reviews_receive_review_features(spy_spec, monkeypatch):
    monkeypatch.setattr("synthetic_data.ReviewSpyModel", ReviewSpyModel, raising=False)
    dataset = make_synthetic_dataset()
    reviewed = replace(
        dataset, rows=replace(dataset.rows, columns=(*dataset.rows.columns[:-1], "review_comments"))
    )
    fold = (
        merge_review_plan(plan_last_six_months(dataset), plan_last_six_months(reviewed)).steps[0].folds[None]
    )
    assert (
        "review_comments" in fold.predict(ModelSpec("synthetic_data:ReviewSpyModel"))[1].training_rows.columns
    )
    assert "review_comments" not in fold.predict(spy_spec)[1].training_rows.columns


def test_untrusted_names_are_escaped():
    dataset = make_synthetic_dataset()
    setup = replace(SETUP, refs={"x" * 80 + " ::error::\x1b[31m": "abc"}, labels="a\n::error::b")
    text = render_evaluation(execute_plan(plan_last_six_months(dataset), dataset, [LOGISTIC_SPEC], setup))
    assert "\x1b" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_step_with_small_minority_class_fits_each_model_once(monkeypatch):
    fitted_row_counts = []
    monkeypatch.setattr(OracleModel, "fit", lambda self, rows, labels: fitted_row_counts.append(len(rows)))
    dataset = make_dataset(make_labeled_rows(400)[0], np.arange(400) % 50 == 0)
    result = execute_plan(
        plan_last_six_months(dataset), dataset, [ModelSpec("synthetic_data:OracleModel")], SETUP
    )
    assert (fitted_row_counts, result.tested) == ([217], 183)
