import pytest

from classified_commits import classify_test_commit, make_commit, make_file
from foreshock.config.settings import FixSettings
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.fix_detection.diff_shape import extract_shape_features
from foreshock.fix_detection.fix_model import LEARNED_FIX_RULE, load_fix_model

NEW_MODULE = [make_file("export.py", added_count=150, deleted_count=0, is_new=True), make_file()]
SYMPTOM = "Upload does not work when the name is empty"


def test_symptom_without_fix_keyword_is_learned_fix():
    classification = classify_test_commit(SYMPTOM)
    assert (classification.fixes_production_code, classification.rule) == (True, LEARNED_FIX_RULE)
    assert "not" in load_fix_model().list_evidence_words(SYMPTOM)


@pytest.mark.parametrize("message", ["fix: add CSV export", "fix(cart): add coupons to the cart"])
def test_fix_prefix_on_new_module_is_not_fix(message):
    assert not classify_test_commit(message, NEW_MODULE).is_fix


@pytest.mark.parametrize("message", ["fix: keep the cache", "Fix the timeout", 'Revert "Remove the export"'])
def test_explicit_marker_decides_for_any_diff(message):
    classification = classify_test_commit(message, NEW_MODULE)
    assert classification.is_fix
    assert classification.probability >= load_fix_model().threshold


def test_probability_falls_with_new_code():
    assert (
        0
        < classify_test_commit(SYMPTOM, NEW_MODULE).probability
        < classify_test_commit(SYMPTOM).probability
        < 1
    )


def test_settings_decide_before_model():
    assert classify_test_commit(SYMPTOM, ignore_pattern="^upload").probability == 0
    assert classify_test_commit("Add a view", NEW_MODULE, extra_pattern="view").probability == 1


def test_model_does_not_read_bot_messages():
    commit = make_commit(SYMPTOM, "dependabot[bot]")
    assert not FixClassifier(FixSettings()).classify_commit(commit, [make_file()]).is_fix


def test_every_shape_feature_has_weight_and_is_zero_for_one_line_edit():
    features = extract_shape_features([make_file()])
    assert features.keys() <= load_fix_model().weights.keys()
    assert not any(features.values())
