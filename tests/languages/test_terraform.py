import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.languages.registry import is_terraform
from foreshock.languages.terraform import file_parser, parse_cache, parse_outline
from foreshock.languages.terraform.attribute_reuse import parse_reusing_attributes
from foreshock.languages.terraform.blocks import TerraformParseError
from foreshock.languages.terraform.parser import MAX_BYTES, MAX_NESTING


def parse_text(text):
    return parse_outline(text.encode() if isinstance(text, str) else text)


def list_block_locations(text):
    return [block[:3] for block in parse_text(text).blocks]


def parse_single_block(text):
    (block,) = parse_text(text).blocks
    return block.content


@pytest.mark.parametrize(
    "path", ["main.tf", "a/b.tofu", "terragrunt.hcl", "live/env.hcl", "prod.auto.tfvars"]
)
def test_is_terraform_accepts_terraform_paths(path):
    assert is_terraform(path)


@pytest.mark.parametrize("path", ["a/.terraform.lock.hcl", "main.json", "image.pkr.hcl", "tf", "a.tftpl"])
def test_is_terraform_rejects_other_paths(path):
    assert not is_terraform(path)


def test_import_does_not_load_tree_sitter():
    modules = "foreshock.languages.registry, foreshock.languages.terraform"
    check = f"import sys, {modules}; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(
    "contents",
    [
        'policy = <<EOF\n{\n"a": {\n}\n}\nresource "not" "one" {\n}\nEOF',
        "script = <<-eot\n  # }\n  eot",
        'url = "https://example.org/#}"',
        'name = "${join("}", [for x in var.y : "${x}-%{ if x }a%{ endif }"])}"',
        'arn = provider::aws::arn_parse("a")',
        "/*\n}\n*/",
        "inner {\n}\ntags = {\n}",
        'count = "${var.on ? 1 : 0}"\nids = ["${aws_a.b.*.id}"]',
        'tags {\n"Name" = "a",\n"k8s.io/${var.b}" = "c"\n}',
        'tags { a = "b", c.d = ["e", "f"] }',
        'spec = {\nannotations {\n"a" = "b"\n}\n}',
    ],
)
def test_block_boundaries_follow_terraform_syntax(contents):
    end = contents.count("\n") + 3
    text = f'resource "a" "b" {{\n{contents}\n}}\nlocals {{}}\n'
    assert list_block_locations(text) == [("resource.a.b", 1, end), ("locals", end + 1, end + 1)]


def test_any_keyword_and_unquoted_labels_are_accepted():
    text = 'moved { from = a.b }\ncheck "c" {}\nresource a b {}\nnovel "x" y "z" {}\n'
    assert [block.address for block in parse_text(text).blocks] == [
        "moved",
        "check.c",
        "resource.a.b",
        "novel.x.y.z",
    ]


def test_top_level_attributes_are_blocks():
    text = 'region = "eu"\n\ninclude "root" {\n}\ninputs = {\n  a = 1\n}\n'
    assert list_block_locations(text) == [
        ("value.region", 1, 1),
        ("include.root", 3, 4),
        ("value.inputs", 5, 7),
    ]


def test_duplicate_addresses_get_suffixes_and_share_content():
    first, second, _ = blocks = parse_text("locals {\n}\n# other\nlocals {\n}\nlocals {\n a = 1\n}\n").blocks
    assert [block.address for block in blocks] == ["locals", "locals#2", "locals#3"]
    assert first.content is second.content


CANONICAL_TEXT = '# café\nvariable "a" {\n  default = <<E\né\nE\n}\n\nlocals {\n  b = 1\n}\n'


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TEXT.replace("\n", "\r\n").encode(),
        CANONICAL_TEXT.encode("utf-8-sig"),
        CANONICAL_TEXT.encode("latin-1"),
        CANONICAL_TEXT.rstrip().encode(),
        CANONICAL_TEXT.replace("\n\n", "\n\f\n").encode(),
        CANONICAL_TEXT.replace("# café", "# a\x1c\u2028\vb").encode(),
    ],
)
def test_line_numbers_match_git(text):
    assert list_block_locations(text) == [("variable.a", 2, 6), ("locals", 8, 10)]
    assert len(parse_text(text).stripped_lines) == 10


@pytest.mark.parametrize(
    ("text", "line_count"), [("", 0), ("\n", 1), ("# a", 1), ("\ufeff", 1), ("/* a\n*/\n\n", 3)]
)
def test_file_without_blocks_has_empty_outline(text, line_count):
    assert parse_text(text) == ([], [b""] * line_count)


