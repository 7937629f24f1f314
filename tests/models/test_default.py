from dataclasses import replace

import numpy as np
import pytest

from foreshock.evaluation.metrics import compute_auc, compute_calibration_error
from foreshock.features.registry import COLUMNS
from foreshock.models.boosting import BoostingParameters, fit_boosted_trees
from foreshock.models.default import DefaultModel
from foreshock.models.logistic import sigmoid
from foreshock.models.pretrained import BUNDLED_POOL_PATH, load_submodel
from foreshock.models.pretraining import (
    FOLD_COUNT,
    SUBMODEL_NAMES,
    RepositorySample,
    SubmodelTrainingSet,
    build_pool,
)
from foreshock.models.rows import Labels
from foreshock.models.serialization import load_model_file, serialize_state
from synthetic_data import make_labeled_rows


def attach_tokens(rows, tokens):
    """Return `rows` with one token each, taken from `tokens`."""
    column = np.empty(len(rows), object)
    for index, token in enumerate(tokens):
        column[index] = np.array([token], np.uint32)
    return replace(rows, tokens=column)


def test_risk_increases_with_size_without_training_rows():
    rows, labels = make_labeled_rows()
    model = DefaultModel().fit(rows.take(np.arange(0)), labels.take(np.arange(0)))
    assert np.corrcoef(model.predict(rows), np.log1p(rows.column("fresh_characters")))[0, 1] > 0.5


def test_adaptation_improves_auc_and_calibration():
    (rows, labels), (test_rows, test_labels) = make_labeled_rows(3000), make_labeled_rows(3000, seed=1)
    pretrained_risks = (
        DefaultModel().fit(rows.take(np.arange(0)), labels.take(np.arange(0))).predict(test_rows)
    )
    adapted_risks = DefaultModel().fit(rows, labels).predict(test_rows)
    assert compute_auc(test_labels.defective, adapted_risks) > max(
        0.8, compute_auc(test_labels.defective, pretrained_risks) + 0.1
    )
    assert compute_calibration_error(test_labels.defective, adapted_risks) < compute_calibration_error(
        test_labels.defective, pretrained_risks
    )


def test_tokens_of_defective_rows_increase_risk():
    rows, labels = make_labeled_rows()
    model = DefaultModel().fit(attach_tokens(rows, labels.defective), labels)
    assert (
        model.predict(attach_tokens(rows, [1] * len(rows)))
        > model.predict(attach_tokens(rows, [0] * len(rows)))
    ).all()


def test_contributions_sum_to_log_odds():
    rows, labels = make_labeled_rows()
    rows = attach_tokens(rows, labels.defective)
    model = DefaultModel().fit(rows, labels)
    risk = model.predict(rows)
    intercepts = np.log(risk / (1 - risk)) - [
        sum(explanation.features.values()) for explanation in model.explain(rows)
    ]
    assert np.ptp(intercepts) < 1e-4 < np.ptp(risk)


def test_censored_rows_are_downweighted():
    rows, labels = make_labeled_rows(1000)
    is_recent = np.arange(len(rows)) >= 500
    observed_defective = labels.defective & ~is_recent
    censored_labels = Labels(
        observed_defective, np.where(is_recent, 1.0, 2000.0), np.where(observed_defective, 100.0, np.nan)
    )
    risks = [
        DefaultModel(level_shrinkage=1).fit(rows, variant).predict(rows).mean()
        for variant in (Labels(observed_defective), censored_labels)
    ]
    assert risks[0] * 1.3 < risks[1] < labels.defective.mean() * 1.2


def test_serialization_round_trip_preserves_predictions(tmp_path):
    rows, labels = make_labeled_rows()
    model = DefaultModel().fit(attach_tokens(rows, labels.defective), labels)
    (tmp_path / "model").write_bytes(serialize_state(model.state()))
    restored = load_model_file(tmp_path / "model", DefaultModel.restore, "")
    assert np.array_equal(
        restored.predict(attach_tokens(rows, [1] * 600)), model.predict(attach_tokens(rows, [1] * 600))
    )
    assert restored.threshold == model.threshold


