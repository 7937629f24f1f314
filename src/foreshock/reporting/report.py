"""Builds the data of the HTML report on a repository."""

import re
from dataclasses import replace

import numpy as np

from foreshock.datasets.dataset import Dataset
from foreshock.datasets.loader import DatasetLoader
from foreshock.evaluation.backtest_runner import run_backtest
from foreshock.evaluation.predictions import select_reviewable_rows
from foreshock.evaluation.rolling import group_by_checkpoint
from foreshock.findings.citations import restore_citations, strip_citations
from foreshock.fix_detection.fix_rate import get_fix_rate_warning
from foreshock.git.remotes import Remote
from foreshock.git.repository import Repository, get_branch_name
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.models.registry import DEFAULT_MODEL
from foreshock.models.rows import IndexArray, Level
from foreshock.reporting.curves import compute_curves
from foreshock.reporting.feature_importance import compute_group_importances
from foreshock.reporting.hotspots import find_hotspots
from foreshock.reporting.report_records import LevelEvaluation, RepositoryReport, RiskyCommit
from foreshock.scoring.assessment import assess_change
from foreshock.scoring.target import TargetOptions
from foreshock.session.snapshot import HistorySnapshot
from foreshock.training.trainer import TrainedModel

RECENT_DAYS = 180
MIN_RECENT_COMMITS, MAX_RECENT_COMMITS = 40, 200
MAX_RISKY_COMMITS = 20
MAX_EXPLAINED_ROWS = 400
LEVELS: tuple[Level, ...] = ("commit", "block")


def build_report(snapshot: HistorySnapshot, title: str | None = None) -> RepositoryReport:
    """Build the report on `snapshot`. `title` defaults to the name of the repository."""
    report = snapshot.get_or_compute(RepositoryReport, None, lambda: _compute_report(snapshot))
    objects = snapshot.repository.objects
    commits = objects.read_commits([entry.assessment.commits[0].commit for entry in report.risky_commits])
    risky_commits = tuple(
        _set_subject(entry, commit.subject)
        for entry, commit in zip(report.risky_commits, commits, strict=True)
    )
    return replace(
        report,
        name=title or _get_repository_name(snapshot.repository),
        risky_commits=restore_citations(risky_commits, objects),
    )


def _compute_report(snapshot: HistorySnapshot) -> RepositoryReport:
    """Return the report on `snapshot` as the store may hold it: without a name or any commit's subject."""
    context, history, commits = snapshot.context, snapshot.history, snapshot.datasets.get_dataset("commit")
    recent_indices = select_recent_commits(commits)
    risky_commits = _assess_riskiest_commits(snapshot, commits, recent_indices)
    return RepositoryReport(
        name="",
        branch=get_branch_name(context.ref),
        tip=context.tip,
        until=commits.end.landed_at,
        commits=history.commit_count,
        fixes=history.count_fixes(),
        warnings=tuple(list_warnings(snapshot)),
        levels=tuple(_evaluate_level(snapshot, level) for level in list_levels(snapshot.datasets)),
        hotspots=find_hotspots(history, snapshot.repository.objects, context.tip),
        recent_commit_count=len(recent_indices),
        risky_commits=strip_citations(
            tuple(_set_subject(entry, "") for entry in risky_commits), history, snapshot.repository.objects
        ),
    )


def _set_subject(entry: RiskyCommit, subject: str) -> RiskyCommit:
    commit = replace(entry.assessment.commits[0], subject=subject)
    return replace(entry, assessment=replace(entry.assessment, commits=(commit,)))


def list_levels(datasets: DatasetLoader) -> list[Level]:
    """List the levels, of commit and block, for which `datasets` has rows."""
    return [level for level in LEVELS if len(datasets.get_dataset(level).rows)]


