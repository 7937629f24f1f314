"""The columns of each level, in stored order. This is the only definition of the column order."""

from collections.abc import Iterable
from typing import Any

from foreshock.features.content.block_deltas import DELTA_FEATURES
from foreshock.features.content.block_edits import EDIT_FEATURES
from foreshock.features.content.block_features import BLOCK_CONTENT_FEATURES
from foreshock.features.content.block_metrics import CODE_FEATURES
from foreshock.features.content.commit_features import COMMIT_CONTENT_FEATURES
from foreshock.features.content.file_features import FILE_CONTENT_FEATURES
from foreshock.features.content.message_features import MESSAGE_FEATURES
from foreshock.features.content.novelty_features import NOVELTY_FEATURES
from foreshock.features.declaration import Feature, inherit_features
from foreshock.features.line_features import LINE_FEATURES
from foreshock.features.process.block_features import BLOCK_PROCESS_FEATURES
from foreshock.features.process.commit_features import COMMIT_PROCESS_FEATURES
from foreshock.features.process.file_features import FILE_PROCESS_FEATURES
from foreshock.features.process.line_history import LINE_HISTORY_FEATURES


def _select_features(features: Iterable[Feature[Any]], feature_ids: str) -> tuple[Feature[Any], ...]:
    """Return the members of `features` named by the whitespace-separated `feature_ids`, in that order."""
    features_by_id = {feature.id: feature for feature in features}
    return tuple(features_by_id[feature_id] for feature_id in feature_ids.split())


_COMMIT_FEATURES = _select_features(
    (*COMMIT_CONTENT_FEATURES, *COMMIT_PROCESS_FEATURES),
    """
    lines_added lines_deleted files directories subsystems entropy prior_changes prior_developers
    days_since_change author_experience author_recent_experience author_subsystem_experience author_awareness
    churn fresh_lines fresh_characters fresh_code_lines fresh_code_characters distinct_code_lines
    replaced_code_lines relative_size moved_lines reformatted_lines comment_lines code_files code_hunks
    new_files deleted_files changed_blocks fresh_test_lines fresh_docs_lines fresh_build_lines
    fresh_data_lines branches loops error_handling calls assignments member_accesses quotes blame_exposure
    fix_exposure change_exposure worst_blame_rate author_idle_days is_bot project_fix_share
    project_blame_rate project_pace
    """,
)
_FILE_FEATURES = _select_features(
    (*FILE_CONTENT_FEATURES, *FILE_PROCESS_FEATURES),
    """
    fresh_lines fresh_characters replaced_lines hunks old_lines is_new is_code is_test is_example has_blocks
    depth changes recent_changes authors idle_days idle_commits age_days author_share fixes recent_fixes
    blame_rate folder_blame_rate folder_recent_fixes folder_recent_changes absent_partner_share
    """,
)
_BLOCK_FEATURES = _select_features(
    (*BLOCK_CONTENT_FEATURES, *BLOCK_PROCESS_FEATURES),
    """
    authors changes mean_change_age_days idle_days lone_changes type_changes author_block_changes
    author_recent_block_changes author_kind_changes author_type_changes author_subsystem_changes ownership
    earlier_defects fresh_lines fresh_characters unique_characters longest_fresh_line replaced_lines
    share_of_commit is_new new_references fresh_references fresh_conditions fresh_loops fresh_calls
    fresh_indexes fresh_templates new_attributes unfamiliar_attributes is_unfamiliar_type copies
    changes_default version_bump dependents fixes recent_fixes recent_changes age_days kind_blame_rate
    type_blame_rate blame_rate
    """,
)
_ALL_FILE_FEATURES = (
    *_FILE_FEATURES,
    *LINE_HISTORY_FEATURES,
    *_select_features(FILE_CONTENT_FEATURES, "share_of_commit"),
)
_SHARED_COMMIT_FEATURES = _select_features(
    _COMMIT_FEATURES,
    """
    files author_recent_experience author_awareness fresh_characters fresh_code_lines moved_lines code_files
    changed_blocks fresh_test_lines fresh_docs_lines is_bot project_fix_share project_blame_rate project_pace
    """,
)
_INHERITED_FROM_COMMIT = inherit_features(
    (*_SHARED_COMMIT_FEATURES, *MESSAGE_FEATURES), "commit", "commit_", "the whole commit"
)

FEATURES: dict[str, tuple[Feature[Any], ...]] = {
    "commit": (
        *_COMMIT_FEATURES,
        *MESSAGE_FEATURES,
        *LINE_HISTORY_FEATURES,
        *inherit_features(_FILE_FEATURES, "file", "main_file_", "the file with the highest blame exposure"),
        *NOVELTY_FEATURES,
    ),
    "file": (*_ALL_FILE_FEATURES, *_INHERITED_FROM_COMMIT),
    "block": (
        *EDIT_FEATURES,
        *_BLOCK_FEATURES,
        *LINE_HISTORY_FEATURES,
        *inherit_features(_FILE_FEATURES, "file", "file_", "its file"),
        *_INHERITED_FROM_COMMIT,
        *CODE_FEATURES,
        *DELTA_FEATURES,
    ),
    "line": (
        *LINE_FEATURES,
        *inherit_features(_ALL_FILE_FEATURES, "file", "file_", "its file"),
        *_INHERITED_FROM_COMMIT,
    ),
}
COLUMNS = {level: tuple(feature.id for feature in features) for level, features in FEATURES.items()}
COLUMN_INDICES = {
    level: {feature_id: index for index, feature_id in enumerate(columns)}
    for level, columns in COLUMNS.items()
}
