"""Process features of a Terraform block: its history, and the author's experience with blocks."""

from foreshock.features.declaration import MISSING_VALUE, Feature
from foreshock.features.history_state import compute_decay
from foreshock.features.process.contexts import BlockProcessContext
from foreshock.history.commit_order import get_days_between


def _compute_days_since(context: BlockProcessContext, timestamp: float) -> int:
    return int(get_days_between(timestamp, context.node.landed_at)) if context.statistics.change_count else 0


def _compute_mean_change_age(context: BlockProcessContext) -> int:
    statistics = context.statistics
    return _compute_days_since(context, statistics.timestamp_sum / max(statistics.change_count, 1))


def _compute_ownership(context: BlockProcessContext) -> float:
    statistics = context.statistics
    return statistics.author_counts.get(context.node.author, 0) / max(statistics.change_count, 1)


def _compute_block_decay(context: BlockProcessContext) -> float:
    return compute_decay(context.statistics.decayed_at, context.node.landed_at)


def _count_dependents(context: BlockProcessContext) -> int:
    return sum([max(context.state.dependents[key].count, 0) for key in context.content.address_keys])


def _count_unfamiliar_attributes(context: BlockProcessContext) -> int:
    return sum(
        [key not in context.type_statistics.attribute_keys for key in context.content.new_attribute_keys]
    )


def _estimate_kind_blame_rate(context: BlockProcessContext) -> float:
    return context.kind_statistics.estimate_blame_rate(prior_rate=0.1, prior_weight=20)


def _estimate_type_blame_rate(context: BlockProcessContext) -> float:
    return context.type_statistics.estimate_blame_rate(_estimate_kind_blame_rate(context), prior_weight=8)


BLOCK_PROCESS_FEATURES: tuple[Feature[BlockProcessContext], ...] = (
    Feature(
        "authors",
        "history",
        "Distinct authors who changed the block",
        lambda context: len(context.statistics.author_counts),
        study_column="ndevs",
        deviation="Authors are identified by email address and `.mailmap`, "
        "and a block keeps its history when moved or renamed",
    ),
    Feature(
        "changes",
        "history",
        "Earlier changes to the block",
        lambda context: context.statistics.change_count,
        study_column="ncommits",
    ),
    Feature(
        "mean_change_age_days",
        "history",
        "Mean days since its earlier changes",
        _compute_mean_change_age,
        study_column="age",
        deviation="Days are counted between mainline merge times, so none is negative",
    ),
    Feature(
        "idle_days",
        "history",
        "Days since its last change",
        lambda context: _compute_days_since(context, context.statistics.last_changed_at),
        study_column="time_interval",
    ),
    Feature(
        "lone_changes",
        "history",
        "Earlier changes to it that changed no other block",
        lambda context: context.statistics.single_block_change_count,
        study_column="num_unique_change",
    ),
    Feature(
        "type_changes",
        "history",
        "Earlier changes to resources or data of its type",
        lambda context: context.type_statistics.change_count if context.content.has_type else 0,
        study_column="num_same_instances_changed_before",
    ),
    Feature(
        "author_block_changes",
        "experience",
        "The author's earlier changes to blocks",
        lambda context: context.author.change_count,
        study_column="exp",
    ),
    Feature(
        "author_recent_block_changes",
        "experience",
        "`author_block_changes`, each divided by its age in days plus one",
        lambda context: context.recent_experience,
        study_column="rexp",
    ),
    Feature(
        "author_kind_changes",
        "experience",
        "The author's earlier changes to blocks with the same keyword",
        lambda context: context.author.type_counts.get(context.content.summary.kind_key, 0),
        study_column="bexp",
    ),
    Feature(
        "author_type_changes",
        "experience",
        "The author's earlier changes to resources or data of the same type",
        lambda context: (
            context.author.type_counts.get(context.content.summary.type_key, 0)
            if context.content.has_type
            else 0
        ),
        study_column="kexp",
    ),
    Feature(
        "author_subsystem_changes",
        "experience",
        "The author's earlier changes to blocks in the same subsystem",
        lambda context: context.author.subsystem_counts.get(context.subsystem_key, 0),
        study_column="sexp",
        deviation="The study also counts changes in other subsystems",
    ),
    Feature(
        "ownership",
        "experience",
        "Fraction of the block's earlier changes by the same author",
        _compute_ownership,
        study_column="code_ownership",
        deviation="The study's value is the block's fraction of the author's changes",
    ),
    Feature(
        "earlier_defects",
        "fixes",
        "Earlier changes to it that a fix has already blamed",
        lambda context: len(context.statistics.defective_commit_indices),
        study_column="num_defects_before",
        deviation="The study also counts fixes that had not happened yet",
    ),
    Feature(
        "unfamiliar_attributes",
        "terraform",
        "`new_attributes` never set on a block of this type in the repository",
        _count_unfamiliar_attributes,
    ),
    Feature(
        "is_unfamiliar_type",
        "terraform",
        "1 for the repository's first block of its type",
        lambda context: not context.type_statistics.change_count,
    ),
    Feature(
        "copies",
        "terraform",
        "Earlier blocks with identical normalized content",
        lambda context: context.state.block_contents[context.content.content_key].count,
    ),
    Feature(
        "dependents",
        "terraform",
        "Blocks in its directory that reference it",
        _count_dependents,
    ),
    Feature(
        "fixes",
        "fixes",
        "Earlier fixes that changed it",
        lambda context: context.statistics.fix_count,
    ),
    Feature(
        "recent_fixes",
        "fixes",
        "`fixes`, decayed with a half-life of 180 days",
        lambda context: context.statistics.recent_fix_count * _compute_block_decay(context),
    ),
    Feature(
        "recent_changes",
        "history",
        "`changes`, decayed with a half-life of 180 days",
        lambda context: context.statistics.recent_change_count * _compute_block_decay(context),
    ),
    Feature(
        "age_days",
        "history",
        "Days since its first change",
        lambda context: (
            _compute_days_since(context, context.statistics.first_changed_at)
            if context.statistics.change_count
            else MISSING_VALUE
        ),
    ),
    Feature(
        "kind_blame_rate",
        "fixes",
        "Blamed commits per change to blocks with its keyword",
        _estimate_kind_blame_rate,
    ),
    Feature(
        "type_blame_rate",
        "fixes",
        "Blamed commits per change to blocks of its type",
        _estimate_type_blame_rate,
    ),
    Feature(
        "blame_rate",
        "fixes",
        "Blamed commits per change to it, smoothed towards `type_blame_rate`",
        lambda context: context.statistics.estimate_blame_rate(
            _estimate_type_blame_rate(context), prior_weight=3
        ),
    ),
)
