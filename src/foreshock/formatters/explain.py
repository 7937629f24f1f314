"""The result of `explain` as text."""

from collections.abc import Iterator, Sequence

from foreshock.formatters.columns import format_paragraph
from foreshock.formatters.phrases import format_count, truncate_text
from foreshock.formatters.terminal import format_subject_line
from foreshock.reporting.explain_records import CommitReference, LocationHistory, PastFix

MAX_ENTRIES = 20
MAX_CAUSES = 3


def render_location_history(history: LocationHistory) -> str:
    """Render `history` as a summary line, followed by its newest fixes and reverts."""
    location = truncate_text(history.file)
    if name := history.block or history.symbol:
        location += f":{history.start_line}-{history.end_line}  {truncate_text(name)}"
    fix_count = "1 fix" if len(history.fixes) == 1 else f"{len(history.fixes):,} fixes"
    counts = f"{fix_count} and {format_count(len(history.reverts), 'revert')}"
    lines = [location, f"{counts} in {format_count(history.change_count, 'change')}."]
    lines += map(format_paragraph, history.notes)
    lines += (*_render_entries("Fixes", history.fixes), *_render_entries("Reverts", history.reverts))
    return "\n".join(lines)


def _render_entries(heading: str, entries: Sequence[PastFix]) -> Iterator[str]:
    if entries:
        yield from ("", heading)
    for entry in entries[:MAX_ENTRIES]:
        yield _format_commit("  ", entry)
        yield from (_format_commit("    traced to ", cause) for cause in entry.inducing[:MAX_CAUSES])
        if len(entry.inducing) > MAX_CAUSES:
            yield f"    and to {len(entry.inducing) - MAX_CAUSES:,} more"
    if len(entries) > MAX_ENTRIES:
        yield f"  and {len(entries) - MAX_ENTRIES:,} earlier; `--format json` lists them all"


def _format_commit(prefix: str, reference: CommitReference) -> str:
    return format_subject_line(f"{prefix}{reference.commit[:10]}  {reference.date}  ", reference.subject)
