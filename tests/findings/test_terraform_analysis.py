"""What holds for all Terraform rules."""

import random
import subprocess
import sys

import pytest

from foreshock.findings.terraform import modules
from foreshock.findings.terraform.analysis import find_terraform_findings
from terraform_trees import MemoryTree, find_findings, list_rules, make_block, make_moved_block

BUCKET = make_block("resource aws_s3_bucket logs")


@pytest.mark.parametrize(
    ("directory", "is_example"),
    [
        ("examples/complete", True),
        ("modules/vpc/examples/test", True),
        ("test/fixtures/vpc", True),
        ("tests/setup", True),
        ("environments/test", False),
        ("live/eu/test/vpc", False),
        ("speed-test", False),
        (".infra", False),
    ],
)
def test_example_gets_note(directory, is_example):
    path = f"{directory}/main.tf"
    assert list_rules({path: BUCKET}, {path: ""}) == ["resource-removed" + ":note" * is_example]


def test_change_without_terraform_reads_no_tree():
    assert find_terraform_findings([("a.py", "a.py"), (None, ".terraform.lock.hcl")], None, None) == []


def test_file_replaced_by_symlink_deletes_nothing():
    before, after = MemoryTree({"a.tf": BUCKET, "b.tf": ""}), MemoryTree({"b.tf": ""})
    assert find_terraform_findings([("a.tf", "a.tf")], before, after) == []
    assert len(find_terraform_findings([("a.tf", None)], before, after)) == 1


def test_rule_table_loads_no_parser():
    code = "import sys, foreshock.findings.registry; print({'tree_sitter', 'msgspec'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_large_module_is_not_parsed(monkeypatch):
    parsed_paths, parse_blocks = set(), modules.parse_blocks
    monkeypatch.setattr(
        modules, "parse_blocks", lambda path, text: parsed_paths.add(path) or parse_blocks(path, text)
    )
    unchanged = {
        f"f{index}.tf": "# moved here\n" + BUCKET.replace("logs", f"logs_{index}") for index in range(500)
    }
    unchanged["moved.tf"] = make_moved_block("aws_vpc.a", "aws_vpc.b")
    assert list_rules(BUCKET, BUCKET.replace("logs", "audit"), unchanged) == ["resource-renamed:error"]
    assert parsed_paths == {"main.tf", "moved.tf"}


def test_malformed_configuration_raises_nothing():
    """Every block kind, with any labels and any value in any argument that a rule reads."""
    generator = random.Random(0)
    kinds = [
        "resource",
        "module",
        "variable",
        "output",
        "locals",
        "moved",
        "removed",
        "terraform",
        "provider",
    ]
    names = "source version count for_each type default from to lifecycle ingress force_destroy value a"
    names = [*names.split(), "required_providers", "required_version", "cidr_blocks"]
    values = '1 -1 1.5e999 null true "" "." "./x" "5.0" [] {} {a=1} ["0.0.0.0/0"] var.a local.a module.a a.a'
    values = [*values.split(), "a.b[0]", "list()", "object(1)", "optional()", "toset(1)", "[for a in b : a]"]

    def generate_file():
        text = ""
        for _ in range(generator.randint(0, 8)):
            kind = generator.choice(kinds)
            label_count = generator.choice([0, 1, 2, *[2 if kind == "resource" else 1] * 4])
            header = " ".join([kind, *generator.choices("aab", k=label_count)])
            lines = [f"{name} = {generator.choice(values)}" for name in generator.sample(names, 6)]
            text += make_block(header, *lines)
        return text

    rule_ids = set()
    for _ in range(300):
        sides = (
            {path: generate_file() for path in ("main.tf", "x/main.tf", "override.tf")} for _ in range(2)
        )
        rule_ids |= {finding.rule for finding in find_findings(*sides)}
    assert len(rule_ids) >= 8
