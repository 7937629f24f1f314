"""Content features of the substantive lines that a commit adds to a Terraform block."""

import re

from foreshock.features.content.contexts import BlockContentContext
from foreshock.features.declaration import Feature

_VERSION = re.compile(rb"(?:version=\"|ref=)[^\d\n]{0,4}(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?")
_REFERENCE = re.compile(rb"\b(?:var|local|module|data|each)\.")


def _classify_version_change(context: BlockContentContext) -> int:
    """Return 3, 2 or 1 if a pinned version's major, minor or patch component changes, otherwise 0."""
    before, after = (
        _VERSION.search(b"\n".join(lines)) for lines in (context.edit.deleted_code, context.edit.added_code)
    )
    if not before or not after:
        return 0
    return next((3 - index for index in range(3) if before[index + 1] != after[index + 1]), 0)


def _count_new_references(context: BlockContentContext) -> int:
    before, references = context.edit.before, context.edit.after.content.references
    return len(references - before.content.references if before else references)


def _count_loops(context: BlockContentContext) -> int:
    return sum(map(context.text.count, (b"[for", b"{for", b"\nfor", b"count="))) + context.text.startswith(
        b"for"
    )


def _has_default_assignment(lines: list[bytes]) -> bool:
    return any(line.startswith(b"default=") for line in lines)


BLOCK_CONTENT_FEATURES: tuple[Feature[BlockContentContext], ...] = (
    Feature(
        "fresh_lines",
        "size",
        "Substantive added lines",
        lambda context: len(context.lines),
    ),
    Feature(
        "fresh_characters",
        "size",
        "Characters in substantive added lines, excluding whitespace",
        lambda context: sum(map(len, context.lines)),
    ),
    Feature(
        "unique_characters",
        "size",
        "`fresh_characters`, each line divided by its occurrences in the commit",
        lambda context: sum([len(line) / context.line_occurrences[line] for line in context.lines]),
    ),
    Feature(
        "longest_fresh_line",
        "size",
        "Characters in the longest of `fresh_lines`",
        lambda context: max(map(len, context.lines), default=0),
    ),
    Feature(
        "replaced_lines",
        "size",
        "Lines deleted and not moved",
        lambda context: len(context.edit.deleted_lines),
    ),
    Feature(
        "share_of_commit",
        "size",
        "Its fraction of the commit's `fresh_characters`",
        lambda context: sum(map(len, context.lines)) / max(context.commit_character_count, 1),
    ),
    Feature(
        "is_new",
        "terraform",
        "1 if the commit creates the block",
        lambda context: context.edit.before is None,
    ),
    Feature(
        "new_references",
        "terraform",
        "Addresses that it references for the first time",
        _count_new_references,
    ),
    Feature(
        "fresh_references",
        "terraform",
        "Uses of var, local, module, data and each in `fresh_lines`",
        lambda context: len(_REFERENCE.findall(context.text)),
    ),
    Feature(
        "fresh_conditions",
        "terraform",
        "Conditionals in `fresh_lines`",
        lambda context: context.text.count(b"?"),
    ),
    Feature(
        "fresh_loops",
        "terraform",
        "Uses of for, for_each and count in `fresh_lines`",
        _count_loops,
    ),
    Feature(
        "fresh_calls",
        "terraform",
        "Opening parentheses in `fresh_lines`",
        lambda context: context.text.count(b"("),
    ),
    Feature(
        "fresh_indexes",
        "terraform",
        "Opening brackets in `fresh_lines`",
        lambda context: context.text.count(b"["),
    ),
    Feature(
        "fresh_templates",
        "terraform",
        "Interpolations in `fresh_lines`",
        lambda context: context.text.count(b"${"),
    ),
    Feature(
        "new_attributes",
        "terraform",
        "Attributes that the block did not have",
        lambda context: len(context.new_attributes),
    ),
    Feature(
        "changes_default",
        "terraform",
        "1 if it changes a default value",
        lambda context: (
            _has_default_assignment(context.edit.deleted_code)
            and _has_default_assignment(context.edit.added_code)
        ),
    ),
    Feature(
        "version_bump",
        "terraform",
        "3 for a major change of a pinned version, 2 for minor, 1 for patch",
        _classify_version_change,
    ),
)
