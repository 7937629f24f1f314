import json

import polars as pl
import pytest

from defect_repos import make_resource
from foreshock.api import project as projects
from foreshock.evaluation.backtest_runner import run_backtest
from foreshock.evaluation.metrics import compute_auc

COLUMNS = {"model", "fold", "commit", "defective", "risk", "flagged", "lines_added", "size"}


def backtest_repo(repo_builder, ref=None, store=None, **options):
    project = projects.open(repo_builder.path, ref=ref, store=store, jobs=1)
    return project.run(lambda snapshot: run_backtest(snapshot, **options))


@pytest.mark.parametrize(
    ("level", "location_columns"), [("commit", []), ("block", ["file", "block"]), ("line", ["file", "line"])]
)
def test_each_level_returns_one_prediction_per_model_and_row(
    long_history_repo, run_command, tmp_path, level, location_columns
):
    file = tmp_path / "predictions.csv"
    models = ("--model", "default", "--model", "random")
    exit_code, output = run_command(
        long_history_repo, "backtest", "--level", level, *models, "--format", "json", "--predictions", file
    )
    assert exit_code == 0, output
    result, table = json.loads(output), pl.read_csv(file)
    assert COLUMNS | set(location_columns) <= set(table.columns)
    assert len(table.unique(["model", "commit", *location_columns])) == len(table) == 2 * result["tested"]
    assert table["defective"].sum() == 2 * result["defective"] > 20
    assert result["setup"]["refs"] == {"refs/heads/main": long_history_repo.get_head()}
    assert result["models"][0]["lead_interval"] is not None
    assert ("longest line first" if level == "line" else "best size") in run_command(
        long_history_repo, "backtest", "--level", level
    )[1]


def test_predictions_match_score_command(long_history_repo, run_command):
    for row in backtest_repo(long_history_repo).predictions.gather_every(25).iter_rows(named=True):
        change = json.loads(run_command(long_history_repo, "score", row["commit"], "--format", "json")[1])[
            "change"
        ]
        assert change["risk"] == pytest.approx(row["risk"], abs=1e-3)
        assert change["percentile"] == row["percentile"]


@pytest.mark.parametrize("level", ["commit", "block"])
def test_later_commits_do_not_change_earlier_predictions(long_history_repo, tmp_path, level):
    options = {"level": level, "models": ["default", "size", "lr"]}
    full_result, truncated_result = (
        backtest_repo(long_history_repo, **options),
        backtest_repo(long_history_repo, "main~25", tmp_path, **options),
    )
    keys = ["model", "commit", "risk", "flagged", "percentile"]
    assert len(truncated_result.predictions) > 60
    assert truncated_result.predictions.join(full_result.predictions, keys, "anti").is_empty()


def test_changes_within_verification_latency_are_excluded(long_history_repo):
    result = backtest_repo(long_history_repo, models="size")
    assert "the last 12 days" in result.notes[0]
    assert long_history_repo.get_head() not in result.predictions["commit"]
    assert long_history_repo.run_git("rev-parse", "HEAD~2") in result.predictions["commit"]


def test_steps_rejected_by_one_model_are_omitted_for_all_models(long_history_repo):
    single_result, joint_result = (
        backtest_repo(long_history_repo, models="size"),
        backtest_repo(long_history_repo, models=["size", "lr"]),
    )
    assert 0 < joint_result.tested < single_result.tested
    assert f"{single_result.tested - joint_result.tested} commits" in joint_result.notes[-1]


def test_gate_outcomes_count_rows_above_percentile(long_history_repo):
    result = backtest_repo(long_history_repo, models="size")
    for gate in result.models[0].thresholds:
        flagged_rows = result.predictions.filter(pl.col("percentile") > gate.percentile)
        assert (gate.stopped, gate.caught) == (len(flagged_rows), flagged_rows["defective"].sum())
    assert result.models[0].thresholds[0].caught > 0