def list_warnings(snapshot: HistorySnapshot) -> list[str]:
    """List warnings about an implausible fix rate or missing blobs in `snapshot`."""
    history, warnings = snapshot.history, []
    if snapshot.context.profile.checks_fix_rate and (
        warning := get_fix_rate_warning(*history.count_recent_fixes(history.commit_count))
    ):
        warnings.append(warning)
    if incomplete_count := len(history.list_missing_blobs()):
        noun = "commit" if incomplete_count == 1 else "commits"
        warnings.append(
            f"The clone lacks some files of {incomplete_count:,} {noun}. Those files were skipped."
        )
    return warnings


def get_latest_model(snapshot: HistorySnapshot, level: Level) -> TrainedModel:
    """Return the default model of `level` at the last checkpoint of `snapshot`."""
    checkpoint = snapshot.datasets.find_checkpoint(snapshot.history.commit_count)
    return snapshot.models.get_model(DEFAULT_MODEL, level, checkpoint)


def select_recent_commits(dataset: Dataset) -> IndexArray:
    """Return the indices of the non-bot rows of `dataset` from the last `RECENT_DAYS` days.

    Their number is clamped to the range from `MIN_RECENT_COMMITS` to `MAX_RECENT_COMMITS`.
    """
    indices = np.flatnonzero(~dataset.is_bot)
    is_recent = dataset.rows.landed_at[indices] >= dataset.end.landed_at - RECENT_DAYS * SECONDS_PER_DAY
    return indices[-int(np.clip(is_recent.sum(), MIN_RECENT_COMMITS, MAX_RECENT_COMMITS)) :]


def _evaluate_level(snapshot: HistorySnapshot, level: Level) -> LevelEvaluation:
    result = run_backtest(snapshot, level=level, sample_checkpoints=True)
    dataset = snapshot.datasets.get_dataset(level)
    recent_rows = dataset.rows.take(np.flatnonzero(~dataset.is_bot)[-MAX_EXPLAINED_ROWS:])
    return LevelEvaluation(
        result,
        None if result.models[0].lead is None else compute_curves(select_reviewable_rows(result.predictions)),
        compute_group_importances(get_latest_model(snapshot, level), recent_rows),
    )


def _get_repository_name(repository: Repository) -> str:
    """Derive a name from the remote URL of `repository`, or else from its path, which is generic in CI."""
    url = repository.get_remote_url()
    location = Remote(url).display_url if url else repository.common_dir.as_posix()
    return re.split("[/:]", location.removesuffix(".git").rstrip("/"))[-1].removesuffix(".git")


def _assess_riskiest_commits(
    snapshot: HistorySnapshot, dataset: Dataset, row_indices: IndexArray
) -> list[RiskyCommit]:
    """Rank `row_indices` of `dataset` by their stored features, and read only the riskiest from git."""
    risks = np.zeros(len(dataset.rows))
    for checkpoint, indices in group_by_checkpoint(snapshot.datasets, dataset, row_indices).items():
        model = snapshot.models.get_model(DEFAULT_MODEL, "commit", checkpoint).model
        risks[indices] = model.predict(dataset.rows.take(indices))
    limit = min(MAX_RISKY_COMMITS, len(row_indices) // 4 + 1)
    selected = row_indices[np.argsort(-risks[row_indices], kind="stable")[:limit]]
    rows, risky_commits = dataset.rows.take(selected), []
    entries = zip(
        rows.commits, rows.landed_at, rows.column("churn"), dataset.defective[selected], strict=True
    )
    with snapshot.reporter.track("Explaining recent commits", len(selected)) as advance:
        for commit_id, landed_at, churn, defective in entries:
            # The report shows neither. The gate depends on the CI job, and lines would dominate the cache.
            assessment = replace(assess_change(snapshot, TargetOptions(commit_id)), gate=None, lines=())
            risky_commits.append(RiskyCommit(assessment, float(landed_at), int(churn), bool(defective)))
            advance(1)
    return [commit for commit in risky_commits if commit.assessment.change.risk is not None]
