from math import log2
from types import SimpleNamespace

import numpy as np
import pytest

from foreshock.features.content.block_deltas import DELTA_FEATURES, compute_deltas
from foreshock.features.content.block_edits import EDIT_FEATURES, MAX_COMPARED_CHARACTERS
from foreshock.features.content.block_metrics import CODE_FEATURES, compute_code_metrics
from foreshock.languages.terraform import parse_outline


def parse_block(text):
    return parse_outline(text.encode()).blocks[0]


def wrap_in_resource(*lines):
    return "\n".join(['resource "t" "n" {', *lines, "}"])


def build_summaries(feature_id, total, mean, maximum):
    return {feature_id: total, f"{feature_id}_mean": mean, f"{feature_id}_max": maximum}


KEYWORDS = ("resource", "data", "module", "variable", "output", "locals", "provider", "terraform")

EXAMPLES = [
    (wrap_in_resource("a = x == 1", "b = x < 2 != (y >= 3)"), build_summaries("comparisons", 4, 2, 3)),
    (wrap_in_resource("a = !x && y || z", "b = x"), build_summaries("logical_operators", 3, 1.5, 3)),
    (wrap_in_resource("a = -1", "b = x * 2 % y.*.z"), build_summaries("arithmetic_operators", 3, 1.5, 2)),
    (
        wrap_in_resource("a = x ? [for y in z : y if y] : []", 'b = "%{ if x }y%{ endif }"'),
        build_summaries("conditions", 3, 1.5, 2) | build_summaries("complexity", 6, 3, 4),
    ),
    (
        wrap_in_resource(
            "a = { for k, v in x : k => [for w in v : w] }", 'b = "%{ for y in x }z%{ endfor }"'
        ),
        build_summaries("loops", 3, 1.5, 2) | build_summaries("names", 9, 4.5, 7),
    ),
    (
        wrap_in_resource("a = try(lookup(x, 1, 2), f())", "b = can(list(1))"),
        build_summaries("calls", 5, 2.5, 3)
        | build_summaries("arguments", 7, 1.4, 3)
        | {"lookup_calls": 1, "guard_calls": 2, "deprecated_calls": 1},
    ),
    ('variable "v" {\ntype = list(map(string))\n}', {"calls": 2, "deprecated_calls": 0}),
    (
        wrap_in_resource("a = x[0][y].z.0", "b = [x.*.y, x[*].y]"),
        build_summaries("index_accesses", 2, 1, 2)
        | build_summaries("splats", 2, 1, 2)
        | build_summaries("references", 5, 2.5, 3),
    ),
    (
        wrap_in_resource("a = [[1, 2, 3], [for x in y : x]]", "b = 1"),
        build_summaries("tuples", 3, 1.5, 3) | build_summaries("tuple_elements", 6, 2, 3),
    ),
    (
        wrap_in_resource("a = { b = {}, c = 1, d = 2 }", "e = { for x in y : x => x }"),
        build_summaries("objects", 3, 1.5, 2)
        | build_summaries("object_entries", 4, 4 / 3, 3)
        | {"attributes": 2},
    ),
    (
        wrap_in_resource('a = "${x} é ${"${y}"}"', 'b = "plain"'),
        {"templates": 2, "templates_mean": 1, "strings": 2} | build_summaries("string_length", 8, 4, 5),
    ),
    (
        wrap_in_resource("a = <<eot\n${f(x)}\n\ntwo\n\neot", "b = <<E\none\nE", "c = 1", "d = 2"),
        {"heredocs": 2, "heredocs_mean": 0.5, "calls": 0, "strings": 2}
        | build_summaries("heredoc_lines", 4, 2, 3),
    ),
    (
        wrap_in_resource('a = ["", "*", "*", "s3:*", "${x}:*", 1.5, true, null]'),
        {"literals": 8, "empty_strings": 1, "star_strings": 2, "wildcard_suffixes": 2},
    ),
    (
        wrap_in_resource(
            "a = [var.a, var.a, local.b, each.key, module.c.d, data.e.f.g, hcloud_h.i.j]", "b = { aws_k = 1 }"
        ),
        {"variable_references": 2}
        | {f"{kind}_references": 1 for kind in ("local", "each", "module", "data", "resource")},
    ),
    (
        wrap_in_resource(
            "count = 1", "provider = hcloud.a", "depends_on = [a.b, c.d]", "e {\ncount = 1\nconnection {}\n}"
        ),
        {"meta_arguments": 4, "provider_references": 1, "explicit_dependencies": 2},
    ),
    (
        wrap_in_resource('dynamic "a" {', "content {", 'description = "b"', "}", "}"),
        {"nested_blocks": 2, "dynamic_blocks": 1, "has_description": 1}
        | {"nested_lines_min": 3, "nested_lines_mean": 4, "nested_lines_max": 5},
    ),
    (
        wrap_in_resource("// a", "", "b = 1 # c", 'd = "http://e/#f"', "/* g", "*/"),
        {"block_lines": 8, "code_lines": 4, "blank_or_comment_lines": 5},
    ),
    (
        wrap_in_resource("a = var.b # c", 'd = "e ${f[*].0} "'),
        {"tokens": 23, "tokens_min": 5, "tokens_mean": 9, "tokens_max": 13},
    ),
    (
        "# above\na {\n  a = a # beside\n  bc = d\n}",
        {
            "text_entropy": log2(10) - (3 * log2(3) + 2) / 10,
            "text_entropy_min": log2(3) - 2 / 3,
            "text_entropy_mean": (log2(3) - 2 / 3 + 2) / 2,
            "text_entropy_max": 2,
        },
    ),
    *[(f"{kind} {{}}", {f"is_{other}": other == kind for other in KEYWORDS}) for kind in KEYWORDS],
]


