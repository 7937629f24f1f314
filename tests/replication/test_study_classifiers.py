import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save
from scipy.stats import spearmanr

from foreshock.errors import ForeshockError
from foreshock.evaluation.metrics import compute_auc
from foreshock.models.base import State
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.models.rows import Labels
from foreshock.replication.feature_selection import select_features
from foreshock.replication.terraform_study.preprocessing import prepare_training_set
from synthetic_data import make_labeled_rows

CLASSIFIERS = ["nb", "lr", "dt", "rf", "et", "lightgbm"]
BASELINES = ["size", "churn", "random"]


def build_model(name, **settings):
    return ModelSpec(name, {"features": "all", **settings} if name in CLASSIFIERS else {}).build_model(
        "commit"
    )


@pytest.fixture(scope="module", params=CLASSIFIERS + BASELINES)
def fitted_model(request):
    return request.param, build_model(request.param).fit(*make_labeled_rows(400))


def test_serialization_round_trip_preserves_predictions(fitted_model):
    name, model = fitted_model
    arrays, facts = model.state()
    restored = get_model_class(name).restore(State(load(save(dict(arrays))), json.loads(json.dumps(facts))))
    rows, _ = make_labeled_rows(50, seed=1)
    assert restored.predict(rows).tolist() == model.predict(rows).tolist()
    assert restored.threshold == model.threshold


def test_restore_rejects_corrupt_arrays(fitted_model):
    name, model = fitted_model
    arrays, facts = model.state()
    for key, array in arrays.items():
        with pytest.raises((KeyError, ValueError, TypeError)):
            get_model_class(name).restore(State({**arrays, key: np.stack([array] * 5)}, facts))


def test_risk_is_independent_of_other_rows(fitted_model):
    rows, _ = make_labeled_rows(50, seed=1)
    rows.values[7, [0, 4]] = np.nan
    batch_risks = fitted_model[1].predict(rows)
    assert np.all((batch_risks >= 0) & (batch_risks <= 1))
    assert fitted_model[1].predict(rows.take(np.array([7])))[0] == batch_risks[7]
    assert len(fitted_model[1].predict(rows.take(np.arange(0)))) == 0


def test_auc_is_in_expected_range_and_causal_feature_ranks_first(fitted_model):
    name, model = fitted_model
    rows, labels = make_labeled_rows(600, seed=1)
    score = compute_auc(labels.defective, model.predict(rows))
    low, high = (0.4, 0.6) if name == "random" else (0.55, 0.75) if name in BASELINES else (0.78, 1)
    assert low < score < high
    if name in CLASSIFIERS:
        weights = model.explain(rows)[rows.column("prior_changes").argmax()].features
        assert max(weights, key=weights.get) == "prior_changes"


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_exported_arrays_match_library_predictions(name):
    rows, labels = make_labeled_rows(300)
    model = build_model(name)
    training_set = prepare_training_set(rows, labels.defective, rows.columns, 0.7, 5.0)
    estimator = model.create_estimator(0).fit(training_set.values, training_set.defective)
    model.load_arrays(
        model.export_arrays(estimator, training_set.values), len(training_set.scaler.feature_ids)
    )
    test_values = training_set.scaler.transform(
        make_labeled_rows(200, seed=1)[0].select_columns(training_set.scaler.feature_ids)
    )
    assert model.compute_risks(test_values) == pytest.approx(
        estimator.predict_proba(test_values)[:, 1], abs=1e-4
    )


@pytest.mark.parametrize("name", ["nb", "lr", "dt", "lightgbm"])
def test_fit_accepts_three_rows_with_one_defect(name):
    rows, _ = make_labeled_rows(3)
    assert np.isfinite(
        build_model(name).fit(rows, Labels(np.array([False, False, True]))).predict(rows)
    ).all()


@pytest.mark.parametrize("row_count", [0, 20])
def test_single_class_labels_fail_classifiers_but_not_baselines(row_count):
    rows, labels = make_labeled_rows(row_count)[0], Labels(np.zeros(row_count, bool))
    with pytest.raises(ForeshockError, match=f"0 of the {row_count} commits"):
        build_model("lr").fit(rows, labels)
    test_rows, _ = make_labeled_rows(30, seed=1)
    for name in BASELINES:
        assert len(set(build_model(name).fit(rows, labels).predict(test_rows))) > 5


@pytest.mark.parametrize(
    "setting", [{"features": "al"}, {"correlation": 0}, {"inflation": "nan"}, {"splits": 1}, {"threshold": 2}]
)
def test_out_of_range_setting_error_names_the_setting(setting):
    with pytest.raises(ForeshockError, match=next(iter(setting))):
        build_model("lr", **setting)


def test_churn_model_flags_rows_above_training_median():
    rows, labels = make_labeled_rows(101)
    model = build_model("churn").fit(rows, labels)
    churn = rows.column("churn")
    assert np.array_equal(model.predict(rows) > model.threshold, churn > np.median(churn))


def test_size_model_selects_best_feature_and_calibrates_on_uncensored_rows():
    rows, labels = make_labeled_rows(2000)
    observation_days = np.arange(2000.0)[::-1]
    censored_labels = Labels(
        labels.defective & (observation_days >= 500), observation_days, np.full(2000, 500.0)
    )
    model = build_model("size").fit(rows, censored_labels)
    assert model.feature == "lines_added"
    assert model.predict(rows).mean() == pytest.approx(labels.defective.mean(), abs=0.02)


def test_scaler_extrapolates_outside_training_range():
    rows, labels = make_labeled_rows(100)
    training_set = prepare_training_set(rows, labels.defective, rows.columns, 0.7, 5.0)
    assert (training_set.values.min(axis=0) == 0).all()
    assert (training_set.values.max(axis=0) == 1).all()
    assert (
        training_set.scaler.transform(
            replace(rows, values=rows.values * 9).select_columns(training_set.scaler.feature_ids)
        ).max()
        > 1
    )


def test_auto_spearman_selects_less_correlated_feature_of_a_pair():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 500))
    assert select_features(
        np.column_stack([np.exp(first + 0.5 * second), first, second, np.ones(500), noise])
    ) == [1, 2, 4]


def test_auto_spearman_bounds_correlation_and_variance_inflation():
    rng = np.random.default_rng(0)
    independent = rng.normal(size=(400, 8))
    values = np.column_stack(
        [independent, independent.sum(axis=1), independent @ rng.normal(size=(8, 6)), independent[:, 0] ** 3]
    )
    selected = values[:, select_features(values)]
    assert 5 <= selected.shape[1] <= 8
    assert np.abs(np.triu(spearmanr(selected).statistic, 1)).max() < 0.7
    for index, column in enumerate(selected.T):
        others = np.column_stack([np.delete(selected, index, axis=1), np.ones(400)])
        assert column.var() * 400 / np.linalg.lstsq(others, column)[1][0] < 5