def test_tree_ensemble_matches_lightgbm_predictions(monkeypatch):
    import lightgbm

    boosters, train = [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda *arguments: boosters.append(train(*arguments)) or boosters[0]
    )
    rows, labels = make_labeled_rows()
    values = rows.values.copy()
    values[::5, 4] = np.nan
    trees = fit_boosted_trees(
        values, labels.defective, np.ones(600), np.zeros(600), BoostingParameters(30, 8, 0.1, 10, 1), seed=0
    )
    values[::7, 0] = np.nan
    assert trees.predict(values) == pytest.approx(boosters[0].predict(values, raw_score=True), abs=1e-5)


def test_pretraining_repository_is_scored_out_of_fold(tmp_path):
    def predict_risks(flipped, root):
        samples = []
        for seed in range(FOLD_COUNT):
            rows, labels = make_labeled_rows(300, seed)
            defective = labels.defective ^ (flipped and seed == 0)
            training_set = SubmodelTrainingSet(
                rows.columns, rows.values + (flipped and seed == 0), defective, defective, np.arange(300)
            )
            samples.append(RepositorySample(f"root{seed}", {"commit": training_set}))
        (path := tmp_path / f"{flipped}").write_bytes(build_pool(samples, ["commit"]))
        submodel = load_submodel("commit", frozenset([root]), path)
        risks = sigmoid(submodel.predict_log_odds(rows.columns, rows.values))
        return np.concatenate([risks, submodel.prior_risks, np.nan_to_num(submodel.deciles).ravel()])

    assert np.array_equal(predict_risks(False, "root0"), predict_risks(True, "root0"))
    assert not np.allclose(predict_risks(False, "unseen"), predict_risks(True, "unseen"))


def test_bundled_pool_is_small_and_uses_registered_features():
    assert BUNDLED_POOL_PATH.stat().st_size < 2_000_000
    folds_by_root = load_model_file(BUNDLED_POOL_PATH, lambda state: state.facts["members"], "")
    roots = {fold: root for root, fold in folds_by_root.items()}
    for name in SUBMODEL_NAMES:
        for root in (*roots.values(), "unseen"):
            assert set(load_submodel(name, frozenset([root])).columns) <= set(COLUMNS[name.partition("-")[0]])
    assert load_submodel("commit", frozenset(roots.values())) is None


def make_mined_labels(defective, soft_labels=None):
    return Labels(
        defective, np.full(len(defective), 2000.0), np.where(defective, 10.0, np.nan), False, soft_labels
    )


def test_size_weight_interpolates_between_model_and_size():
    rows, labels = make_labeled_rows(1000)
    rows = replace(rows, columns=tuple(name.replace("lines_added", "fresh_lines") for name in rows.columns))
    rows = rows.take(has_code := rows.column("fresh_code_lines") > 0)
    labels = make_mined_labels(labels.defective[has_code])
    risks = [
        DefaultModel(size_weight=weight, level_shrinkage=0.1).fit(rows, labels).predict(rows)
        for weight in (0, 0.3, 1)
    ]
    model_log_odds, blended_log_odds, size_log_odds = (np.log(risk / (1 - risk)) for risk in risks)
    assert np.corrcoef(size_log_odds, np.log1p(rows.column("fresh_lines")))[0, 1] == pytest.approx(1)
    assert np.ptp(blended_log_odds - 0.7 * model_log_odds - 0.3 * size_log_odds) < 1e-4
    assert risks[1].mean() == pytest.approx(labels.defective.mean(), abs=0.03)


def test_soft_labels_train_ranking_where_hard_labels_are_uninformative():
    rows, labels = make_labeled_rows(2000)
    hard_labels = np.random.default_rng(1).random(len(rows)) < 0.04
    hard_auc, soft_auc = (
        compute_auc(
            labels.defective, DefaultModel().fit(rows, make_mined_labels(hard_labels, soft)).predict(rows)
        )
        for soft in (None, 0.4 * labels.defective)
    )
    assert soft_auc > hard_auc + 0.05