@pytest.mark.parametrize("level", ["commit", "block"])
def test_default_population_excludes_bots_and_changes_without_production_code(repo_builder, level):
    expected_ids = set()
    for index in range(8):
        repo_builder.commit("Add a part", {f"p{index}.tf": make_resource(f"p{index}", 9 + index, 0)}, days=20)
        expected_ids.add(repo_builder.get_head())
        repo_builder.commit("Describe it", {f"docs/p{index}.md": f"Part {index}\n"})
        repo_builder.commit("Test it", {f"tests/t{index}.tf": make_resource(f"t{index}", 3, index)})
        bot_files = {f"b{index}.tf": make_resource(f"b{index}", 2, index)}
        repo_builder.commit("Update", bot_files, author="renovate[bot] <bot@example.com>")
        if index % 2:
            repo_builder.commit("Fix crash", {f"p{index}.tf": make_resource(f"p{index}", 9 + index, 9)})
            expected_ids.add(repo_builder.get_head())
    reviewable, everything = (
        backtest_repo(repo_builder, level=level, models="size", **options)
        for options in ({}, {"population": "all"})
    )
    table = reviewable.predictions
    assert table.drop("size").equals(everything.predictions.drop("size"))
    measured = table.filter(reviewable=1)
    assert set(measured["commit"]) == expected_ids & set(table["commit"])
    assert (reviewable.tested, everything.tested) == (len(measured), len(table))
    assert 0 < len(measured) < len(table) / 2
    assert reviewable.models[0].measures.auc == compute_auc(
        measured["defective"].to_numpy() == 1, measured["risk"].to_numpy()
    )
    assert reviewable.models[0].thresholds[0].stopped == (measured["percentile"] > 50).sum()
    assert f"{len(table) - len(measured)} {level}s" in reviewable.notes[-1]


@pytest.mark.parametrize(("model", "is_probability"), [("size", True), ("lr", False), ("churn", False)])
def test_only_calibrated_risks_are_called_a_chance(
    long_history_repo, run_command, tmp_path, model, is_probability
):
    options = ("--model", model, "--store", tmp_path)
    assert run_command(long_history_repo, "train", *options)[0] == 0
    output = " ".join(run_command(long_history_repo, "score", "HEAD", *options)[1].split())
    assert ("The chance" in output, "not a probability" in output) == (is_probability, not is_probability)


def test_study_protocol_runs_blocks_repeatedly_and_ranks_models_and_features(long_history_repo, run_command):
    arguments = ("--protocol", "last-6-months", "--model", "lr", "--model", "random", "--importance")
    exit_code, output = run_command(
        long_history_repo,
        "backtest",
        "--profile",
        "paper",
        *arguments,
        "--set",
        "splits=2",
        "--format",
        "json",
    )
    assert exit_code == 0, output
    result = json.loads(output)
    assert (result["setup"]["level"], result["setup"]["runs"], result["setup"]["labels"]) == (
        "block",
        11,
        "ma",
    )
    model = result["models"][0]
    assert model["settings"]["splits"] == 2
    assert set(model["ranks"]) == {"auc", "mcc", "g_mean"}
    assert model["importance"][0]["rank"] == 1


def test_predictions_are_deterministic_per_seed(long_history_repo):
    first, repeated, other = (
        backtest_repo(long_history_repo, models="random", seed=seed).predictions for seed in (1, 1, 2)
    )
    assert first.equals(repeated)
    assert not first.equals(other)


@pytest.mark.parametrize("protocol", ["rolling", "last-6-months", "drift"])
def test_single_commit_reports_too_few_defects(repo_builder, run_command, protocol):
    repo_builder.commit("Start", {"a.py": "x = 1\n"})
    exit_code, output = run_command(repo_builder, "backtest", "--protocol", protocol)
    assert exit_code == 0
    assert output.startswith("Too few defects to measure: 0 of")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--protocol roling", "did you mean 'rolling'"),
        ("--population reviewed", "did you mean 'reviewable'"),
        ("--level blocks", "did you mean 'block'"),
        ("--model lightgmb", "did you mean 'lightgbm'"),
        ("--model lr --set split=2", "did you mean 'splits'"),
        ("--model lr --set splits", "KEY=VALUE"),
        ("--model lr --level line", "does not score lines"),
        ("--level block", "use --level commit"),
        ("--level line", "no fix"),
        ("--level line --importance", "omit --importance"),
        ("--runs 0", "--runs"),
        ("--szz x", "--szz"),
        ("--predictions out.txt", ".csv or .parquet"),
    ],
)
def test_invalid_option_error_names_cause(repo_builder, run_command, arguments, expected_message):
    repo_builder.commit("Start", {"a.py": "x = 1\n"})
    exit_code, output = run_command(repo_builder, "backtest", *arguments.split())
    assert exit_code == 2
    assert expected_message in output
