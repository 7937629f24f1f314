import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import foreshock
from defect_repos import build_defect_repo, make_resource
from foreshock.evaluation import rolling
from foreshock.evaluation.runner import FoldPrediction
from foreshock.formatters.report.repository import render_report
from foreshock.reporting import report as report_module
from foreshock.reporting.report import build_report
from foreshock.reporting.status import build_status
from foreshock.store import result_cache
from foreshock.store.result_cache import ResultCache
from foreshock.training.checkpoint_cache import CheckpointCache


def collect_outputs(project):
    """Return the backtest, status and report of `project`, without durations or the store's size."""
    result = project.backtest()
    models = [replace(model, train_seconds=0, predict_seconds=0) for model in result.models]
    status = project.run(lambda snapshot: build_status(snapshot, 2e9))
    return (
        msgspec.json.encode(replace(result, models=models, predictions=None), enc_hook=float),
        result.predictions.to_dicts(),
        replace(status, stored=replace(status.stored, folder="", bytes=0)),
        render_report(project.run(build_report)),
    )


@pytest.fixture
def fitted_checkpoints(monkeypatch):
    """The commit count of each checkpoint at which a backtest has fitted a model."""
    commit_counts, predict_rows = [], CheckpointCache.predict_rows

    def record_fit(self, dataset, spec, checkpoint, row_indices):
        commit_counts.append(checkpoint.commit_count)
        return predict_rows(self, dataset, spec, checkpoint, row_indices)

    monkeypatch.setattr(CheckpointCache, "predict_rows", record_fit)
    return commit_counts


@pytest.fixture(scope="module")
def warm_template(tmp_path_factory):
    builder = build_defect_repo(tmp_path_factory.mktemp("template") / "project", resource_count=24)
    return builder, collect_outputs(foreshock.open(builder.path, jobs=1))


@pytest.fixture
def warm_builder(warm_template, repo_builder):
    shutil.rmtree(repo_builder.path)
    shutil.copytree(warm_template[0].path, repo_builder.path)
    repo_builder.timestamp = warm_template[0].timestamp
    return repo_builder


def test_repeated_commands_compute_nothing(warm_template, warm_builder, fitted_checkpoints, monkeypatch):
    monkeypatch.setattr(report_module, "assess_change", None)
    monkeypatch.setattr("foreshock.datasets.loader.DatasetLoader.load_dataset", None)
    assert collect_outputs(foreshock.open(warm_builder.path)) == warm_template[1]
    assert not fitted_checkpoints


def add_commits(builder):
    builder.commit("Add a queue", {"queue.tf": make_resource("queue", 9, 1)}, days=40)
    builder.commit("Fix the queue's wrong limit", {"queue.tf": make_resource("queue", 9, 2)}, days=40)


def change_settings(builder):
    builder.write_files({"foreshock.toml": f'exclude = ["{min(builder.path.glob("**/*.tf")).name}"]\n'})


def rewrite_history(builder):
    builder.run_git("reset", "--hard", "HEAD~12")
    add_commits(builder)


@pytest.mark.parametrize("edit", [add_commits, change_settings, rewrite_history])
def test_warm_results_equal_cold_results_with_any_jobs(edit, warm_template, warm_builder, tmp_path):
    edit(warm_builder)
    outputs = collect_outputs(foreshock.open(warm_builder.path, jobs=3))
    assert outputs != warm_template[1]
    assert outputs == collect_outputs(foreshock.open(warm_builder.path, store=tmp_path / "cold", jobs=1))


def test_new_commits_refit_only_late_checkpoints(warm_builder, fitted_checkpoints):
    add_commits(warm_builder)
    fold_count = len(foreshock.open(warm_builder.path).backtest().folds)
    assert 0 < len(set(fitted_checkpoints)) < fold_count


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"settings": {"word_weight": 0}}, {"szz": "ma"}, {"importance": True}]
)
def test_backtest_options_are_part_of_the_key(options, warm_builder, fitted_checkpoints):
    result = foreshock.open(warm_builder.path).backtest(**options)
    assert len(set(fitted_checkpoints)) == len(result.folds)


def test_cached_results_hold_no_subjects(warm_template):
    builder, (*_, page) = warm_template
    subjects = set(builder.run_git("log", "--format=%s").splitlines())
    content = b"".join(path.read_bytes() for path in (builder.path / ".git/foreshock/results").iterdir())
    assert any(subject in page for subject in subjects)
    assert not [subject for subject in subjects if subject.encode() in content]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:50] + b"\xff" + data[51:]]
)
def test_damaged_entry_is_rebuilt(damage, tmp_path):
    cache, expected = ResultCache(tmp_path), FoldPrediction(np.arange(9.0), np.ones(9, bool))
    cache.get_or_compute(FoldPrediction, "key", lambda: expected)
    [path] = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.get_or_compute(FoldPrediction, "key", lambda: expected) is expected
    assert cache.get_or_compute(FoldPrediction, "key", None).risk.tolist() == expected.risk.tolist()


def test_other_code_misses_the_cache(tmp_path, monkeypatch):
    ResultCache(tmp_path).get_or_compute(int, "key", lambda: 1)
    monkeypatch.setattr(result_cache, "compute_code_fingerprint", lambda: "another release")
    assert ResultCache(tmp_path).get_or_compute(int, "key", lambda: 2) == 2


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRY_COUNT", 3), ("MAX_TOTAL_BYTES", 450)])
def test_cache_is_bounded(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(result_cache, limit, value)
    for index in range(8):
        ResultCache(tmp_path).get_or_compute(bytes, index, lambda: bytes(100))
    assert len(list(tmp_path.iterdir())) == 3


def test_values_that_cannot_be_written_are_returned(tmp_path):
    (tmp_path / "file").touch()
    assert ResultCache(tmp_path / "file" / "results").get_or_compute(int, "key", lambda: 1) == 1
    assert ResultCache(tmp_path).get_or_compute(str, "key", lambda: "\udcff") == "\udcff"


def test_report_of_a_long_history_samples_the_backtest(warm_builder, monkeypatch):
    project = foreshock.open(warm_builder.path)
    full = project.backtest()
    shutil.rmtree(warm_builder.path / ".git/foreshock/results")
    monkeypatch.setattr(rolling, "MAX_SAMPLED_TRAINING_ROWS", 1)
    monkeypatch.setattr(rolling, "MIN_SAMPLED_DEFECTS", 1)
    monkeypatch.setattr(rolling, "MIN_SAMPLED_CHECKPOINTS", len(full.folds) // 2)
    report = project.run(build_report)
    sampled = report.levels[0].result
    assert sampled.folds == full.folds[::2]
    assert set(sampled.predictions.select("commit", "risk").rows()) < set(
        full.predictions.select("commit", "risk").rows()
    )
    assert f"{len(sampled.folds)} of {len(full.folds)} checkpoints" in render_report(report)
