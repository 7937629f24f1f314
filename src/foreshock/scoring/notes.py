"""The caveats that qualify a score."""

from foreshock.diff_analysis.records import SkipReason
from foreshock.features.line_extraction import MAX_SCORED_LINES
from foreshock.fix_detection.fix_rate import get_fix_rate_warning
from foreshock.git.records import DiffSkipReason
from foreshock.languages.registry import NO_COMMENT_SYNTAX, get_comment_syntax
from foreshock.models import default
from foreshock.scoring.change_features import ScoringInput
from foreshock.scoring.target import ScoringTarget
from foreshock.session.snapshot import HistorySnapshot
from foreshock.training.trainer import TrainedModel

_DELIBERATE_SKIP_REASONS = (SkipReason.EXCLUDED, SkipReason.GENERATED, DiffSkipReason.MODE_ONLY)


def count_unread_source_files(target: ScoringTarget, net_change: ScoringInput) -> int:
    """Return the number of production source files in `net_change` or `target` that could not be read."""
    paths = [
        file.path
        for file in net_change.change.analysis.files
        if not file.is_read and file.role == "code" and file.skip_reason not in _DELIBERATE_SKIP_REASONS
    ]
    if target.pending_tree:
        classify_path = net_change.walker.analyzer.path_roles.tip_classifier
        paths += [path for path in target.pending_tree.unread_files if classify_path(path) == ("code", False)]
    return sum(get_comment_syntax(path) is not NO_COMMENT_SYNTAX for path in paths)


def list_target_notes(target: ScoringTarget, net_change: ScoringInput) -> list[str]:
    """Return the caveats about `target` and its net diff `net_change`."""
    files, notes = net_change.change.files, []
    if target.kind == "range" and not target.commits and not target.pending_tree:
        return ["This range has no commits. In A..B, A is the older end."]
    if not files and not (target.pending_tree and target.pending_tree.unread_files):
        return ["Nothing is staged." if target.kind == "staged" else "This change touches no files."]
    if target.kind == "range" and target.base is None:
        notes.append(f"There is no merge base with {target.base_ref}, so every file is new. Pass --base.")
    if unread_count := count_unread_source_files(target, net_change):
        notes.append(f"{unread_count:,} source file{'s' * (unread_count > 1)} could not be read or scored.")
    if sum(file.added_line_count for file in files) > MAX_SCORED_LINES:
        notes.append(
            f"Past {MAX_SCORED_LINES:,} new lines in a change, its largest files are not ranked by line."
        )
    return notes


def list_model_notes(
    snapshot: HistorySnapshot, model: TrainedModel, is_saved: bool, commits: list[ScoringInput]
) -> list[str]:
    """Return the caveats about scoring `commits` with `model`, which `train` wrote if `is_saved`."""
    history, checkpoint, notes = snapshot.history, model.checkpoint, []
    if model.model.uses_pool and model.defective_row_count < default.MIN_COMMITS_FOR_TREES:
        notes.append(
            "This project has few traced fixes to learn from yet, so the score rests mostly on a model "
            "pooled over other projects."
        )
    if warning := get_fix_rate_warning(*history.count_recent_fixes(checkpoint.commit_count)):
        notes.append(warning)
    if not is_saved:
        return notes
    if checkpoint.commit and not history.find_commit_indices(checkpoint.commit):
        notes.append(
            f"{model.name} was trained on another repository, or on a history that this mainline lacks, "
            "so its risks and percentiles describe that history."
        )
    elif overlap_count := sum(commit.change.commit_index < checkpoint.commit_count for commit in commits):
        prefix = "This commit was" if len(commits) == 1 else f"{overlap_count} of these commits were"
        notes.append(f"{prefix} in the training set of {model.name}, so the score is not a prediction.")
    return notes
