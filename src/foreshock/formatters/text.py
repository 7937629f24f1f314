"""An assessment as terminal text."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from typer import style

from foreshock.formatters.phrases import (
    ReasonFormatter,
    format_count,
    format_estimate,
    format_finding_message,
    format_gate_result,
    format_risk,
    format_verdict,
    summarize_omitted_findings,
    truncate_text,
)
from foreshock.formatters.terminal import get_terminal_width
from foreshock.scoring.records import Assessment

LEVEL_COLORS = {"high": "red", "medium": "yellow", "low": "green", "not-assessed": "magenta"}
SEVERITY_COLORS = {"error": "red", "warning": "yellow", "note": "blue"}
MIN_DISPLAYED_RISK = 0.005
MAX_FINDINGS = 20
MAX_SKIPPED_FILES = 5
REASONS_PER_LOCATION = 2
MIN_SUBJECT_LENGTH = 20


def render_text(assessment: Assessment, width: int | None = None) -> str:
    """Render `assessment` with ANSI colors, wrapped to `width`, which defaults to the terminal's."""
    if width is None:
        width = get_terminal_width()
    reasons = ReasonFormatter(assessment)
    sections = (
        _render_summary(assessment, reasons, width),
        _render_locations(assessment, reasons, width),
        _render_skipped_files(assessment),
        _render_notes(assessment, width),
    )
    return "\n\n".join(text for section in sections if (text := "\n".join(section))) + "\n"


def _render_summary(assessment: Assessment, reasons: ReasonFormatter, width: int) -> Iterator[str]:
    change, findings = assessment.change, assessment.findings
    color = SEVERITY_COLORS[findings[0].severity] if findings else LEVEL_COLORS[change.level]
    verdict = format_verdict(assessment).capitalize()
    yield f"{style(verdict, fg=color, bold=True)}  {_describe_target(assessment, width - len(verdict) - 2)}"
    if findings:
        yield from ("", *_render_findings(assessment, width), "")
    yield _wrap_text(format_estimate(assessment), width)
    for reason in change.reasons if change.level != "low" else ():
        yield _wrap_text(reasons.format_reason(reason), width, "  - ")


def _describe_target(assessment: Assessment, width: int) -> str:
    description = truncate_text(assessment.target.description)
    if assessment.change.kind != "commit" or not assessment.commits:
        return description
    subject, length = assessment.commits[0].subject, max(width - len(description) - 2, MIN_SUBJECT_LENGTH)
    return f"{description} {truncate_text(subject[:length])}{'…' * (len(subject) > length)}"


def _render_findings(assessment: Assessment, width: int) -> Iterator[str]:
    for finding in assessment.findings[:MAX_FINDINGS]:
        severity = style(f"{finding.severity:<7}", fg=SEVERITY_COLORS[finding.severity], bold=True)
        yield f"{severity}  {_format_reference(finding.file, finding.line)}  [{finding.rule}]"
        yield _wrap_text(format_finding_message(finding), width, " " * 9)
    if omitted := assessment.findings[MAX_FINDINGS:]:
        yield _wrap_text(f"{summarize_omitted_findings(omitted)} `--format gnu` lists them all.", width)


def _render_locations(assessment: Assessment, reasons: ReasonFormatter, width: int) -> Iterator[str]:
    locations = assessment.places(3 if assessment.change.level == "low" else 5)
    locations[1:] = [location for location in locations[1:] if location.risk >= MIN_DISPLAYED_RISK]
    if locations and locations[0].risk < MIN_DISPLAYED_RISK and not locations[0].reasons:
        del locations[0]
    if locations:
        yield style("Read first", bold=True)
    for location in locations:
        risk = format_risk(location.risk).replace("under ", "<")
        name = truncate_text(location.block or location.symbol or "")
        yield f"{risk:>5}  {_format_reference(location.file, location.line)}  {name}".rstrip()
        for reason in location.reasons[:REASONS_PER_LOCATION]:
            yield _wrap_text(reasons.format_reason(reason), width, " " * 7)


def _format_reference(path: str, line: int) -> str:
    return style(f"{truncate_text(path)}:{line}", fg="cyan")


def _render_skipped_files(assessment: Assessment) -> Iterator[str]:
    if assessment.skipped:
        yield style("Skipped", bold=True)
    for skipped in assessment.skipped[:MAX_SKIPPED_FILES]:
        yield f"  {truncate_text(skipped.file)}: {truncate_text(skipped.why)}"
    for reason, file_count in Counter(
        skipped.why for skipped in assessment.skipped[MAX_SKIPPED_FILES:]
    ).most_common(3):
        yield f"  and {file_count:,} more: {truncate_text(reason)}"


def _render_notes(assessment: Assessment, width: int) -> Iterator[str]:
    for note in assessment.notes:
        yield _wrap_text(note, width)
    model = assessment.model
    if model.trained_on and assessment.change.risk is not None:
        summary = f"Model {model.name}: learned from {format_count(model.trained_on, 'change')} here"
        yield style(_wrap_text(f"{summary}, of which {model.defective:,} needed a fix.", width), dim=True)
    if gate_result := format_gate_result(assessment):
        yield style(_wrap_text(gate_result, width), bold=True)


def _wrap_text(text: str, width: int, prefix: str = "") -> str:
    lines = textwrap.wrap(text[:1000], width - len(prefix), break_on_hyphens=False, break_long_words=False)
    return prefix + f"\n{' ' * len(prefix)}".join(map(truncate_text, lines))
