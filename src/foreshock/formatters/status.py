"""The result of `status` as text."""

from foreshock.formatters.backtest import VERDICT_PHRASES
from foreshock.formatters.columns import format_columns, format_paragraph
from foreshock.formatters.phrases import format_count
from foreshock.replication.terraform_study.criteria import Criterion
from foreshock.reporting.accuracy import Accuracy
from foreshock.reporting.status_records import FixCounts, ModelAge, Status

LABEL_WIDTH = 10


def render_status(status: Status) -> str:
    """Render `status` as a reliability rating, a summary and, for Terraform, the study's criteria."""
    entries = [
        ("Stored", _describe_store(status)),
        ("Fixes", _describe_fixes(status.fixes)),
        ("Model", _describe_model(status.model)),
        *((f"{accuracy.level.title()}s", _describe_accuracy(accuracy)) for accuracy in status.accuracy),
    ]
    return "\n\n".join(
        [
            format_paragraph(f"Trust: {status.trust.level}. {status.trust.text}"),
            "\n".join(format_paragraph(text, label.ljust(LABEL_WIDTH)) for label, text in entries),
            *([_render_criteria(status)] if status.stored.blocks else []),
        ]
    )


def _describe_store(status: Status) -> str:
    stored = status.stored
    blocks = f" and {format_count(stored.blocks, 'block change')}" if stored.blocks else ""
    text = (
        f"{format_count(stored.commits, 'commit')}{blocks} of {status.ref}, up to {status.tip[:12]}. "
        f"{stored.bytes / 1e6:,.1f} MB in {stored.folder}."
    )
    if stored.commits_with_missing_files:
        text += f" The clone lacks files of {format_count(stored.commits_with_missing_files, 'commit')}."
    if stored.named_models:
        text += f" Trained by name: {', '.join(stored.named_models)}."
    return text


def _describe_fixes(fixes: FixCounts) -> str:
    fix_rate = f" ({fixes.fixes / fixes.commits:.0%})" if fixes.commits else ""
    counts = (
        f"{fixes.fixes:,} of {format_count(fixes.commits, 'commit')} by people{fix_rate}. "
        f"The {fixes.product_fixes:,} that change production code blame "
        f"{format_count(fixes.defective_commits, 'commit')}."
    )
    return " ".join(filter(None, [counts, fixes.doubt, fixes.suggestion]))


def _describe_model(model: ModelAge) -> str:
    if model.trained_through is None:
        return f"{model.name}, as shipped: this history has not reached its first checkpoint."
    return (
        f"{model.name}, fitted on {format_count(model.trained_on, 'commit')} ({model.defective:,} "
        "defective) up to "
        f"{model.trained_through[:12]}. It is {format_count(model.age_days, 'day')} and "
        f"{format_count(model.commits_since, 'commit')} behind the mainline, and refits by itself."
    )


def _describe_accuracy(accuracy: Accuracy) -> str:
    tested = f"{accuracy.defective:,} defective among {accuracy.tested:,} reviewable"
    if accuracy.auc is None:
        return f"Too few defects to measure: {tested} and old enough to judge."
    text = (
        f"The model {VERDICT_PHRASES[accuracy.verdict]}: AUC {accuracy.auc:.2f} against "
        f"{accuracy.size_auc:.2f} for "
        f"{accuracy.size_feature.replace('_', ' ')} ({tested}, {accuracy.since} to {accuracy.until})."
    )
    trend = accuracy.trend
    if trend.fallen is None:
        return f"{text} Too few defects to tell whether accuracy has fallen."
    conclusion = "Accuracy has fallen" if trend.fallen else "No clear fall in accuracy"
    return f"{text} {conclusion}: {trend.recent_auc:.2f} lately, {trend.earlier_auc:.2f} before."


def _render_criteria(status: Status) -> str:
    def format_value(criterion: Criterion, value: float) -> str:
        return (
            f"{value:.1%}".replace(".0%", "%")
            if criterion.unit == "share"
            else f"{value:,.1f}".removesuffix(".0")
        )

    rows = [
        [
            criterion.id,
            criterion.meaning,
            format_value(criterion, criterion.value),
            f"{criterion.bound} {format_value(criterion, criterion.limit)}",
            "yes" if criterion.met else "no",
        ]
        for criterion in status.criteria
    ]
    unmet = [criterion.id for criterion in status.criteria if not criterion.met]
    heading = "The project meets all seven criteria by which the Terraform study chose its projects."
    if unmet:
        heading = f"The Terraform study's findings may not carry over: {', '.join(unmet)} not met."
    table = format_columns([["", "", "here", "needed", "met"], *rows], left_aligned_count=2)
    return f"{format_paragraph(heading)}\n{table}"
