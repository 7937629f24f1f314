"""Reasons that describe an edit itself."""

from foreshock.diff_analysis.records import BlockEdit
from foreshock.findings.phrases import format_names
from foreshock.history.changes import FileChange
from foreshock.scoring.records import Reason

MIN_LOCATION_LINES = 25
MIN_CHANGE_LINES = 20
"""A reviewer sees a smaller size at a glance, so it is not stated."""
MIN_LARGEST_FILE_SHARE = 0.25
"""A file with a smaller share of the added lines is not named."""


def format_line_count(count: int) -> str:
    """Format `count` with the noun `line`."""
    return f"{count:,} line{'s' * (count != 1)}"


def describe_size(added_line_count: int, is_new: bool) -> list[Reason]:
    """State the substantive `added_line_count` of a file, block or symbol, if it is large."""
    if added_line_count < MIN_LOCATION_LINES:
        return []
    lines = f"{added_line_count:,} lines of code"
    return [Reason("fresh_lines", f"New, with {lines}." if is_new else f"Adds or rewrites {lines}.")]


def describe_change_size(files: list[FileChange]) -> list[Reason]:
    """State how much code `files` gain, and where, if it is much."""
    files = [file for file in files if file.added_line_count]
    if (total := sum(file.added_line_count for file in files)) < MIN_CHANGE_LINES:
        return []
    largest = max(files, key=lambda file: file.added_line_count)
    location = largest.path
    if len(files) > 1:
        location = f"{len(files):,} files"
        if largest.added_line_count >= MIN_LARGEST_FILE_SHARE * total:
            location += f", {largest.added_line_count:,} of them in {largest.path}"
    return [Reason("fresh_lines", f"Adds or rewrites {total:,} lines of code in {location}.")]


def describe_block_edit(edit: BlockEdit) -> list[Reason]:
    """Name the references and arguments that `edit` adds to an existing block or removes from it."""
    if edit.before is None:
        return []
    before, after, reasons = edit.before.content, edit.after.content, []
    # A variable's validation refers to the variable itself.
    new_addresses = after.references - before.references - {edit.after.address}
    if references := sorted(map(_format_reference, new_addresses)):
        reasons.append(Reason("new_references", f"Now depends on {format_names(references)}."))
    clauses = [
        f"{verb} {format_names(names)}"
        for verb, names in (
            ("sets", _list_outermost(after.attributes - before.attributes)),
            ("no longer sets", _list_outermost(before.attributes - after.attributes)),
        )
        if names
    ]
    if clauses:
        text = ", and ".join(clauses)
        reasons.append(Reason("new_attributes", f"Now {text}." if text[0] == "s" else f"N{text[1:]}."))
    return reasons


def _format_reference(address: str) -> str:
    """Return the block `address` as an expression spells it."""
    kind, _, name = address.partition(".")
    return {"variable": f"var.{name}", "resource": name}.get(kind, address)


def _list_outermost(dotted_names: frozenset[str]) -> list[str]:
    return sorted(name for name in dotted_names if name.rpartition(".")[0] not in dotted_names)
