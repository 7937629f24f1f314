"""Builds the result of `status`: the store's content and the reliability of predictions."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from foreshock.fix_detection.fix_rate import get_fix_rate_warning
from foreshock.fix_detection.issue_tracker import find_tracker_keys
from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH
from foreshock.git.object_database import ObjectDatabase
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.replication.terraform_study.criteria import check_activity, evaluate_criteria
from foreshock.reporting.accuracy import compute_recent_accuracy
from foreshock.reporting.report import get_latest_model
from foreshock.reporting.status_records import FixCounts, ModelAge, Status, StoreSummary, assess_reliability
from foreshock.session.snapshot import HistorySnapshot
from foreshock.store.records import CommitRow

MAX_SCANNED_MESSAGES = 500
MIN_TRACKER_KEY_FRACTION = 0.2
MIN_DISTINCT_TRACKER_KEYS = 5


def build_status(snapshot: HistorySnapshot, now: float | None = None) -> Status:
    """Build the status of `snapshot`. The timestamp `now` affects only the criterion of recent activity."""
    now, history = time.time() if now is None else now, snapshot.history
    status = snapshot.get_or_compute(Status, None, lambda: _compute_status(snapshot, now))
    activity = check_activity(history.get_node(history.commit_count - 1).landed_at, now)
    return replace(
        status,
        stored=_summarize_store(snapshot, status.stored.blocks),
        criteria=tuple(activity if item.id == activity.id else item for item in status.criteria),
    )


def _compute_status(snapshot: HistorySnapshot, now: float) -> Status:
    context, history, blocks = snapshot.context, snapshot.history, snapshot.datasets.get_dataset("block")
    non_bot_rows = [row for _, row in history.iterate_commit_rows() if not row.fix_status.is_bot]
    fixes = _count_fixes(snapshot, non_bot_rows)
    accuracies = [compute_recent_accuracy(snapshot, "commit")]
    if len(blocks.rows):
        accuracies.append(compute_recent_accuracy(snapshot, "block"))
    return Status(
        ref=context.ref,
        tip=context.tip,
        profile=context.profile.name,
        trust=assess_reliability(fixes, accuracies[-1 if context.profile.default_level == "block" else 0]),
        model=_get_model_age(snapshot),
        stored=_summarize_store(snapshot, len(blocks.rows)),
        fixes=fixes,
        accuracy=tuple(accuracies),
        criteria=evaluate_criteria(
            np.array(
                [history.get_node(index).landed_at for index in range(history.commit_count)], np.float64
            ),
            [row.node.author for row in non_bot_rows],
            list(snapshot.repository.objects.list_files(context.tip)),
            blocks,
            now,
        ),
    )


def _summarize_store(snapshot: HistorySnapshot, block_change_count: int) -> StoreSummary:
    history, directory = snapshot.history, snapshot.context.store_directory
    return StoreSummary(
        folder=str(directory),
        bytes=_get_directory_size(directory),
        commits=history.commit_count,
        blocks=block_change_count,
        commits_with_missing_files=len(history.list_missing_blobs()),
        named_models=tuple(snapshot.saved_models.list_names()),
    )


def _get_directory_size(directory: Path) -> int:
    byte_count = 0
    for path in directory.rglob("*"):
        # Another process may be replacing the file.
        with suppress(FileNotFoundError):
            byte_count += path.stat().st_size if path.is_file() else 0
    return byte_count


def _count_fixes(snapshot: HistorySnapshot, rows: list[CommitRow]) -> FixCounts:
    context, fixes = snapshot.context, [row.fix_status for row in rows if row.fix_status.is_fix]
    return FixCounts(
        commits=len(rows),
        fixes=len(fixes),
        product_fixes=sum(fix.fixes_production_code for fix in fixes),
        defective_commits=int(snapshot.datasets.get_dataset("commit").defective.sum()),
        doubt=get_fix_rate_warning(len(fixes), len(rows)) if context.profile.checks_fix_rate else None,
        suggestion=None
        if context.settings.fixes.tracker
        else _suggest_tracker_export(snapshot.repository.objects, rows[:MAX_SCANNED_MESSAGES]),
    )


def _suggest_tracker_export(objects: ObjectDatabase, rows: list[CommitRow]) -> str | None:
    commits = objects.read_commits([row.node.id for row in rows]) if rows else []
    keys = [
        matches[0]
        for commit in commits
        if (matches := find_tracker_keys(commit.message[:MAX_MESSAGE_LENGTH]))
    ]
    if len(set(keys)) < MIN_DISTINCT_TRACKER_KEYS or len(keys) < MIN_TRACKER_KEY_FRACTION * len(commits):
        return None
    [(project, _)] = Counter(key.partition("-")[0] for key in keys).most_common(1)
    return (
        f"{len(keys) / len(commits):.0%} of recent messages carry a tracker key ({project}-…), and wording "
        "alone misses many such fixes. Export the tracker's issues as CSV (key, type, created), and name "
        "the file as `tracker` under [fixes] in foreshock.toml."
    )


def _get_model_age(snapshot: HistorySnapshot) -> ModelAge:
    trained, end = get_latest_model(snapshot, "commit"), snapshot.datasets.get_dataset("commit").end
    checkpoint = trained.checkpoint
    return ModelAge(
        name=trained.name,
        trained_on=trained.training_row_count,
        defective=trained.defective_row_count,
        trained_through=checkpoint.commit,
        age_days=int((end.landed_at - checkpoint.landed_at) // SECONDS_PER_DAY),
        commits_since=end.commit_count - checkpoint.commit_count,
    )
