"""Terraform that OpenTofu accepts has blocks."""

import json

import pytest

from foreshock.languages.terraform import parse_outline
from foreshock.languages.terraform.blocks import TerraformParseError

VALUES = [
    "1e6",
    "[1E-3, 2e+2]",
    '"${1e6} bytes"',
    "{\n    0 = 1\n    -1 = 2\n  }",
    "{\n    a = b\n    (var.key) = 2\n  }",
    "{\n    a = b # note\n(var.key) = 2\n  }",
    "<<ÉOT\n}\nÉOT",
    "<<-終\n    ${var.key}\n  終",
]


def list_blocks(text, path="main.tf"):
    return [block[:3] for block in parse_outline(text.encode(), path).blocks]


@pytest.mark.parametrize("value", VALUES)
def test_valid_expressions_that_the_grammar_rejects_have_blocks(value):
    last_line = 3 + value.count("\n")
    blocks = list_blocks(f'locals {{\n  x = {value}\n}}\noutput "a" {{\n  value = 1\n}}\n')
    assert blocks == [("locals", 1, last_line), ("output.a", last_line + 1, last_line + 3)]


def test_a_masked_token_keeps_its_value_and_references():
    first, second = (
        parse_outline(b"locals {\n  x = var.a * %s\n}\n" % number).blocks[0].content
        for number in (b"1e6", b"1e7")
    )
    assert first.normalized_content != second.normalized_content
    assert first.references == {"variable.a"}


def test_an_unparsable_expression_costs_only_its_own_metrics():
    text = b'locals {\n  x = f(1 @ 2)\n  y = var.a\n}\noutput "a" {\n  value = var.b\n}\n'
    references = [block.content.references for block in parse_outline(text).blocks]
    assert references == [{"variable.a"}, {"variable.b"}]


@pytest.mark.parametrize("path", ["main.tf.json", "main.tofu.json"])
def test_json_has_the_blocks_of_the_native_syntax(path):
    document = {
        "//": "A comment",
        "resource": {"a": {"b": {"name": 'say "${lookup(var.m, "k")}"\n', "size": 1e20}, "c": {}}},
        "provider": {"aws": [{"region": "a"}, {"alias": "b"}]},
        "locals": {"tags": {"a:b": [1, None]}},
    }
    blocks = parse_outline(json.dumps(document, indent=2).encode(), path).blocks
    addresses = ["resource.a.b", "resource.a.c", "provider.aws", "provider.aws#2", "locals"]
    assert [block.address for block in blocks] == addresses
    assert (blocks[0].start_line, blocks[0].end_line) == (5, 8)
    assert blocks[0].content.references == {"variable.m"}
    assert [block[0] for block in list_blocks(json.dumps(document), path)] == addresses


def test_json_variable_values_are_blocks():
    assert list_blocks('{\n"region": "a"\n}', "a.tfvars.json") == [("value.region", 2, 2)]


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"resource": 1}', '{"locals": ' + "[" * 5000 + "]" * 5000 + "}"]
)
def test_invalid_json_is_a_parse_error(text):
    with pytest.raises(TerraformParseError):
        list_blocks(text, "main.tf.json")


def test_a_comment_about_sops_does_not_mark_a_file_as_encrypted():
    with pytest.raises(TerraformParseError) as error:
        list_blocks("# ENC[AES256_GCM,data:abcd]\nlocals {\n")
    assert not error.value.is_encrypted
