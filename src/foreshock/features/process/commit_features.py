"""Process features of a commit: the history of its files, its author and the repository."""

from math import log1p, sqrt

from foreshock.features.declaration import MISSING_VALUE, Feature
from foreshock.features.history_state import compute_decay
from foreshock.features.process.contexts import CommitProcessContext
from foreshock.history.commit_order import get_days_between


def _compute_mean_idle_days(context: CommitProcessContext) -> float:
    idle_days = [
        get_days_between(statistics.last_changed_at, context.landed_at)
        for statistics in context.file_statistics
        if statistics.change_count
    ]
    return sum(idle_days) / len(idle_days) if idle_days else 0


def _count_author_subsystem_commits(context: CommitProcessContext) -> int:
    return sum([context.author.subsystem_counts.get(key, 0) for key in context.content.subsystem_keys])


def _compute_awareness(context: CommitProcessContext) -> float:
    commit_count = sum([context.state.subsystems[key].count for key in context.content.subsystem_keys])
    return _count_author_subsystem_commits(context) / max(commit_count, 1)


def _compute_fix_exposure(context: CommitProcessContext) -> float:
    return sum(
        [
            log1p(file.summary.character_count) * log1p(file.statistics.recent_fix_count * file.decay)
            for file in context.edited_files
            if file.summary.is_code
        ]
    )


def _compute_change_exposure(context: CommitProcessContext) -> float:
    return sum(
        [
            log1p(file.summary.character_count) * log1p(file.statistics.recent_change_count * file.decay)
            for file in context.edited_files
            if file.summary.is_code
        ]
    )


COMMIT_PROCESS_FEATURES: tuple[Feature[CommitProcessContext], ...] = (
    Feature(
        "prior_changes",
        "history",
        "Earlier changes to its files",
        lambda context: sum([statistics.change_count for statistics in context.file_statistics]),
        study_column="nuc",
        deviation="Summed over files, so that its cost does not grow with history",
    ),
    Feature(
        "prior_developers",
        "history",
        "Distinct authors who changed its files",
        lambda context: len(
            set().union(*[statistics.author_counts for statistics in context.file_statistics])
        ),
        study_column="ndev",
    ),
    Feature(
        "days_since_change",
        "history",
        "Mean days since its files last changed",
        _compute_mean_idle_days,
        study_column="age",
    ),
    Feature(
        "author_experience",
        "experience",
        "The author's earlier commits",
        lambda context: context.author.change_count,
        study_column="aexp",
    ),
    Feature(
        "author_recent_experience",
        "experience",
        "`author_experience`, decayed with a half-life of 180 days",
        lambda context: (
            context.author.recent_change_count * compute_decay(context.author.decayed_at, context.landed_at)
        ),
        study_column="arexp",
        deviation="Decays exponentially, so that it needs one accumulator and not every date",
    ),
    Feature(
        "author_subsystem_experience",
        "experience",
        "The author's earlier commits in its subsystems",
        _count_author_subsystem_commits,
        study_column="asexp",
    ),
    Feature(
        "author_awareness",
        "experience",
        "The author's fraction of all earlier commits in its subsystems",
        _compute_awareness,
        study_column="asawr",
    ),
    Feature(
        "relative_size",
        "size",
        "log(1 + `fresh_code_lines`), minus the repository's running mean",
        lambda context: log1p(context.content.code_line_count) - context.repository.mean_log_size,
    ),
    Feature(
        "blame_exposure",
        "fixes",
        "Sum over its files of sqrt(`fresh_characters`) times `blame_rate`",
        lambda context: sum(
            [sqrt(file.summary.character_count) * file.blame_rate for file in context.edited_files]
        ),
    ),
    Feature(
        "fix_exposure",
        "fixes",
        "Sum over its code files of log(1 + `fresh_characters`) times log(1 + `recent_fixes`)",
        _compute_fix_exposure,
    ),
    Feature(
        "change_exposure",
        "history",
        "Sum over its code files of log(1 + `fresh_characters`) times log(1 + `recent_changes`)",
        _compute_change_exposure,
    ),
    Feature(
        "worst_blame_rate",
        "fixes",
        "Maximum `blame_rate` of the files with substantive added lines",
        lambda context: max(
            [file.blame_rate for file in context.edited_files if file.summary.character_count], default=0
        ),
    ),
    Feature(
        "author_idle_days",
        "experience",
        "Days since the author's last commit",
        lambda context: (
            get_days_between(context.author.last_changed_at, context.landed_at)
            if context.author.change_count
            else MISSING_VALUE
        ),
    ),
    Feature(
        "project_fix_share",
        "project",
        "Fraction of recent commits that were fixes",
        lambda context: (
            (context.repository.recent_fix_count + 2) / (context.repository.recent_change_count + 15)
        ),
    ),
    Feature(
        "project_blame_rate",
        "project",
        "Commits newly blamed per recent commit",
        lambda context: (
            (context.repository.recent_blame_count + 2) / (context.repository.recent_change_count + 15)
        ),
    ),
    Feature(
        "project_pace",
        "project",
        "Earlier commits, decayed with a half-life of 180 days",
        lambda context: (
            context.repository.recent_change_count
            * compute_decay(context.repository.decayed_at, context.landed_at)
        ),
    ),
)
