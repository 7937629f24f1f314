import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args
from urllib.parse import unquote, unquote_to_bytes

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assessments import make_assessment, make_assessment_with_text
from foreshock.errors import ForeshockError
from foreshock.formatters import github, gitlab, markdown, sarif
from foreshock.formatters.registry import SCORE_FORMATTERS, ScoreFormat, get_score_formatter
from foreshock.scoring.records import FileRisk, Gate

SCHEMA = json.loads((Path(__file__).parent / "oasis/sarif-schema-2.1.0.json").read_text())
VALIDATOR = jsonschema.Draft4Validator(SCHEMA)
SPECIAL_FRAGMENTS = [
    *"`\\|*_~<>[](){}!#$%&:,.;=/-+ \t\r\n\x1b\x85\u2028\u202e\udcffé",
    *["``", "```", "@octocat", "#12", "GH-12", ":tada:", "www.example.com", "https://example.com", "%0A"],
    *["<img src=x>", "</details>", "<!--", "[a](b)", "&lt;", "\n/merge", "\n::error::x", "##[error]", "word"],
]
untrusted_text = st.lists(st.sampled_from(SPECIAL_FRAGMENTS), min_size=1, max_size=8).map("".join)
FAILED = Gate(90, failed=True, waiver=None, waivable_by="the label risk-accepted", exceeds_threshold=True)


def get_sarif_results(assessment):
    return json.loads(sarif.render_sarif(assessment))["runs"][0]["results"]


def test_markdown_lists_summary_before_locations():
    assert markdown.render_markdown(make_assessment(gate=FAILED)).split("\n\n")[:6] == [
        "### foreshock: high risk",
        "The chance that it needs a later fix is 31%, higher than for 93% of recent changes (median 8%).",
        "- Adds 140 new lines; 9 in 10 changes here add fewer.",
        "**Gate failed: percentile 93 is above the threshold of 90. "
        "To accept the risk, add the label risk-accepted.**",
        "**Read first**",
        "1. `main.tf:31` in `resource.aws_instance.runner`: 24%\n"
        "   - Adds 140 new lines; 9 in 10 changes here add fewer.\n"
        "2. `app/run.py:31`: 14%\n"
        "   - Adds 140 new lines; 9 in 10 changes here add fewer.",
    ]


def test_low_risk_change_has_one_line_and_no_annotations():
    low = make_assessment("low", 12, notes=("The model is the pooled one.",))
    for text in (markdown.render_markdown(low), github.render_annotations(low)):
        assert text.count("\n") == 1
        assert "Skipped 1 file. The model is the pooled one." in text
        assert "::" not in text
    assert get_sarif_results(low) == json.loads(gitlab.render_code_quality(low)) == []


def test_unassessed_change_is_not_reported_as_low_risk():
    unassessed = make_assessment("not-assessed", None, files=(), gate=Gate(90, failed=False, waiver=None))
    for text in (markdown.render_markdown(unassessed), github.render_annotations(unassessed)):
        assert "not assessed" in text
        assert "Gate passed: there is no percentile to compare with the threshold of 90." in text
        assert "low" not in text
    assert "`logo.png`: binary" in markdown.render_markdown(unassessed)
    VALIDATOR.validate(json.loads(sarif.render_sarif(unassessed)))


def test_annotations_target_changed_lines_in_descending_risk():
    _, error, first, second = github.render_annotations(make_assessment(gate=FAILED)).splitlines()
    assert error.startswith("::error title=foreshock%3A high risk::Gate failed")
    assert first.startswith("::warning file=main.tf,line=31,endLine=31,title=")
    assert second.startswith("::warning file=app/run.py,")
    assert "::notice file=main.tf" in github.render_annotations(make_assessment("medium", 70))


def test_location_with_low_relative_risk_is_not_annotated():
    assessment = replace(
        make_assessment(), files=(FileRisk("big.py", 0.3, 1, ()), FileRisk("typo.md", 0.01, 1, ())), blocks=()
    )
    assert "big.py" in github.render_annotations(assessment)
    assert "typo.md" not in github.render_annotations(assessment)


def test_fingerprints_are_unique_and_independent_of_line_numbers():
    def get_fingerprints(assessment):
        sarif_fingerprints = [
            result["partialFingerprints"]["foreshock/v1"] for result in get_sarif_results(assessment)
        ]
        return sarif_fingerprints + [
            issue["fingerprint"] for issue in json.loads(gitlab.render_code_quality(assessment))
        ]

    assert get_fingerprints(make_assessment(line=31)) == get_fingerprints(
        make_assessment("medium", 70, line=400)
    )
    assert len(set(get_fingerprints(make_assessment()))) == 2


