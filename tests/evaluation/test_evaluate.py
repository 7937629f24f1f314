"""`evaluate`, on two real repositories with labels in a file."""

import json
import random
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import foreshock
from foreshock.api.evaluate import evaluate
from foreshock.cli.main import main
from foreshock.datasets.label_files import read_labels
from foreshock.errors import ForeshockError
from repo_builder import GitRepoBuilder

MANUAL = Path(__file__).parents[2] / "docs" / "guides/evaluate.md"
HEADER = "commit,buggy,split,period"
COMMIT_COUNT = 60


@pytest.fixture(scope="module")
def labeled_repos(tmp_path_factory):
    """Buggy commits call `eval`, and are fixed later. Commits alternate between the two repositories."""
    directory = tmp_path_factory.mktemp("labeled")
    builders, rng, rows = [GitRepoBuilder(directory / name) for name in ("one", "two")], random.Random(0), []
    for index in range(COMMIT_COUNT):
        repo_builder, buggy = builders[index % 2], index % 3 == 0
        repo_builder.timestamp = max(other.timestamp for other in builders)
        filler = "".join(f"v{index}_{line} = {line}\n" for line in range(rng.randint(1, 9)))
        call = "eval" if buggy else "read"
        commit = repo_builder.commit(
            f"Add part {index}", {f"p{index}.py": f"{filler}x{index} = {call}(y)\n"}, days=9
        )
        rows.append([commit, str(int(buggy)), "train" if index < 40 else "test", str(index // 20)])
        if buggy:
            repo_builder.commit("Fix a crash", {f"p{index}.py": f"{filler}x{index} = parse(y)\n"})
    first_builder = builders[0]
    extra_commits = {}
    for name in ("branch", "tag", "merged"):
        first_builder.create_branch(name, "main~3")
        extra_commits[name] = first_builder.commit(f"Work on {name}", {f"{name}.py": "a = 1\nb = 2\n"})
    first_builder.run_git("tag", "v1", "tag")
    first_builder.switch_branch("main")
    first_builder.run_git("branch", "-D", "tag")
    extra_commits["merge"] = first_builder.merge("merged")
    return SimpleNamespace(
        directories=[repo_builder.path for repo_builder in builders], rows=rows, extra_commits=extra_commits
    )


@pytest.fixture
def run_evaluate(labeled_repos, tmp_path):
    def run_evaluate(
        rows=labeled_repos.rows,
        header=HEADER,
        directories=labeled_repos.directories,
        models="size",
        **options,
    ):
        path = tmp_path / "labels.csv"
        path.write_text(rows if isinstance(rows, str) else "\n".join([header, *map(",".join, rows)]))
        projects = {directory.name: foreshock.open(directory, jobs=1) for directory in directories}
        return evaluate(projects, path, models=models, **options)

    return run_evaluate


@pytest.fixture
def recorded_fits(monkeypatch):
    """The model `spy:SpyModel` records the arguments of each `fit` call."""
    fits = []

    class SpyModel(foreshock.Model):
        def fit(self, rows, labels):
            texts = list(rows.texts())
            fits.append(SimpleNamespace(rows=rows, labels=labels, texts=texts, ids=list(rows.commits)))
            return self

        def predict(self, rows):
            fits[-1].tested = list(rows.commits)
            return np.zeros(len(rows))

    monkeypatch.setitem(sys.modules, "spy", SimpleNamespace(SpyModel=SpyModel))
    return fits


def run_command(capsys, *arguments):
    with pytest.raises(SystemExit) as exit_info:
        main([*map(str, arguments), "--jobs", "1"])
    output = capsys.readouterr()
    assert not exit_info.value.code, output.err
    return output.out


@pytest.mark.parametrize(("setting", "first_index"), [("given", 0), ("long", 0), ("short", 20), (None, 0)])
def test_model_receives_training_rows_of_both_repositories_in_order(
    run_evaluate, labeled_repos, recorded_fits, setting, first_index
):
    result = run_evaluate(models="spy:SpyModel", setting=setting)
    (fit,) = recorded_fits
    assert fit.ids == [row[0] for row in labeled_repos.rows[first_index:40]]
    assert fit.tested == [row[0] for row in labeled_repos.rows[40:]] == result.predictions["commit"].to_list()
    assert fit.labels.defective.tolist() == [row[1] == "1" for row in labeled_repos.rows[first_index:40]]
    assert [text.files[0].path for text in fit.texts] == [f"p{index}.py" for index in range(first_index, 40)]
    assert (len(fit.rows.root_commit_ids), len(fit.rows.tokens)) == (2, 40 - first_index)


def test_cross_validation_tests_each_commit_once_in_stratified_folds(
    run_evaluate, labeled_repos, recorded_fits
):
    result = run_evaluate(models="spy:SpyModel", setting="cv")
    assert [(fold.tested, fold.defective) for fold in result.folds] == [(12, 4)] * 5
    assert sorted(commit for fit in recorded_fits for commit in fit.tested) == sorted(
        row[0] for row in labeled_repos.rows
    )
    assert all(
        len({*fit.ids, *fit.tested}) == len(fit.ids) + len(fit.tested) == COMMIT_COUNT
        for fit in recorded_fits
    )
    assert any("later than those it tests" in note for note in result.notes)


def test_test_labels_do_not_affect_predictions_and_empty_labels_are_excluded(run_evaluate, labeled_repos):
    models = ["default", "jit", "dbnjit"]
    unlabeled_rows = [
        [commit, "" if split == "test" else buggy, split, period]
        for commit, buggy, split, period in labeled_repos.rows
    ]
    labeled_result, unlabeled_result = (
        run_evaluate(models=models),
        run_evaluate(unlabeled_rows, models=models),
    )
    assert labeled_result.predictions["risk"].to_list() == unlabeled_result.predictions["risk"].to_list()
    assert (
        labeled_result.tested,
        unlabeled_result.tested,
        unlabeled_result.predictions["defective"].null_count(),
    ) == (20, 0, 60)
    assert "Commits without a label, predicted but not measured: 20." in unlabeled_result.notes


def test_unlabeled_training_row_is_excluded(run_evaluate, labeled_repos, recorded_fits):
    result = run_evaluate(
        [[labeled_repos.rows[0][0], "", "train", "0"], *labeled_repos.rows[1:]], models="spy:SpyModel"
    )
    assert len(recorded_fits[0].ids) == 39
    assert "Commits without a label, not used: 1." in result.notes


def test_branch_tag_and_merge_commits_are_predicted_and_missing_ids_are_counted(run_evaluate, labeled_repos):
    extra = [[commit, "0", "test", "2"] for commit in (*labeled_repos.extra_commits.values(), "f" * 40)]
    result = run_evaluate(labeled_repos.rows + extra)
    added = dict(result.predictions.select("commit", "lines_added").iter_rows())
    assert [added[commit] for commit in labeled_repos.extra_commits.values()] == [2, 2, 2, 0]
    assert re.match(r"Left out 1 of the 65 rows .*: f{40}$", result.notes[0])
    assert result.notes[1].endswith("nothing themselves: 1.")


@pytest.mark.parametrize("setting", ["given", "cv"])
def test_spreadsheet_export_and_row_order_do_not_change_result(run_evaluate, labeled_repos, setting):
    lines = [
        f"{commit[:12].upper()};{('no', 'TRUE')[int(buggy)]};{split.title()};{period}.0;x"
        for commit, buggy, split, period in [*reversed(labeled_repos.rows), labeled_repos.rows[0]]
    ]
    spreadsheet_text = "\ufeffOur labels\r\n\r\nCommit;Buggy;Split;Period;Remark\r\n" + "\r\n;;;;\r\n".join(
        lines
    )
    result = run_evaluate(
        spreadsheet_text, directories=labeled_repos.directories[::-1], models="jit", setting=setting
    )
    assert result.predictions.equals(run_evaluate(models="jit", setting=setting).predictions)
    assert any("counted once: 1" in note for note in result.notes)


def test_duplicate_clone_adds_no_rows(run_evaluate, labeled_repos, tmp_path):
    GitRepoBuilder(tmp_path / "scratch").run_git(
        "clone", "-q", labeled_repos.directories[0], tmp_path / "copy"
    )
    assert run_evaluate(directories=[*labeled_repos.directories, tmp_path / "copy"]).predictions.equals(
        run_evaluate().predictions
    )


@pytest.mark.parametrize(
    ("column", "value", "expected_message"),
    [
        (0, "main", "line 2: commit 'main' is not a commit id"),
        (1, "maybe", "line 2: buggy 'maybe' is neither"),
        (2, "holdout", "line 2: split 'holdout' is neither train nor test"),
        (1, "0", "line 3: commit .* is also on line 2, which differs"),
        (2, "test", "line 3: commit .* is also on line 2, which differs"),
    ],
)
def test_invalid_row_error_includes_line_number(run_evaluate, labeled_repos, column, value, expected_message):
    invalid_row = [value if index == column else cell for index, cell in enumerate(labeled_repos.rows[0])]
    with pytest.raises(ForeshockError, match=expected_message):
        run_evaluate([invalid_row, *labeled_repos.rows])


def test_label_file_incompatible_with_setting_raises_error(run_evaluate, labeled_repos):
    for rows, options, expected_message in [
        ([], {}, "no rows"),
        (labeled_repos.rows[:40], {}, "no test rows"),
        (labeled_repos.rows[40:], {"setting": "short"}, "no training rows"),
        ([["f" * 40, "1", "test", "0"]], {}, "none of the commits"),
        (labeled_repos.rows, {"setting": "lomg"}, "did you mean 'long'"),
        (labeled_repos.rows, {"setting": "long", "header": "commit,buggy,split,era"}, "no column 'period'"),
    ]:
        with pytest.raises(ForeshockError, match=expected_message):
            run_evaluate(rows, **options)


def test_non_chronological_split_adds_note(run_evaluate, labeled_repos):
    mixed = [
        [commit, buggy, ("train", "test")[index % 2]]
        for index, (commit, buggy, *_) in enumerate(labeled_repos.rows)
    ]
    assert any("not chronological" in note for note in run_evaluate(mixed).notes)
    assert not any("not chronological" in note for note in run_evaluate().notes)


def test_extra_features_exclude_label_columns(run_evaluate, labeled_repos, recorded_fits, tmp_path):
    lines = [
        f"{commit[:10]},{int(buggy) * 5 + index % 2},{buggy},ann"
        for index, (commit, buggy, *_) in enumerate(labeled_repos.rows)
    ]
    extra = tmp_path / "extra.csv"
    extra.write_text("\n".join(["commit,Review Rounds,buggy,owner", *lines[1:]]))
    result = run_evaluate(models=["spy:SpyModel", "jit", "default"], features=extra)
    rows = recorded_fits[0].rows
    assert [name for name in rows.columns if name.startswith("given_")] == ["given_review_rounds"]
    assert np.array_equal(rows.column("given_review_rounds")[:4], [np.nan, 1, 0, 6], equal_nan=True)
    assert result.models[1].measures.auc > 0.9
    assert result.predictions["risk"][-20:].equals(run_evaluate(models="default").predictions["risk"])
    assert "lacks 1 of" in result.notes[0]
    assert result.notes[1].endswith("buggy, owner.")

    for invalid_value, expected_message in [("many", "'many' is not a number"), ("77", "which differs")]:
        extra.write_text(
            "\n".join(["commit,rounds,buggy,owner", *lines, f"{labeled_repos.rows[1][0]},{invalid_value}"])
        )
        with pytest.raises(ForeshockError, match=f"line 62: .*{expected_message}"):
            run_evaluate(features=extra)


def test_cli_uses_one_store_per_repository_and_rebuilds_corrupt_store(
    run_evaluate, labeled_repos, tmp_path, capsys
):
    expected = run_evaluate(models="jit", setting="cv")
    stores, output_path = tmp_path / "stores", tmp_path / "risks.csv"
    arguments = ["evaluate", "--labels", tmp_path / "labels.csv", "--setting", "cv", "--store", stores]
    arguments += [
        "-C",
        labeled_repos.directories[0],
        "-C",
        labeled_repos.directories[1],
        "--model",
        "jit",
        "--model",
        "random",
    ]
    assert re.search(r"\njit +[\d.]+ s +[\d.]+ s\n", run_command(capsys, *arguments))
    assert sorted(path.name for path in stores.iterdir()) == ["one", "two"]

    (stores / "two" / "history.sqlite").write_bytes(b"not a database" * 1000)
    result = json.loads(run_command(capsys, *arguments, "--format", "json", "--predictions", output_path))
    assert result["models"][0]["measures"]["auc"] == expected.models[0].measures.auc
    assert all("auc" in model["ranks"] for model in result["models"])
    assert len(result["setup"]["refs"]) == 2
    assert pl.read_csv(output_path).height == 2 * COMMIT_COUNT


def test_documented_custom_model_runs_in_evaluate_and_backtest(labeled_repos, tmp_path, monkeypatch, capsys):
    manual = MANUAL.read_text()
    (tmp_path / "alarms.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    (tmp_path / "labels.csv").write_text("\n".join([HEADER, *map(",".join, labeled_repos.rows[::2])]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    lines = re.findall(r"^PYTHONPATH=\. foreshock (.*)", manual, re.M)
    assert [line.split()[0] for line in lines] == ["evaluate", "backtest"]
    for line in lines:
        result = json.loads(
            run_command(capsys, *line.split(), "-C", labeled_repos.directories[0], "--format", "json")
        )
        model_auc, size_auc = (model["measures"]["auc"] for model in result["models"])
        assert model_auc > max(size_auc, 0.8)


def test_deepjit_trains_on_commit_diffs(run_evaluate):
    pytest.importorskip("torch")
    settings = {"learning_rate": "0.003", "batch": "8", "epochs": "25", "filters": "16", "hidden": "32"}
    assert run_evaluate(models="deepjit", settings=settings).models[0].measures.auc > 0.9


def test_validation_rows_are_training_rows(tmp_path):
    splits = ("train", "valid", "validation", "test")
    lines = [f"{index:040x},{index % 2},{split}" for index, split in enumerate(splits)]
    (path := tmp_path / "labels.csv").write_text("\n".join(["commit,buggy,split", *lines]))
    assert [label.partition for label in read_labels(path, "given").labels] == [0, 0, 0, 1]
