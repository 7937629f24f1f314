"""An assessment in the GNU error format, for editors and problem matchers."""

from foreshock.formatters.annotations import list_annotations
from foreshock.formatters.phrases import format_gate_result, truncate_text
from foreshock.formatters.terminal import escape_text
from foreshock.scoring.records import Assessment


def render_gnu(assessment: Assessment) -> str:
    """Render each annotation of `assessment` as `path:line: severity: message [rule]`, then a failed gate."""
    lines = [
        f"{escape_text(annotation.file)}:{annotation.line}: {annotation.severity}: "
        f"{annotation.message} [{annotation.rule_id}]"
        for annotation in list_annotations(assessment)
    ]
    if assessment.gate and assessment.gate.failed:
        lines.append(f"foreshock: {truncate_text(format_gate_result(assessment))}")
    return "".join(f"{line}\n" for line in lines)
