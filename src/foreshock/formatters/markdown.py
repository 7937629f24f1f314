"""An assessment as a comment or a job summary.

A backslash does not stop a host from turning `@name` or `#12` into a mention or a link, and a code span
does. So repository text goes in a code span, and never starts a line, where GitLab parses quick actions.
"""

import re
from collections.abc import Sequence

from foreshock.findings.records import Finding
from foreshock.formatters import phrases
from foreshock.formatters.phrases import MAX_REASONS, format_count, format_risk, truncate_text
from foreshock.scoring.records import Assessment, CommitRisk, Place, Reason

MAX_LIST_ITEMS = 10
REASONS_PER_LOCATION = 2

_WORD = re.compile(r'(`[^`]+`|"[^"]+"|\S+?)([.,;:]?)(?= |$)')
_SAFE_WORD = re.compile(
    r"\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*|\d+(?:[.,]\d+)*(?:%|st|nd|rd|th)?|[0-9a-f]{7,64})\)?"
)


def render_markdown(assessment: Assessment) -> str:
    """Render `assessment` as Markdown. A low-risk change without findings takes a single line."""
    title = phrases.format_title(assessment)
    if assessment.change.level == "low" and not assessment.findings:
        return (
            " ".join([f"**{title}.**", *map(_escape_sentence, phrases.list_summary_sentences(assessment))])
            + "\n"
        )
    gate_result, formatter = phrases.format_gate_result(assessment), phrases.ReasonFormatter(assessment)
    sections = [
        f"### {title}",
        _render_findings(assessment.findings),
        phrases.format_estimate(assessment),
        _render_reasons(assessment.change.reasons if assessment.change.level != "low" else (), formatter),
        gate_result and f"**{_escape_sentence(truncate_text(gate_result))}**",
        _render_locations(phrases.select_locations(assessment), formatter),
        _render_commits(assessment.commits),
        _render_details(
            f"Skipped {format_count(len(assessment.skipped), 'file')}",
            [
                f"{_format_code_span(truncate_text(file.file))}: {_escape_sentence(truncate_text(file.why))}"
                for file in assessment.skipped
            ],
        ),
        *(f"Note: {_escape_sentence(truncate_text(note))}" for note in assessment.notes[:MAX_REASONS]),
        _render_footer(assessment),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _render_findings(findings: Sequence[Finding]) -> str:
    lines = [
        f"- **{finding.severity.capitalize()}** at {_format_reference(finding.file, finding.line)}: "
        f"{_escape_sentence(phrases.format_finding_message(finding))} (`{finding.rule}`)"
        for finding in findings[:MAX_LIST_ITEMS]
    ]
    if omitted := findings[MAX_LIST_ITEMS:]:
        lines.append(f"- {phrases.summarize_omitted_findings(omitted)}")
    return "\n".join(lines)


def _format_reference(path: str, line: int) -> str:
    return _format_code_span(f"{truncate_text(path)}:{line}")


def _render_reasons(reasons: Sequence[Reason], formatter: phrases.ReasonFormatter, indent: str = "") -> str:
    return "\n".join(
        f"{indent}- {_escape_sentence(truncate_text(formatter.format_reason(reason)))}"
        for reason in reasons[:MAX_REASONS]
    )


def _render_locations(locations: Sequence[Place], formatter: phrases.ReasonFormatter) -> str:
    if not locations:
        return ""
    lines = ["**Read first**", ""]
    for rank, location in enumerate(locations, 1):
        name = location.block or location.symbol
        scope = f" in {_format_code_span(truncate_text(name))}" if name else ""
        reference = _format_reference(location.file, location.line)
        lines.append(f"{rank}. {reference}{scope}: {format_risk(location.risk)}")
        if location.reasons:
            lines.append(_render_reasons(location.reasons[:REASONS_PER_LOCATION], formatter, indent="   "))
    return "\n".join(lines)


def _render_commits(commits: Sequence[CommitRisk]) -> str:
    if len(commits) < 2:
        return ""
    items = [
        f"{commit.commit[:10]} {_format_code_span(truncate_text(commit.subject) or 'no subject')}: "
        + ("not assessed" if commit.risk is None else format_risk(commit.risk))
        for commit in sorted(commits, key=lambda commit: -(commit.risk or 0))
    ]
    return _render_details(f"{format_count(len(commits), 'commit')}, riskiest first", items)


def _render_details(summary: str, items: Sequence[str]) -> str:
    if not items:
        return ""
    lines = [f"- {item}" for item in items[:MAX_LIST_ITEMS]]
    if len(items) > MAX_LIST_ITEMS:
        lines.append(f"- and {len(items) - MAX_LIST_ITEMS:,} more")
    return "\n".join([f"<details><summary>{summary}</summary>", "", *lines, "", "</details>"])


def _render_footer(assessment: Assessment) -> str:
    model, head = assessment.model, assessment.change.head
    target = _format_code_span(truncate_text(assessment.target.description))
    commit_note = f"Scored at {head[:10]}: {target}. " if head else f"Scored {target}. "
    training_set = f"{format_count(model.trained_on, 'change')} here, {model.defective:,} of them later fixed"
    basis = f"An estimate from {training_set}. " if model.defective else ""
    return f"<sub>{commit_note}{basis}A risk says where to look, not that there is a bug.</sub>"


def _format_code_span(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _escape_sentence(sentence: str) -> str:
    """Wrap each word or quotation of `sentence` in a code span, unless it is English, a number or an id."""

    def escape_word(match: re.Match[str]) -> str:
        word, punctuation = match.groups()
        if _SAFE_WORD.fullmatch(word):
            return match[0]
        quoted = re.fullmatch("`([^`]+)`", word)
        return _format_code_span(quoted[1] if quoted else word) + punctuation

    return _WORD.sub(escape_word, sentence.strip())