def test_stripped_lines_omit_comments_and_descriptions_but_keep_heredocs():
    lines = {
        'variable "a" { # why': b'variable"a"{',
        "  description = <<E": b"",
        "prose": b"",
        "E": b"",
        "  /* several": b"",
        '  lines */ url = "http://a/#b" // c': b'url="http://a/#b"',
        "  script = <<F": b"script=<<F",
        "# not a comment": b"#notacomment",
        "F": b"F",
        '  rule = { description = "d", port = 1 }': b"rule={port=1}",
        '  other_description = "e"': b'other_description="e"',
        "  inner { description = var.text }": b"inner{description=var.text}",
        "} locals {}": b"}locals{}",
    }
    assert parse_text("\n".join(lines)).stripped_lines == list(lines.values())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a{\nb=[1,2]\n}", "a {\n  b = [\n    1,\n    2,\n  ]\n}"),
        ("a {\nb = { c = 1, d = 2 }\n}", "a {\nb = {\nc = 1\nd = 2\n}\n}"),
        ('a {\nb = "${f(var.c)}"\n}', "a {\nb = f(var.c)\n}"),
        ('a {\ndescription = "${var.c}"\n}', "a {\ndescription = var.c\n}"),
        ('variable a {\ntype = "list"\n}', 'variable "a" {\ntype = list(string)\n}'),
        ("a {\ndynamic b {\n}\n}", 'a {\ndynamic "b" {\n}\n}'),
        ("a {\nb = [1, # one\n2]\n}", "a { # c\n/* d */ b = [1, 2]\n}"),
        ('a {\ndescription = "old"\nb = 1\n}', "a {\nb = 1\n}"),
        ('a {\nb = { description = "old" }\n}', 'a {\nb = { description = "new ${c}" }\n}'),
        ('resource "a" "old" {\nb = 1\n}', 'resource "a" "new" {\nb = 1\n}'),
        ('a = "${(b) ? f(\n1) : (2)}"', "a = ((b) ? f(\n1) : (2))"),
        ("a = b. # why\n  c./* too */d", "a = b.c.d"),
        ("a = <<E\n%{ if b }\n${f(1,2)}\n%{ endif }\nE", "a = <<E\n%{if b}\n${f(1, 2)}\n%{endif}\nE"),
        ("old = 1", "new = 1"),
        ("a {\nb = 1\nc = 2\n}", "a {\nc = 2\nb = 1\n}"),
        ("a {\nb = <<-E\n  c\n   d\n  E\n}", "a {\r\nb = <<-F\r\n    c\r\n     d\r\nF\r\n}"),
    ],
)
def test_cosmetic_edit_preserves_normalized_content(before, after):
    assert parse_single_block(before).normalized_content == parse_single_block(after).normalized_content


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"a b"', '"ab"'),
        ('"${a} b"', '"${a}b"'),
        ('"${a} "', "a"),
        ('"%{ if a } %{ endif }"', '"%{ if a }%{ endif }"'),
        ("[a, -b]", "[a - b]"),
        ("(a + b) * (c + d)", "a + b * c + d"),
        ("<<E\n${a} b\nE", "<<E\n${a}b\nE"),
        ("<<E\n${a}\nE", "<<E\n${b}\nE"),
        ("[1, 2]", "[2, 1]"),
        ("<<E\n# one\nE", "<<E\n# two\nE"),
        ("<<-E\na:\n  b\nE", "<<-E\na:\nb\nE"),
        ("{ description = var.a }", "{ description = var.b }"),
    ],
)
def test_semantic_edit_changes_normalized_content(before, after):
    assert (
        parse_single_block(f"a {{\nb = {before}\n}}").normalized_content
        != parse_single_block(f"a {{\nb = {after}\n}}").normalized_content
    )


def test_nested_attribute_names_are_dotted():
    text = 'a {\nport = 1\ningress {\nport = 2\n}\ndynamic "egress" {\ncontent {\nport = 3\n}\n}\n}'
    assert parse_single_block(text).attributes == {"port", "ingress", "ingress.port", "egress", "egress.port"}


