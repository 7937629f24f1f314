"""Findings lead every format, whatever the risk level."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assessments import make_assessment
from foreshock.findings.records import Finding
from foreshock.findings.registry import RULES
from foreshock.formatters.annotations import list_annotations
from foreshock.formatters.phrases import format_gate_result
from foreshock.formatters.registry import SCORE_FORMATTERS, get_score_formatter
from foreshock.scoring.records import Gate, SymbolRisk

RENAME = Finding(
    "resource-renamed", "error", "db.tf", 41, "resource.aws_db_instance.new", "`old` is now `new`."
)
REMOVAL = Finding("resource-removed", "warning", "db.tf", 7, "resource.aws_eip.edge", "`edge` is deleted.")
LINE_FORMATS = sorted(SCORE_FORMATTERS.keys() - {"json"})
FRAGMENTS = [
    *'`"*_<[(!#$&\n\r\x1b ',
    "@octocat",
    "#12",
    "<img src=x>",
    "\n/merge",
    "\n::error::x",
    "##[error]",
    "a",
]


def render_assessment(name, assessment):
    return re.sub(r"\x1b\[\d+m", "", get_score_formatter(name)(assessment))


@pytest.mark.parametrize("name", LINE_FORMATS)
@pytest.mark.parametrize("level", ["low", "high"])
def test_findings_precede_risky_locations(name, level):
    output = render_assessment(name, make_assessment(level, findings=(RENAME, REMOVAL)))
    output = output.partition('"results"')[2] if name == "sarif" else output
    assert (
        output.index("resource-renamed")
        < output.index("resource-removed")
        < f"{output}main.tf".index("main.tf")
    )


@pytest.mark.parametrize("name", ["text", "markdown", "github"])
def test_a_change_with_findings_is_not_summarized_as_only_low_risk(name):
    first_line = render_assessment(name, make_assessment("low", findings=(RENAME, REMOVAL))).split("\n")[0]
    assert "1 error and 1 warning, low risk" in first_line


def test_the_first_line_of_text_names_the_target():
    assert render_assessment("text", make_assessment()).startswith("High risk  2 commits since origin/main\n")


def test_gnu_format_has_one_line_for_each_annotation():
    lines = render_assessment("gnu", make_assessment(findings=(RENAME,))).splitlines()
    assert lines[0] == "db.tf:41: error: `old` is now `new`. [resource-renamed]"
    assert re.fullmatch(r"main\.tf:31: warning: The chance .+ \[foreshock/risky-block\]", lines[1])
    assert render_assessment("gnu", make_assessment("low")) == ""


def test_sarif_declares_every_rule_within_github_limits():
    run = json.loads(render_assessment("sarif", make_assessment(findings=(RENAME,))))["runs"][0]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for rule in RULES.values():
        assert rule.remedy in rules[rule.id]["help"]["text"]
        assert 0 < len(rules[rule.id]["fullDescription"]["text"]) <= 1024
    assert [result["level"] for result in run["results"]] == ["error", "warning", "warning"]
    assert not any("primaryLocationLineHash" in result["partialFingerprints"] for result in run["results"])


def test_findings_of_one_rule_in_one_block_have_distinct_fingerprints():
    annotations = list_annotations(make_assessment(findings=(RENAME, replace(RENAME, line=50))))
    assert len({annotation.fingerprint for annotation in annotations}) == len(annotations) == 4


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_omitted_findings_are_counted(name):
    findings = tuple(
        replace(RENAME, file="@ " * 200, message="` " * 900, line=line) for line in range(1, 3001)
    )
    output = render_assessment(name, make_assessment(findings=findings))
    assert re.search(r"And 2,9[89]0 more: 2,9[89]0 resource-renamed", output)
    assert len(output.encode()) < 65_000


@pytest.mark.parametrize("name", LINE_FORMATS)
def test_symbols_are_named(name):
    symbol = SymbolRisk("app/run.py", "Cart.compute_total", "method", 10, 40, 31, 0.2, ())
    assert "Cart.compute_total" in render_assessment(name, make_assessment(symbols=(symbol,)))


@settings(max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=8).map("".join))
def test_untrusted_text_in_a_finding_stays_text(text):
    finding = replace(RENAME, file=text, message=f'Undoes the fix 1a2b3c4d5e "{text}" in `{text}`.')
    assessment = make_assessment("low", findings=(finding,))
    blocks = MarkdownIt("commonmark").parse(render_assessment("markdown", assessment))
    (item,) = (block for block in blocks if "resource-renamed" in block.content)
    assert {token.type for token in item.children} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not re.search(
        r"[@#$!&<\[]", "".join(token.content for token in item.children if token.type == "text")
    )
    for name in ("text", "gnu", "github"):
        lines = render_assessment(name, assessment).splitlines()
        assert all(line.isprintable() and "##[" not in line for line in lines)
        assert sum(line.lstrip().startswith("::") for line in lines) == (name == "github")


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        (
            Gate(95, False, None, pattern="prod/"),
            "Gate passed: percentile 93 is not above the threshold of 95 for prod/.",
        ),
        (Gate(None, False, None, fail_on="error"), "Gate passed: no finding of severity error."),
        (
            Gate(95, True, None, fail_on="warning", finding_count=2),
            "Gate failed: 2 findings of severity warning or error.",
        ),
        (
            Gate(80, False, "the label ok", pattern="prod/", exceeds_threshold=True),
            "Gate waived by the label ok: percentile 93 is above the threshold of 80 for prod/.",
        ),
    ],
)
def test_a_gate_names_its_conditions(gate, expected):
    assert format_gate_result(make_assessment(gate=gate)) == expected
