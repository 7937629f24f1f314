"""The size and type of an edit to a Terraform block, after Begoug et al. (MSR 2024)."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from foreshock.diff_analysis.records import BlockEdit
from foreshock.features.declaration import Feature
from foreshock.languages.terraform.blocks import Block

MAX_COMPARED_CHARACTERS = 20_000
"""An edit distance takes quadratic time: about 10 ms at this length."""


def _compute_edit_distance(edit: BlockEdit) -> float:
    after = edit.after.content.metrics.stripped_text
    before = edit.before.content.metrics.stripped_text if edit.before else ""
    if min(len(before), len(after)) > MAX_COMPARED_CHARACTERS:
        return max(sum(map(len, edit.added_code)), sum(map(len, edit.deleted_code)))
    return OSA.distance(before, after)


def _count_churn(edit: BlockEdit) -> int:
    return len(edit.added_code) + len(edit.deleted_code)


def _count_old_lines(edit: BlockEdit) -> int:
    return edit.before.content.metrics.line_count if edit.before else 0


def _compute_ratio(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else 0.0


_SIZE: tuple[Feature[BlockEdit], ...] = (
    Feature(
        "lines_added",
        "size",
        "Lines added, excluding blank lines, comments and descriptions",
        lambda edit: len(edit.added_code),
        study_column="additions",
    ),
    Feature(
        "lines_deleted",
        "size",
        "Lines deleted, with the same exclusions",
        lambda edit: len(edit.deleted_code),
        study_column="deletions",
    ),
    Feature(
        "churn",
        "size",
        "Lines added and deleted",
        _count_churn,
        study_column="churn_size",
    ),
    Feature(
        "lines_before",
        "size",
        "`block_lines` before the change; 0 for a new block",
        _count_old_lines,
        study_column="size_block_before_change",
    ),
    Feature(
        "relative_added",
        "size",
        "`lines_added` divided by `lines_before`; 0 for a new block",
        lambda edit: _compute_ratio(len(edit.added_code), _count_old_lines(edit)),
        study_column="additions_normalized",
    ),
    Feature(
        "relative_deleted",
        "size",
        "`lines_deleted` divided by `lines_before`",
        lambda edit: _compute_ratio(len(edit.deleted_code), _count_old_lines(edit)),
        study_column="deletions_lines_normalized",
    ),
    Feature(
        "relative_churn",
        "size",
        "`churn` divided by `lines_before`",
        lambda edit: _compute_ratio(_count_churn(edit), _count_old_lines(edit)),
        study_column="churn_size_normalized",
    ),
    Feature(
        "share_of_file_added",
        "size",
        "The block's fraction of the lines added to its file",
        lambda edit: _compute_ratio(len(edit.added_code), edit.file_added_count),
        study_column="additions_diffusion",
    ),
    Feature(
        "share_of_file_deleted",
        "size",
        "The block's fraction of the lines deleted from its file",
        lambda edit: _compute_ratio(len(edit.deleted_code), edit.file_deleted_count),
        study_column="deletions_diffusion",
    ),
    Feature(
        "edit_distance",
        "size",
        "Optimal string alignment distance, excluding comments and whitespace",
        _compute_edit_distance,
        study_column="damerau_levenshtein_code_change_distance",
        deviation="A transposed pair is not edited again, which is much faster. Above "
        f"{MAX_COMPARED_CHARACTERS:,} characters it is the length of the changed lines",
    ),
)


def _declare_line_flags(
    id_suffix: str, study_name: str, attribute: str, pattern: bytes, deviation: str = ""
) -> Iterator[Feature[BlockEdit]]:
    """Yield the indicators of an added and of a deleted line that matches `pattern`."""
    search = re.compile(pattern, re.MULTILINE).search
    yield Feature(
        f"adds_{id_suffix}",
        "edit",
        f"1 if an added line sets {attribute}",
        lambda edit: bool(search(b"\n".join(edit.added_code))),
        study_column=f"additions_contains_{study_name}_change",
        deviation=deviation,
    )
    yield Feature(
        f"deletes_{id_suffix}",
        "edit",
        f"1 if a deleted line set {attribute}",
        lambda edit: bool(search(b"\n".join(edit.deleted_code))),
        study_column=f"deletions_contains_{study_name}_change",
    )


def _get_descriptions(block: Block | None) -> set[bytes]:
    return set(block.content.metrics.descriptions) if block else set()


def _build_assignment_pattern(name: bytes) -> bytes:
    """Return the pattern of `name=` at the start of a line or entry. A literal prefix makes it fast."""
    return rb"%s=(?<![^\n{,]%s=)" % (name, name)


_VERSION = rb"(?:~>|[<>!]=|[<>=])?\d+\.\d+(?:\.\d+)?"

_FLAGS: tuple[Feature[BlockEdit], ...] = (
    *_declare_line_flags(
        "default",
        "default",
        "a `default`",
        _build_assignment_pattern(b"default"),
        "`is_default =` does not match",
    ),
    *_declare_line_flags(
        "type", "type", "a `type`", _build_assignment_pattern(b"type"), "`instance_type =` does not match"
    ),
    *_declare_line_flags(
        "value",
        "value_output",
        "a `value`",
        _build_assignment_pattern(b"value"),
        "`max_value =` does not match",
    ),
    *_declare_line_flags("version", "versioning", "a version", rb'="%s(?:,%s)?"' % (_VERSION, _VERSION)),
    *_declare_line_flags(
        "meta_argument",
        "meta_args",
        "a meta-argument",
        rb'^(?:(?:count|for_each|depends_on|provider)=|(?:lifecycle|connection)\{|provisioner")',
        "`account_id` does not match `count`",
    ),
    Feature(
        "adds_description",
        "edit",
        "1 if the block has a description that it lacked before",
        lambda edit: bool(_get_descriptions(edit.after) - _get_descriptions(edit.before)),
        study_column="additions_contains_description_change",
        deviation="The study's value is always 0, because it searches lines that exclude descriptions",
    ),
    Feature(
        "deletes_description",
        "edit",
        "1 if one of its descriptions is deleted or reworded",
        lambda edit: bool(_get_descriptions(edit.before) - _get_descriptions(edit.after)),
        study_column="deletions_contains_description_change",
    ),
)

EDIT_FEATURES: tuple[Feature[BlockEdit], ...] = (*_SIZE, *_FLAGS)
