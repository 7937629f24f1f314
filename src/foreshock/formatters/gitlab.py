"""An assessment as a GitLab Code Quality report."""

import os

from foreshock.formatters.annotations import list_annotations
from foreshock.formatters.json import render_json_document
from foreshock.scoring.records import Assessment

SEVERITIES = {"error": "critical", "warning": "major", "note": "minor"}


def render_code_quality(assessment: Assessment) -> str:
    """Render `assessment` as Code Quality JSON, with an issue per finding and risky location."""
    issues = [
        {
            "description": annotation.message,
            "check_name": annotation.rule_id,
            "fingerprint": annotation.fingerprint,
            "severity": SEVERITIES[annotation.severity],
            "location": {
                "path": os.fsencode(annotation.file).decode(errors="backslashreplace"),
                "lines": {"begin": annotation.line},
            },
        }
        for annotation in list_annotations(assessment)
    ]
    return render_json_document(issues)
