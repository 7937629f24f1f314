"""Renders the result of `trace` as text."""

from itertools import groupby

from foreshock.formatters.terminal import escape_text, format_subject_line
from foreshock.reporting.trace_records import Trace

MAX_LINE_NUMBERS = 8
MIN_EXPLAINED_PROBABILITY = 0.05


def render_trace(trace: Trace) -> str:
    """Render the blamed commits and lines of `trace`, its candidates, a trailer and the skipped files."""
    lines = [f"{trace.fix[:10]} blames{':' if trace.inducing else ' nothing.'}"]
    for commit in trace.inducing:
        lines.append(format_subject_line(f"  {commit.commit[:10]}  ", commit.subject))
        for path, blamed_lines in groupby(commit.lines, lambda line: line.file):
            line_numbers = [str(line.line) for line in blamed_lines]
            omitted_count = len(line_numbers) - MAX_LINE_NUMBERS
            suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
            lines.append(f"      {path}:{','.join(line_numbers[:MAX_LINE_NUMBERS])}{suffix}")
    if trace.candidates:
        lines += ["", "Candidates:"]
        for candidate in trace.candidates:
            prefix = f"  {candidate.probability:4.0%}  {candidate.commit[:10]}  "
            lines.append(format_subject_line(prefix, candidate.subject))
            if candidate.probability >= MIN_EXPLAINED_PROBABILITY or candidate is trace.candidates[0]:
                lines += [f"          {phrase}" for phrase in candidate.evidence]
        top = trace.candidates[0]
        lines += ["", "Trailer for the first candidate:", f'Fixes: {top.commit[:12]} ("{top.subject}")']
    lines += [f"Skipped {path}: {reason}" for path, reason in trace.skipped.items()]
    return "\n".join(map(escape_text, lines))
