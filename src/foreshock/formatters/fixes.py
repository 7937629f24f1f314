"""The result of `fixes` as text."""

from foreshock.formatters.columns import format_paragraph
from foreshock.formatters.phrases import format_count
from foreshock.formatters.terminal import escape_text, format_subject_line
from foreshock.reporting.fix_records import ClassifiedCommit, FixAudit

CONFIGURATION_HINT = (
    "To correct the rule, add a [fixes] section to foreshock.toml (see docs/reference/configuration.md)."
)


def render_fix_audit(audit: FixAudit) -> str:
    """Render the counts by rule and the sampled commits of `audit`."""
    fix_rate = audit.fixes / max(audit.commits, 1)
    lines = [f"Fixes: {audit.fixes:,} of {format_count(audit.commits, 'commit')} ({fix_rate:.0%})."]
    if maintenance_count := audit.fixes - audit.product_fixes:
        lines.append(
            f"Of those, {maintenance_count:,} (*) repair only tests or the build, and make no labels."
        )
    lines += (format_paragraph(f"Warning: {warning}") for warning in audit.warnings)
    width = max((len(commit.rule) for commit in audit.sample), default=0)
    for is_fix, heading in ((True, "Taken as fixes"), (False, "Not taken as fixes")):
        if counts := [f"{count.rule} ({count.commits:,})" for count in audit.rules if count.is_fix == is_fix]:
            lines += ["", format_paragraph(f"{heading}: {'; '.join(counts)}")]
            commits = sorted(
                (commit for commit in audit.sample if commit.is_fix == is_fix), key=lambda commit: commit.rule
            )
            lines += [_format_commit(commit, width) for commit in commits]
    lines += ["", format_paragraph(CONFIGURATION_HINT)]
    return "\n".join(lines) + "\n"


def _format_commit(commit: ClassifiedCommit, width: int) -> str:
    marker = "*" if commit.is_fix and not commit.product else " "
    words = f"  [{escape_text(', '.join(commit.words))}]" if commit.words else ""
    return format_subject_line(
        f" {marker}{commit.commit[:10]}  {commit.rule:<{width}}  ", commit.subject, words
    )
