"""An assessment as SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from foreshock.findings.records import Rule
from foreshock.findings.registry import RULES
from foreshock.formatters import phrases
from foreshock.formatters.annotations import RISK_UNITS, Annotation, get_risk_rule_id, list_annotations
from foreshock.formatters.json import render_json_document
from foreshock.scoring.records import Assessment

MAX_SKIPPED_FILES = 100
MAX_RESULTS = 5_000
"""GitHub keeps no more of one run."""

# In a message, brackets make links and braces make placeholders.
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render_sarif(assessment: Assessment) -> str:
    """Render `assessment` as a SARIF log, with a result per finding and risky location."""
    change = assessment.change
    notifications = [
        {"level": "note", "message": _build_message(" ".join(phrases.list_summary_sentences(assessment)))},
        *(
            {
                "level": "note",
                "message": _build_message(phrases.truncate_text(f"Skipped {file.file}: {file.why}.")),
            }
            for file in assessment.skipped[:MAX_SKIPPED_FILES]
        ),
    ]
    driver = {
        "name": "foreshock",
        "version": version("foreshock"),
        "rules": [*map(_build_finding_rule, RULES.values()), *map(_build_risk_rule, RISK_UNITS)],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_build_result(annotation) for annotation in list_annotations(assessment)[:MAX_RESULTS]],
        "properties": {"level": change.level, "risk": change.risk, "percentile": change.percentile},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return render_json_document(log)


def _build_finding_rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.meaning},
        "help": {"text": f"{rule.meaning} {rule.remedy}", "markdown": f"{rule.meaning}\n\n{rule.remedy}"},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"precision": "high", "tags": ["reliability"]},
    }


def _build_risk_rule(unit: str) -> dict[str, Any]:
    return {
        "id": get_risk_rule_id(unit),
        "name": f"Risky{unit.capitalize()}",
        "shortDescription": {"text": f"A changed {unit} that may need a later fix"},
        "fullDescription": {
            "text": f"The change is riskier than most in this repository, and this {unit} is among the "
            "parts of it that are most like the ones that were fixed later."
        },
        "help": {"text": "Review and test this part first. It is an estimate from history, not a found bug."},
        "defaultConfiguration": {"level": "note"},
        "properties": {"precision": "low", "tags": ["reliability"]},
    }


def _build_result(annotation: Annotation) -> dict[str, Any]:
    # One changed line, since a pull request shows a result only if all of it lies in the diff.
    region = {"startLine": annotation.line, "startColumn": 1, "endLine": annotation.line, "endColumn": 2}
    artifact = {"uri": quote(os.fsencode(annotation.file))}
    return {
        "ruleId": annotation.rule_id,
        "level": annotation.severity,
        "message": _build_message(annotation.message),
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        # GitHub's upload action computes `primaryLocationLineHash` itself, and warns of any other value.
        "partialFingerprints": {"foreshock/v1": annotation.fingerprint},
        "properties": {} if annotation.risk is None else {"risk": annotation.risk},
    }


def _build_message(text: str) -> dict[str, str]:
    return {"text": text.translate(_MESSAGE_ESCAPES)}
