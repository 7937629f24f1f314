"""Feature ids in model and pool files."""

import numpy as np
import pytest

from foreshock.models.base import State
from foreshock.models.pretrained import BUNDLED_POOL_PATH, load_submodel
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.models.serialization import InvalidModelError, load_model_file, serialize_state
from synthetic_data import make_labeled_rows


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("default", "columns"),
        ("size", "feature"),
        ("nb", "features"),
        ("jit", "columns"),
        ("dbnjit", "columns"),
    ],
)
def test_unknown_feature_id_in_model_file_raises_error(tmp_path, name, key):
    arrays, metadata = (
        ModelSpec(name, {"features": "all"} if name == "nb" else {})
        .build_model("commit")
        .fit(*make_labeled_rows(100))
        .state()
    )
    feature_ids = "no_such_feature" if key == "feature" else ["no_such_feature", *metadata[key][1:]]
    path = tmp_path / "model"
    path.write_bytes(serialize_state(State(arrays, {**metadata, key: feature_ids})))
    with pytest.raises(InvalidModelError, match="unknown feature id 'no_such_feature'"):
        load_model_file(path, get_model_class(name).restore, "")


@pytest.mark.parametrize("feature_id", ["no_such_feature", "line_length", "given_size"])
def test_pool_file_with_feature_id_outside_submodel_level_raises_error(tmp_path, feature_id):
    state = load_model_file(BUNDLED_POOL_PATH, lambda state: state, "", prefix="commit/")
    state.facts["columns"]["commit"][0] = feature_id
    path = tmp_path / "pool"
    path.write_bytes(serialize_state(state))
    with pytest.raises(InvalidModelError, match=f"unknown feature id '{feature_id}'"):
        load_submodel("commit", frozenset(), path)


def test_registered_feature_absent_from_rows_is_treated_as_missing():
    rows, _ = make_labeled_rows(20)
    submodel = load_submodel("commit", frozenset())
    absent_ids = tuple(feature_id for feature_id in submodel.columns if feature_id not in rows.columns)
    assert absent_ids
    values = np.hstack([rows.values, np.full((len(rows), len(absent_ids)), np.nan, np.float32)])
    expected = submodel.predict_log_odds(rows.columns + absent_ids, values)
    assert np.isfinite(expected).all()
    assert np.array_equal(submodel.predict_log_odds(rows.columns, rows.values), expected)
