"""Findings and risky locations as one list of annotations, for the formats that mark lines."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass

from foreshock.findings.records import Severity
from foreshock.formatters.phrases import describe_location, format_finding_message, select_locations
from foreshock.scoring.records import Assessment, Place

RISK_UNITS = ("block", "symbol", "file")


@dataclass(frozen=True)
class Annotation:
    """A message on one line of a file. `message` is escaped and truncated; `file` is the exact path."""

    rule_id: str
    severity: Severity
    file: str
    line: int
    message: str
    fingerprint: str
    """Unique in an assessment, and free of line numbers and risks, so that it is stable across pushes."""
    risk: float | None = None
    """None for a finding."""


def list_annotations(assessment: Assessment) -> list[Annotation]:
    """List the findings of `assessment`, worst first, and then its riskiest locations."""
    annotations = []
    occurrences = Counter[tuple[str | None, ...]]()
    for finding in assessment.findings:
        key = finding.file, finding.block, finding.rule, finding.related_commit
        occurrences[key] += 1
        fingerprint = _compute_fingerprint(*key, str(occurrences[key]))
        message = format_finding_message(finding)
        annotations.append(
            Annotation(finding.rule, finding.severity, finding.file, finding.line, message, fingerprint)
        )
    severity: Severity = "warning" if assessment.change.level == "high" else "note"
    return annotations + [
        Annotation(
            get_risk_rule_id(_get_unit(location)),
            severity,
            location.file,
            location.line,
            describe_location(assessment, location),
            _compute_fingerprint(location.file, location.block or location.symbol),
            location.risk,
        )
        for location in select_locations(assessment)
    ]


def get_risk_rule_id(unit: str) -> str:
    """Return the rule id of an annotation on a risky `unit`, one of `RISK_UNITS`."""
    return f"foreshock/risky-{unit}"


def _get_unit(location: Place) -> str:
    return "block" if location.block else "symbol" if location.symbol else "file"


def _compute_fingerprint(*parts: str | None) -> str:
    return hashlib.sha256(os.fsencode("\0".join(part or "" for part in parts))).hexdigest()
