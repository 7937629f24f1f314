"""The DeepJIT paper's two baselines."""

import json
from dataclasses import replace

import numpy as np
import pytest

from foreshock.errors import ForeshockError
from foreshock.evaluation.metrics import compute_auc
from foreshock.models.base import State
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.models.rows import Labels
from foreshock.replication.deepjit.spline_regression import compute_spline_basis
from synthetic_data import make_labeled_rows

pytestmark = pytest.mark.filterwarnings("error")
parametrize_models = pytest.mark.parametrize("name", ["jit", "dbnjit"])


def fit_model(name, rows, labels):
    return ModelSpec(name).build_model("commit").fit(rows, labels)


def append_columns(rows, **columns):
    values = np.column_stack([rows.values, *columns.values()]).astype(np.float32)
    return replace(rows, columns=(*rows.columns, *columns), values=values)


@parametrize_models
def test_model_is_calibrated_and_attributes_risk_to_causal_feature(name):
    model, (rows, labels) = fit_model(name, *make_labeled_rows(1500)), make_labeled_rows(1500, seed=1)
    risk = model.predict(rows)
    assert compute_auc(labels.defective, risk) > 0.85
    assert risk.mean() == pytest.approx(labels.defective.mean(), abs=0.04)
    weights = model.explain(rows.take(np.array([rows.column("prior_changes").argmax()])))[0].features
    assert max(weights, key=weights.get) == "prior_changes"


@parametrize_models
def test_model_selects_study_and_external_columns_and_imputes_nan(name):
    rows, labels = make_labeled_rows()
    noise = np.random.default_rng(5).random((2, len(rows)))
    partly_missing = np.where(noise[0] < 0.3, np.nan, noise[0])
    rows = append_columns(
        rows, given_a=noise[1], review_b=partly_missing, given_same=noise[0] * 0, given_none=noise[0] * np.nan
    )
    model = fit_model(name, rows, labels)
    assert set(model.metrics.columns) == {
        "lines_added",
        "lines_deleted",
        "prior_changes",
        "entropy",
        "given_a",
        "review_b",
    }
    assert np.isfinite(model.predict(rows)).all()


def test_jit_drops_correlated_and_redundant_features():
    rows, labels = make_labeled_rows()
    components = np.random.default_rng(5).random((4, len(rows))) / 100
    external_columns = {
        f"given_{index}": component for index, component in enumerate([*components, components.sum(axis=0)])
    }
    selected = fit_model(
        "jit", append_columns(rows, given_copy=rows.column("lines_added") * 3, **external_columns), labels
    ).metrics.columns
    assert ("lines_added" in selected) != ("given_copy" in selected)
    assert len(external_columns.keys() & selected) == 4


def test_jit_adds_knots_only_with_enough_defective_rows():
    rows, _ = make_labeled_rows(2000)
    extreme = Labels(np.abs(rows.column("entropy")) > 1.2)
    assert compute_auc(extreme.defective, fit_model("jit", rows, extreme).predict(rows)) > 0.99
    subset = np.arange(100)
    assert all(len(knots) == 2 for knots in fit_model("jit", rows.take(subset), extreme.take(subset)).knots)


def test_spline_is_linear_beyond_outer_knots():
    knots = np.array([0.0, 1, 3, 4, 7])
    curvatures = [
        np.abs(np.diff(compute_spline_basis(np.linspace(*span), knots), 2, axis=0)).max()
        for span in ((-9, 0), (7, 20), (0, 7))
    ]
    assert max(curvatures[:2]) < 1e-9 < 1e-3 < curvatures[2]


@parametrize_models
def test_restore_preserves_predictions_and_rejects_corrupt_arrays(name):
    rows, labels = make_labeled_rows()
    model = fit_model(name, rows, labels)
    arrays, facts = model.state().arrays, json.loads(json.dumps(model.state().facts))
    restored = get_model_class(name).restore(State(arrays, facts))
    assert np.array_equal(restored.predict(rows), fit_model(name, rows, labels).predict(rows))
    assert (restored.threshold, restored.explain(rows)) == (model.threshold, model.explain(rows))
    for key, array in arrays.items():
        for corrupt in (array[:-1], array * np.nan):
            with pytest.raises(ValueError, match="finite"):
                get_model_class(name).restore(State({**arrays, key: corrupt}, facts))


@parametrize_models
def test_fit_requires_two_rows_per_class(name):
    rows, _ = make_labeled_rows(4)
    assert np.isfinite(fit_model(name, rows, Labels(np.arange(4) < 2)).predict(rows)).all()
    with pytest.raises(ForeshockError, match="has 1 and 3"):
        fit_model(name, rows, Labels(np.arange(4) < 1))