def compute_metrics_by_id(text):
    return dict(
        zip(
            [feature.id for feature in CODE_FEATURES],
            np.asarray(compute_code_metrics(parse_block(text).content)),
            strict=True,
        )
    )


@pytest.mark.parametrize(("text", "expected"), EXAMPLES, ids=[next(iter(ids)) for _, ids in EXAMPLES])
def test_code_metrics_match_examples(text, expected):
    values = compute_metrics_by_id(text)
    assert {feature_id: values[feature_id] for feature_id in expected} == pytest.approx(
        {feature_id: float(n) for feature_id, n in expected.items()}
    )


def test_every_code_metric_has_a_nonzero_example():
    covered_ids = {feature_id for _, expected in EXAMPLES for feature_id, value in expected.items() if value}
    assert covered_ids == {feature.id for feature in CODE_FEATURES}
    assert (
        len(CODE_FEATURES)
        == len({feature.study_column for feature in CODE_FEATURES})
        == len(covered_ids)
        == 101
    )


def test_summaries_of_empty_series_are_zero():
    assert {feature_id for feature_id, value in compute_metrics_by_id("a {}").items() if value} == {
        "block_lines",
        "code_lines",
        "tokens",
        "text_entropy",
    }


def make_edit(before, after, added=(), deleted=(), file_added_count=0, file_deleted_count=0):
    return SimpleNamespace(
        before=before and parse_block(before),
        after=parse_block(after),
        added_code=list(added),
        deleted_code=list(deleted),
        file_added_count=file_added_count,
        file_deleted_count=file_deleted_count,
    )


def compute_values_by_id(features, edit):
    return {feature.id: feature.compute(edit) for feature in features}


def test_size_features_of_edited_block():
    edit = make_edit(
        wrap_in_resource("ab = 1", "c = 2 # x"),
        wrap_in_resource("ba = 1", "c=2", "d = 3"),
        [b"ba=1", b"d=3"],
        [b"ab=1"],
        8,
        2,
    )
    assert {
        feature_id: value for feature_id, value in compute_values_by_id(EDIT_FEATURES, edit).items() if value
    } == {
        "lines_added": 2,
        "lines_deleted": 1,
        "churn": 3,
        "lines_before": 4,
        "relative_added": 0.5,
        "relative_deleted": 0.25,
        "relative_churn": 0.75,
        "share_of_file_added": 0.25,
        "share_of_file_deleted": 0.5,
        "edit_distance": 4,
    }


def test_size_features_of_new_block():
    values = compute_values_by_id(
        EDIT_FEATURES, make_edit(None, "a {\n b = 1\n}", [b"b=1"], file_added_count=1)
    )
    assert (values["lines_before"], values["relative_churn"], values["edit_distance"]) == (0, 0, 6)


def test_edit_distance_of_oversized_block_is_changed_line_length():
    filler = f'a = "{"x" * MAX_COMPARED_CHARACTERS}"'
    edit = make_edit(
        wrap_in_resource(filler, "b = 1"), wrap_in_resource(filler, "b = 22"), [b"b=22"], [b"b=1"]
    )
    assert compute_values_by_id(EDIT_FEATURES, edit)["edit_distance"] == 4


@pytest.mark.parametrize(
    ("flag", "line", "non_matching_line"),
    [
        ("default", b"default=1", b"is_default=true"),
        ("type", b"type=string", b'instance_type="a"'),
        ("value", b"tag={key=1,value=2}", b"max_value=1"),
        ("version", b'version=">=1.2,<2.0.1"', b'address="10.0.0.1"'),
        ("meta_argument", b"count=1", b"account_id=1"),
        ("meta_argument", b'provisioner"file"{', b'providers_url="a"'),
    ],
)
def test_line_flags_match_whole_attribute_names(flag, line, non_matching_line):
    def get_set_flags(added, deleted):
        values = compute_values_by_id(
            EDIT_FEATURES, make_edit("a {}", "a {}", [b"x=1", added], [b"x=2", deleted])
        )
        return {
            feature_id
            for feature_id, value in values.items()
            if value and feature_id.startswith(("adds_", "deletes_"))
        }

    assert get_set_flags(line, non_matching_line) == {f"adds_{flag}"}
    assert get_set_flags(non_matching_line, line) == {f"deletes_{flag}"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [("", "a", (1, 0)), ("a", "", (0, 1)), ("a", "b", (1, 1)), ("a", "a", (0, 0))],
)
def test_description_flags_detect_additions_and_deletions(before, after, expected):
    values = compute_values_by_id(
        EDIT_FEATURES,
        make_edit(*[wrap_in_resource(text and f'description = "{text}"') for text in (before, after)]),
    )
    assert (values["adds_description"], values["deletes_description"]) == expected


@pytest.mark.parametrize("before", [None, wrap_in_resource("a = x ? f(1) : [2]")])
def test_delta_is_new_metric_minus_old_metric(before):
    assert len(DELTA_FEATURES) == 91
    for after, _ in EXAMPLES:
        edit = make_edit(before, after)
        new_metrics, old_metrics = (
            compute_metrics_by_id(after),
            compute_metrics_by_id(before) if before else {},
        )
        metric_ids = [feature.id.removesuffix("_delta") for feature in DELTA_FEATURES]
        expected = [new_metrics[feature_id] - old_metrics.get(feature_id, 0) for feature_id in metric_ids]
        assert list(compute_values_by_id(DELTA_FEATURES, edit).values()) == expected
        np.testing.assert_array_equal(compute_deltas(edit), expected)
