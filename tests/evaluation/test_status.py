import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from foreshock.api import project as projects
from foreshock.fix_detection.fix_rate import get_fix_rate_warning
from foreshock.replication.terraform_study.criteria import evaluate_criteria
from foreshock.reporting.accuracy import Accuracy, AccuracyTrend, compute_trend
from foreshock.reporting.status import build_status
from foreshock.reporting.status_records import FixCounts, assess_reliability
from synthetic_data import SECONDS_PER_DAY, make_dataset, make_labeled_rows


def get_status(repo_builder, **options):
    return projects.open(repo_builder.path, jobs=1, **options).run(
        lambda snapshot: build_status(snapshot, repo_builder.timestamp)
    )


def test_status_counts_match_history(long_history_repo):
    status = get_status(long_history_repo)
    commits = int(long_history_repo.run_git("rev-list", "--count", "HEAD"))
    assert (status.stored.commits, status.stored.blocks) == (commits, commits)
    assert status.fixes.fixes == status.fixes.defective_commits == commits - 60
    assert status.fixes.doubt is None
    assert status.model.commits_since == int(
        long_history_repo.run_git("rev-list", "--count", f"{status.model.trained_through}..")
    )
    assert [entry.level for entry in status.accuracy if entry.auc] == ["commit", "block"]
    assert [entry.id for entry in status.criteria if not entry.met] == ["C1", "C5"]


def test_tracker_export_is_suggested_unless_configured(long_history_repo, tmp_path):
    assert "OPS-" in get_status(long_history_repo).fixes.suggestion
    (tmp_path / "issues.csv").write_text("key,type\nOPS-1,Bug\n")
    (tmp_path / "foreshock.toml").write_text('[fixes]\ntracker = "issues.csv"\n')
    assert (
        get_status(
            long_history_repo, config=tmp_path / "foreshock.toml", store=tmp_path / "s"
        ).fixes.suggestion
        is None
    )


def test_text_output_contains_no_author(long_history_repo, run_command):
    exit_code, output = run_command(long_history_repo, "status")
    assert exit_code == 0
    assert output.startswith("Trust: ")
    assert not any(word in output for word in ("Ada", "example.com"))


@pytest.mark.parametrize("files", [{}, {"a.py": "x = 1\n"}, {"main.tf": "locals {\n  a = 1\n}\n"}])
def test_single_commit_status_has_no_metrics(repo_builder, run_command, files):
    repo_builder.commit("Start", files)
    status = json.loads(run_command(repo_builder, "status", "--format", "json")[1])
    assert status["trust"]["level"] == "unknown"
    assert status["accuracy"][0]["auc"] is None
    assert "Too few defects" in run_command(repo_builder, "status")[1]


@pytest.mark.parametrize(
    ("fixes", "commits", "word"),
    [(1, 100, "few"), (70, 100, "many"), (20, 100, None), (0, 20, None), (0, 0, None)],
)
def test_implausible_fix_rate_returns_warning(fixes, commits, word):
    warning = get_fix_rate_warning(fixes, commits)
    assert f"implausibly {word}" in warning if word else warning is None


@pytest.mark.parametrize(("recent_weight", "fallen"), [(1, False), (0, True)])
def test_trend_detects_only_significant_auc_decrease(recent_weight, fallen):
    rows, labels = make_labeled_rows(900)
    risk = (
        np.where(np.arange(900) < 600, 1, recent_weight) * rows.column("prior_changes")
        + rows.column("entropy") / 9
    )
    table = pl.DataFrame(
        {"commit": list(rows.commits), "defective": labels.defective.astype(int), "risk": risk}
    )
    assert compute_trend(table).fallen is fallen
    assert compute_trend(table.head(12)).fallen is None


PLAUSIBLE_FIXES = FixCounts(100, 20, 20, 20, None, None)
HIGH_ACCURACY = Accuracy(
    level="commit", since="", until="", tested=100, defective=20, auc=0.8, size_auc=0.7, size_feature="churn",
    lead_interval=None, verdict="beats-size", trend=AccuracyTrend(0.8, 0.8, False),
)  # fmt: skip


@pytest.mark.parametrize(
    ("fixes", "accuracy", "level"),
    [
        (PLAUSIBLE_FIXES, HIGH_ACCURACY, "good"),
        (PLAUSIBLE_FIXES, replace(HIGH_ACCURACY, verdict="level-with-size"), "fair"),
        (PLAUSIBLE_FIXES, replace(HIGH_ACCURACY, auc=0.65), "low"),
        (PLAUSIBLE_FIXES, replace(HIGH_ACCURACY, trend=AccuracyTrend(0.9, 0.6, True)), "low"),
        (PLAUSIBLE_FIXES, replace(HIGH_ACCURACY, verdict="too-few-defects"), "unknown"),
        (replace(PLAUSIBLE_FIXES, doubt="Too few."), HIGH_ACCURACY, "low"),
    ],
)
def test_reliability_level_depends_on_fix_rate_and_accuracy(fixes, accuracy, level):
    assert assess_reliability(fixes, accuracy).level == level


@pytest.mark.parametrize(
    ("change", "unmet"),
    [
        ({}, []),
        ({"landed_at": np.linspace(0, 400 * SECONDS_PER_DAY, 91)}, ["C1"]),
        ({"authors": [1] * 80 + [2] * 20}, ["C2"]),
        ({"now": 584 * SECONDS_PER_DAY}, ["C3"]),
        ({"paths": ["a.tf"] * 10 + ["a.py"] * 90}, ["C4"]),
        ({"rows": 299}, ["C5"]),
        ({"defective": [*range(11), -3, -2, -1]}, ["C6"]),
        ({"defective": [*range(13), -2, -1]}, ["C7"]),
    ],
)
def test_each_criterion_fails_at_its_boundary(change, unmet):
    inputs = {
        "landed_at": np.linspace(0, 400 * SECONDS_PER_DAY, 92),
        "authors": [1] * 79 + [2] * 21,
        "paths": ["a.tf"] * 11 + ["a.py"] * 89,
        "now": 583 * SECONDS_PER_DAY,
        "rows": 300,
        "defective": [*range(12), -3, -2, -1],
    } | change
    defective = np.zeros(inputs["rows"], bool)
    defective[inputs.pop("defective")] = True
    blocks = make_dataset(make_labeled_rows(inputs.pop("rows"))[0], defective)
    assert [entry.id for entry in evaluate_criteria(blocks=blocks, **inputs) if not entry.met] == unmet


def test_text_shows_study_criteria_only_with_terraform(repo_builder, run_command):
    repo_builder.commit("Start", {"a.py": "x = 1\n"})
    assert "Terraform" not in run_command(repo_builder, "status")[1]
    repo_builder.commit("Add a variable", {"a.tf": 'variable "a" {}\n'})
    assert "C7" in run_command(repo_builder, "status")[1]
