"""Sentences and text helpers that all assessment formats share."""

from collections import Counter
from collections.abc import Sequence

from foreshock.findings.records import Finding
from foreshock.formatters.terminal import escape_text
from foreshock.scoring.records import Assessment, Place, Reason

CALIBRATED_MODELS = frozenset({"default", "size", "jit", "dbnjit"})
"""Models whose risk estimates a probability. Others, such as those with balanced class weights, only rank."""
MAX_TEXT_LENGTH = 300
MAX_MESSAGE_LENGTH = 600
MAX_REASONS = 3
MAX_LOCATIONS_BY_LEVEL = {"high": 5, "medium": 3}
MIN_RELATIVE_RISK = 0.2


class ReasonFormatter:
    """Formats the reasons of `assessment` in reading order, quoting each commit's subject only once."""

    def __init__(self, assessment: Assessment) -> None:
        self._cited_ids = {finding.related_commit for finding in assessment.findings}

    def format_reason(self, reason: Reason) -> str:
        """Return the text of `reason`, which ends at the commit id if that commit was cited before."""
        commit_id, text = reason.related_commit, reason.text
        if commit_id and commit_id in self._cited_ids and (offset := text.find(f'{commit_id[:10]} "')) >= 0:
            text = f"{text[: offset + 10]}."
        self._cited_ids.add(commit_id)
        return text


def truncate_text(text: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Escape `text` and limit it to `max_length`. The middle is removed, to keep a path's file name."""
    escaped, half = escape_text(text), max_length // 2
    return escaped if len(escaped) <= max_length else f"{escaped[:half]}…{escaped[1 - half :]}"


def format_risk(risk: float) -> str:
    """Format the probability `risk` as a whole percentage of at most 99%."""
    if risk < 0.005:
        return "under 1%"
    # Rounding up would display the minimum notable risk (3%) for a low-risk change.
    if 0.025 <= risk < 0.03:
        return "under 3%"
    return f"{min(risk, 0.99):.0%}"


def format_count(number: int, noun: str) -> str:
    """Format `number` with thousands separators, followed by `noun` in the singular or plural."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_verdict(assessment: Assessment) -> str:
    """Format the findings and the risk level of `assessment`, such as `1 error and 2 warnings, low risk`."""
    level = assessment.change.level
    risk = "not assessed" if level == "not-assessed" else f"{level} risk"
    counts = Counter(finding.severity for finding in assessment.findings)
    findings = " and ".join(format_count(count, severity) for severity, count in counts.items())
    return f"{findings}, {risk}" if findings else risk


def format_title(assessment: Assessment) -> str:
    """Format the verdict of `assessment` as a heading."""
    return f"foreshock: {format_verdict(assessment)}"


def format_finding_message(finding: Finding) -> str:
    """Return the escaped and truncated message of `finding`."""
    return truncate_text(finding.message, MAX_MESSAGE_LENGTH)


def summarize_omitted_findings(findings: Sequence[Finding]) -> str:
    """Count by rule the `findings` that a format has no room for."""
    counts = Counter(finding.rule for finding in findings)
    rules = ", ".join(f"{count:,} {rule}" for rule, count in counts.items())
    return f"And {len(findings):,} more: {rules}."


def format_estimate(assessment: Assessment) -> str:
    """Format the risk and percentile of `assessment` as a sentence."""
    change = assessment.change
    if change.risk is None:
        return "Nothing in this change could be scored."
    sentence = _describe_risk(assessment, "it", change.risk)
    if change.percentile is not None:
        sentence += f", higher than for {change.percentile}% of recent changes"
    if change.usual_risk is not None:
        sentence += f" (median {format_risk(change.usual_risk)})"
    return f"{sentence}."


def _describe_risk(assessment: Assessment, subject: str, risk: float) -> str:
    if assessment.model.name in CALIBRATED_MODELS:
        return f"The chance that {subject} needs a later fix is {format_risk(risk)}"
    return f"On its own scale, which is not a probability, the model scores {subject} {format_risk(risk)}"


def format_gate_result(assessment: Assessment) -> str:
    """Format the outcome of the gate of `assessment`, with its conditions. It is empty without a gate."""
    gate, percentile = assessment.gate, assessment.change.percentile
    if gate is None:
        return ""
    conditions: list[tuple[bool, str]] = []
    if gate.fail_on:
        severities = "error" if gate.fail_on == "error" else "warning or error"
        findings = format_count(gate.finding_count, "finding") if gate.finding_count else "no finding"
        conditions.append((gate.finding_count > 0, f"{findings} of severity {severities}"))
    if gate.threshold is not None:
        threshold = f"the threshold of {gate.threshold:g}" + (f" for {gate.pattern}" if gate.pattern else "")
        relation = "is above" if gate.exceeds_threshold else "is not above"
        comparison = (
            "there is no percentile to compare with"
            if percentile is None
            else f"percentile {percentile} {relation}"
        )
        conditions.append((gate.exceeds_threshold, f"{comparison} {threshold}"))
    violations = "; ".join(text for is_violated, text in conditions if is_violated)
    if gate.failed:
        hint = f" To accept the risk, add {gate.waivable_by}." if gate.waivable_by else ""
        return f"Gate failed: {violations}.{hint}"
    if gate.waiver:
        return f"Gate waived by {gate.waiver}: {violations}."
    return f"Gate passed: {'; '.join(text for _, text in conditions)}."


def list_summary_sentences(assessment: Assessment) -> list[str]:
    """List the sentences that summarize `assessment` in single-line formats."""
    skipped = f"Skipped {format_count(len(assessment.skipped), 'file')}." if assessment.skipped else ""
    sentences = [
        format_estimate(assessment),
        format_gate_result(assessment),
        skipped,
        *assessment.notes[:MAX_REASONS],
    ]
    return [truncate_text(sentence) for sentence in sentences if sentence]


def select_locations(assessment: Assessment) -> list[Place]:
    """Select the locations of `assessment` to annotate, riskiest first. A low-risk change has none."""
    locations = assessment.places(MAX_LOCATIONS_BY_LEVEL.get(assessment.change.level, 0))
    return [location for location in locations if location.risk >= locations[0].risk * MIN_RELATIVE_RISK]


def describe_location(assessment: Assessment, location: Place) -> str:
    """Format the risk and the reasons of `location` in `assessment` as an annotation message."""
    subject = truncate_text(f"block {location.block}" if location.block else location.symbol or "this file")
    summary = _describe_risk(assessment, f"the change to {subject}", location.risk) + "."
    return " ".join([summary, *(truncate_text(reason.text) for reason in location.reasons[:MAX_REASONS])])