def test_code_quality_has_required_fields():
    issue = json.loads(gitlab.render_code_quality(make_assessment()))[0]
    assert issue.keys() == {"description", "check_name", "fingerprint", "severity", "location"}
    assert issue["location"] == {"path": "main.tf", "lines": {"begin": 31}}
    assert issue["severity"] == "major"


@pytest.mark.parametrize("text", ["x" * 5000, "` " * 2500, "`" * 5000, "@ " * 2500, "\x1b" * 5000], ids=len)
def test_large_assessment_stays_within_size_limits(text):
    huge = make_assessment_with_text(text, copies=3000)
    assert len(markdown.render_markdown(huge).encode()) < 65_000
    assert github.render_annotations(huge).count("\n::warning") <= 10
    assert len(sarif.render_sarif(huge)) < 1 << 20


@settings(max_examples=300)
@given(untrusted_text, st.sampled_from(["low", "high"]))
def test_untrusted_text_is_escaped_in_markdown(text, level):
    def parse_markdown(source):
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
        inline = [child for block in blocks for child in block.children or ()]
        markup = [(token.type, token.content if "html" in token.type else "") for token in blocks]
        markup += [
            (token.type, token.content) for token in inline if token.type not in ("text", "code_inline")
        ]
        return markup, " ".join(token.content for token in inline if token.type == "text")

    rendered = markdown.render_markdown(make_assessment_with_text(text, level))
    markup, prose = parse_markdown(rendered)
    assert markup == parse_markdown(markdown.render_markdown(make_assessment_with_text("word", level)))[0]
    assert not re.search(r"[@#$~!&<>\[]|://|www\.|GH-|:tada", prose)
    assert all(line.isprintable() and not line.lstrip().startswith("/") for line in rendered.split("\n"))


@given(untrusted_text)
def test_untrusted_text_cannot_inject_workflow_commands(text):
    summary, *commands = github.render_annotations(make_assessment_with_text(text)).splitlines()
    assert summary.startswith("foreshock: ")
    assert "##[" not in summary
    assert len(commands) == 4
    for command in commands:
        assert re.match(r"::warning file=[^:,]+,line=3,endLine=3,title=[^:,]+::The chance", command)
        assert command.replace("\t", "").isprintable()


@pytest.mark.parametrize("path", ["a b/é.tf", "a:b,c%0A.tf", "tab\tand\nline", "-rf"])
def test_annotation_contains_exact_path(path):
    assert (
        unquote(re.search("file=([^,]+),", github.render_annotations(make_assessment(files=(path,))))[1])
        == path
    )


@settings(max_examples=40)
@given(untrusted_text)
def test_untrusted_text_produces_valid_sarif_and_code_quality(text):
    log = json.loads(sarif.render_sarif(make_assessment_with_text(text)))
    VALIDATOR.validate(log)
    run = log["runs"][0]
    result = run["results"][0]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"[\w.~/%-]+", uri, re.ASCII)
    assert unquote_to_bytes(uri) == os.fsencode(text)
    assert not re.search(r"[\[\]{}]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))
    for document in (log, json.loads(gitlab.render_code_quality(make_assessment_with_text(text)))):
        json.dumps(document, ensure_ascii=False).encode()  # Strict parsers refuse a lone surrogate.


def test_summary_is_appended_once_and_outputs_are_set(tmp_path):
    summary, outputs = tmp_path / "summary", tmp_path / "outputs"
    summary.write_text("Earlier\n")
    environ = {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(outputs)}
    github.write_job_files(make_assessment(), environ)
    assert github.append_summary(make_assessment(), environ)
    assert summary.read_text() == "Earlier\n\n" + markdown.render_markdown(make_assessment())
    assert outputs.read_text() == "level=high\nrisk=0.31\npercentile=93\n"
    assert not github.append_summary(make_assessment(), {})
    with pytest.raises(ForeshockError, match="GITHUB_STEP_SUMMARY"):
        github.append_summary(make_assessment(), {"GITHUB_STEP_SUMMARY": str(tmp_path / "no/such")})


@pytest.mark.parametrize("name", sorted({*get_args(ScoreFormat), *SCORE_FORMATTERS}))
def test_each_score_formatter_ends_with_newline_and_escapes_log_commands(name):
    output = get_score_formatter(name)(make_assessment_with_text("##[error]"))
    assert output.endswith("\n")
    assert "error" in output
    assert "##[" not in output
