import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from foreshock.errors import ForeshockError
from foreshock.evaluation.comparison import compare_models
from foreshock.evaluation.metrics import Metrics
from foreshock.evaluation.runner import EvaluationData, make_holdout_fold, run_models
from foreshock.models.registry import ModelSpec
from synthetic_data import SETUP, make_labeled_rows

ORACLE_SPEC = ModelSpec("synthetic_data:OracleModel")


def run_comparison(specs, data=None, runs=1, pooled=False, keep_models=False):
    rows, labels = make_labeled_rows(900)
    folds = [
        make_holdout_fold(str(index), rows, labels, np.arange(index), np.arange(index, index + 300))
        for index in (300, 600)
    ]
    model_runs = run_models(specs, folds, runs, keep_models=keep_models)
    return compare_models(
        data or EvaluationData(rows, labels.defective), folds, model_runs, SETUP, pooled=pooled
    )


def test_models_are_compared_with_best_size_baseline():
    result = run_comparison([ORACLE_SPEC, ModelSpec("size"), ModelSpec("random")], runs=3)
    assert result.size.feature == "lines_added"
    assert result.size.measures.auc == max(result.size.candidates.values())
    assert [model.verdict for model in result.models] == ["beats-size", "level-with-size", "behind-size"]
    assert [model.ranks["auc"] for model in result.models] == [1, 2, 3]
    best = result.models[0]
    assert best.lead_interval.low < best.lead < best.lead_interval.high
    assert best.measures.brier < result.size.measures.brier < 0.25
    assert best.settings == {"sign": 1.0}


@pytest.mark.parametrize("pooled", [True, False])
def test_prediction_table_reproduces_reported_auc(pooled):
    result = run_comparison([ORACLE_SPEC], pooled=pooled)
    partitions = [result.predictions] if pooled else result.predictions.partition_by("fold")
    for column, reported in (("risk", result.models[0]), ("size", result.size)):
        aucs = [roc_auc_score(partition["defective"], partition[column]) for partition in partitions]
        assert reported.measures.auc == pytest.approx(np.mean(aucs))


def test_unlabeled_rows_are_predicted_but_excluded_from_metrics():
    rows, labels = make_labeled_rows(900)
    result = run_comparison(
        [ORACLE_SPEC], EvaluationData(rows, labels.defective, np.arange(900) < 600), runs=2
    )
    assert (result.tested, len(result.predictions)) == (300, 600)
    assert result.predictions["defective"].null_count() == 300
    assert result.models[0].by_fold == {"300": pytest.approx(result.models[0].measures.auc), "600": None}


def test_too_few_defects_returns_counts_without_metrics():
    result = run_comparison(
        [ORACLE_SPEC], EvaluationData(make_labeled_rows(900)[0], np.arange(900) > 897), keep_models=True
    )
    model = result.models[0]
    assert (result.defective, model.verdict) == (2, "too-few-defects")
    assert model.measures == result.size.measures == Metrics()
    assert model.lead is model.interval is None


def test_empty_fold_list_returns_empty_result():
    rows, labels = make_labeled_rows(10)
    result = compare_models(
        EvaluationData(rows, labels.defective), [], run_models([ORACLE_SPEC], []), SETUP, pooled=True
    )
    assert (result.tested, result.models[0].verdict) == (0, "too-few-defects")
    assert {"model", "fold", "commit", "defective", "risk", "flagged", "size"} <= set(
        result.predictions.columns
    )


def test_importance_lists_only_features_used_by_model():
    importances = run_comparison([ORACLE_SPEC], keep_models=True).models[0].importance
    assert [(entry.feature, entry.rank) for entry in importances] == [
        ("prior_changes", 1),
        ("lines_added", 2),
    ]
    assert run_comparison([ORACLE_SPEC]).models[0].importance == ()


def test_non_utf8_path_is_written_to_prediction_table():
    rows, labels = make_labeled_rows(900)
    data = EvaluationData(
        rows, labels.defective, location_columns={"file": np.full(900, "caf\udce9.tf", object)}
    )
    assert (
        run_comparison([ORACLE_SPEC], data)
        .predictions.select(pl.col("file").str.starts_with("caf").all())
        .item()
    )


@pytest.mark.parametrize(
    ("spec", "runs", "expected_message"),
    [
        (ModelSpec("synthetic_data:OutOfRangeModel"), 1, "from 0 to 1"),
        (ModelSpec("synthetic_data:FailingModel"), 1, r"ValueError.*synthetic_data\.py:\d+"),
        (ORACLE_SPEC, 0, "--runs"),
        (ORACLE_SPEC, 10**9, "--runs"),
        (ModelSpec("size", seed=-1), 1, "--seed"),
    ],
)
def test_invalid_model_output_or_option_raises_error(spec, runs, expected_message):
    with pytest.raises(ForeshockError, match=expected_message):
        run_comparison([spec], runs=runs)
