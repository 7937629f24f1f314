"""An assessment as the annotations, summary and outputs of a GitHub Actions step."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from foreshock.errors import ForeshockError
from foreshock.formatters import markdown, phrases
from foreshock.formatters.annotations import list_annotations
from foreshock.formatters.terminal import escape_text
from foreshock.scoring.records import Assessment

COMMANDS_BY_SEVERITY = {"error": "error", "warning": "warning", "note": "notice"}
MAX_ANNOTATIONS = 50
"""GitHub shows no more for one job."""

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_workflow_step(assessment: Assessment) -> str:
    """Write the job summary and step outputs of `assessment`, and return its annotations."""
    write_job_files(assessment, os.environ)
    return render_annotations(assessment)


def render_annotations(assessment: Assessment) -> str:
    """Render `assessment` as a summary line followed by workflow commands."""
    title = phrases.format_title(assessment)
    lines = [" ".join([f"{title}.", *phrases.list_summary_sentences(assessment)])]
    if assessment.gate and assessment.gate.failed:
        lines.append(
            _format_command(
                "error", phrases.truncate_text(phrases.format_gate_result(assessment)), title=title
            )
        )
    for annotation in list_annotations(assessment)[:MAX_ANNOTATIONS]:
        # GitHub needs the exact path. CR and LF are percent-encoded later, and a tab is harmless.
        file = re.sub(r"[^\t\r\n]+", lambda match: escape_text(match[0]), annotation.file)
        line = str(annotation.line)
        lines.append(
            _format_command(
                COMMANDS_BY_SEVERITY[annotation.severity],
                annotation.message,
                file=file,
                line=line,
                endLine=line,
                title=f"foreshock: {annotation.rule_id}" if annotation.risk is None else title,
            )
        )
    return "\n".join(lines) + "\n"


def _format_command(name: str, message: str, **properties: str) -> str:
    parameters = ",".join(f"{key}={value.translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{name} {parameters}::{message.translate(_MESSAGE_ESCAPES)}"


def write_job_files(assessment: Assessment, environ: Mapping[str, str]) -> None:
    """Write the job summary and step outputs of `assessment` to the files that `environ` names, if any."""
    append_summary(assessment, environ)
    change = assessment.change
    outputs = {"level": change.level, "risk": change.risk, "percentile": change.percentile}
    lines = (f"{name}={'' if value is None else value}\n" for name, value in outputs.items())
    _append_unless_duplicate(environ, "GITHUB_OUTPUT", "".join(lines))


def append_summary(assessment: Assessment, environ: Mapping[str, str]) -> bool:
    """Append `assessment` to the job summary. Return False if `environ` names no summary file."""
    return _append_unless_duplicate(
        environ, "GITHUB_STEP_SUMMARY", f"\n{markdown.render_markdown(assessment)}"
    )


def _append_unless_duplicate(environ: Mapping[str, str], variable: str, text: str) -> bool:
    """Append `text` to the file that `variable` names, unless `score` or `comment` just wrote it."""
    if not environ.get(variable):
        return False
    try:
        with Path(environ[variable]).open("a+b") as file:
            file.seek(0)
            if not file.read().endswith(text.encode()):
                file.write(text.encode())
    except OSError as error:
        raise ForeshockError(
            f"cannot write to {variable}: {error}",
            "in a container, mount that file; outside a workflow, unset the variable",
        ) from error
    return True