def test_references_exclude_loop_variables():
    text = """a {
      b = [var.region, local.tags.name, module.net[0].id, data.aws_ami.base.id, "${hcloud_server.web.id}"]
      c = [for my_item in each.value : my_item.name]
      d = <<E
        var.prose ${var.inside}
      E
      dynamic "ebs_volume" {
        content { size = ebs_volume.value }
      }
    }"""
    assert parse_single_block(text).references == {
        "variable.region",
        "variable.inside",
        "local.tags",
        "module.net",
        "data.aws_ami.base",
        "resource.hcloud_server.web",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"a {\n}\nb {\n", "syntax error"),
        (b"a {\n}\n}\n", "syntax error"),
        (b"a {\n b = <<E\n}\nc {\n}\n", "syntax error"),
        (b"a {\n<<<<<<< HEAD\n b = 1\n=======\n}\n", "syntax error"),
        (b'{"a": 1}\n', "syntax error"),
        ("a {}".encode("utf-16"), "binary"),
        (b"\0GITCRYPT\0\x93\xfe", "git-crypt"),
        (b"$ANSIBLE_VAULT;1.1;AES256\n6231\n", "ansible-vault"),
        (b'{\n\t"data": "ENC[AES256_GCM,data:eA==,type:str]",\n\t"sops": {}\n}\n', "sops"),
        (b"#" * (MAX_BYTES + 1), "larger than"),
        (b"a =" + b" " * 1_000_000 + b"1", "spaces in a row"),
        (b"a = " + b"[" * 5000 + b"]" * 5000, "nested more than"),
        (b"a = " + b"f(" * 5000 + b")" * 5000, "nested more than"),
        (b'a = "' + b"%{if a}" * 2000 + b"%{endif}" * 2000 + b'"', "nested more than"),
        (b"a = " + b"{description=<<E\n${" * 200 + b"1" + b"}\nE\n}" * 200, "syntax error"),
        (b"a {\n" * 2000 + b"}\n" * 2000, "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_or_oversized_input_raises_parse_error(text, cause):
    with pytest.raises(TerraformParseError, match=cause) as error:
        parse_text(text)
    assert error.value.is_encrypted == (cause in ("git-crypt", "ansible-vault", "sops"))


@pytest.mark.parametrize(
    "value", ["[" * MAX_NESTING + "]" * MAX_NESTING, "a || " * 3000 + "b", "a ? 1 : " * 3000 + "2"], ids=len
)
def test_deep_nesting_within_limit_is_parsed(value):
    assert parse_single_block("a {\n" * MAX_NESTING + f"b = {value}\n" + "}\n" * MAX_NESTING).kind == "a"


def test_cache_evicts_unused_entries_by_size(monkeypatch):
    monkeypatch.setattr(parse_cache, "MAX_CACHE_BYTES", 1000)

    @parse_cache.cache_by_source(lambda source: source)
    def parse_source(source):
        return SimpleNamespace(source_size=len(source))

    frequent_result, evicted_result = parse_source(b"frequent"), parse_source(b"rare")
    for size in range(200, 210):
        parse_source(b"x" * size)
        assert parse_source(b"frequent") is frequent_result
    assert parse_source(b"rare") is not evicted_result


FRAGMENTS = [
    'resource "a" "b" {\n  c = var.d # e\n}\n',
    "locals {\n  a = <<E\n{\n}\nb {\n}\nE\n}\n",
    "locals {\nnested {\n}\nb = {\n}\n}\n",
    'locals {\n  tags {\n    "a" = { "b" = 1, c = 2 },\n  }\n}\n',
    'locals {\n  a = { "b" = 1, c = 2 }\n}\n',
    "/*\nold {\n}\n*/\n",
    "a = {\n}\n",
    "b = <<E\n}\nE\n",
    "one { line = 1 }\n",
    "# comment\n\n",
]
UNBALANCED_FRAGMENTS = ["}\n", "a {\n", "/*\n", "*/\n", "c = <<E\n", "E\n", "[0]\n", 'd = "\n', '"\n']


def summarize_outline(text):
    """Return the outline of `text` as comparable values, or None on a parse error."""
    try:
        blocks, stripped_lines = parse_text(text)
    except TerraformParseError:
        return None
    return [(*block[:3], astuple(block.content)) for block in blocks], stripped_lines


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS * 3 + UNBALANCED_FRAGMENTS), max_size=10).map("".join))
def test_incremental_parse_equals_uncached_full_parse(text):
    for fragment in FRAGMENTS:  # Fill the caches with results from other files.
        parse_text(fragment)
    incremental_summary = summarize_outline(text)
    parse_cache.clear_parse_caches()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(file_parser, "_parse_segments", lambda source: None)
        assert summarize_outline(text) == incremental_summary


BODY_ITEMS = [
    "  a = var.b\n",
    "  c = [\n    1,\n\n    f(2), # note\n  ]\n",
    '  d = {\n    a = var.b\n    description = "text"\n  }\n',
    "  nested {\n    a = var.b\n  }\n",
    "  e = <<E\n  a = var.b\n  E\n",
    "  /*\n  a = var.b\n  */\n",
    '  tags {\n    "a" = 1,\n  }\n',
    "  f = 1\n",
]
BODY_FRAGMENTS = ["  ? 1 : 2\n", "  [0]\n", "  (1)\n", "  .name\n", "  g = {\n", "  }\n", "  h =\n"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(BODY_ITEMS * 2 + BODY_FRAGMENTS), max_size=6).map("".join))
def test_known_attributes_do_not_change_the_parse(body):
    text = f"locals {{\n{body}}}\n"
    parse_cache.clear_parse_caches()
    expected = summarize_outline(text)
    parse_cache.clear_parse_caches()
    for item in BODY_ITEMS:
        parse_text(f"other {{\n{item}}}\n")
    assert summarize_outline(text) == expected


def test_known_attributes_are_masked():
    parse_cache.clear_parse_caches()
    parse_text(f"other {{\n{BODY_ITEMS[1]}}}\n")
    _, known_attributes = parse_reusing_attributes(f"locals {{\n  new = 1\n{BODY_ITEMS[1]}}}\n".encode())
    assert [attribute.name for attribute in known_attributes.values()] == ["c"]


def test_concurrent_parses_equal_serial_parses():
    texts = [first + second for first in FRAGMENTS for second in FRAGMENTS]
    expected = [summarize_outline(text) for text in texts]
    parse_cache.clear_parse_caches()
    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(summarize_outline, texts)) == expected
