import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foreshock
from foreshock.formatters.json import render_json
from foreshock.formatters.trace import render_trace
from foreshock.git.records import Hunk
from foreshock.history.line_origin import get_commit_index
from foreshock.szz.features import FEATURE_NAMES
from foreshock.szz.ranking import load_weights, predict_probabilities
from foreshock.szz.scopes import find_scope


def trace_fix(repo_builder, fix, **options):
    return foreshock.open(repo_builder.path, jobs=1).trace(fix, **options)


def list_linked_lines(trace):
    return {(line.file, line.line) for inducing in trace.inducing for line in inducing.lines}


def commit_seven_settings(repo_builder):
    """Commit one line at a time, then a fix of the last line. Return the ids of the cause and the fix."""
    text = ""
    for number in range(7):
        text += f"limit_{number} = {number}\n"
        cause = repo_builder.commit(f'Add the "limit" {number}', {"job.py": text}, days=20)
    return cause, repo_builder.commit("Fix the limit", {"job.py": text.replace("= 6", "= 60")})


def test_trace_lists_five_candidates_with_evidence_and_trailer(repo_builder):
    cause, fix = commit_seven_settings(repo_builder)
    trace = trace_fix(repo_builder, fix)
    candidates = json.loads(render_json(trace))["candidates"]
    probabilities = [candidate["probability"] for candidate in candidates]
    assert (len(candidates), candidates[0]["commit"]) == (5, cause)
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0.5 < probabilities[0] < sum(probabilities) < 1
    assert candidates[0]["evidence"][0] == "wrote the line that the fix rewrites"
    assert not any("rewrites" in phrase for phrase in candidates[1]["evidence"])
    assert f'Fixes: {cause[:12]} ("Add the "limit" 6")' in render_trace(trace).splitlines()
    assert trace_fix(repo_builder, fix, szz="r").candidates == ()


def test_store_keeps_candidates_but_labels_only_confident_links(repo_builder):
    repo_builder.commit("Add a limit", {"job.py": "low = 1\n"})
    cause = repo_builder.commit("Add a limit", {"job.py": "low = 1\nhigh = 2\n"}, days=300)
    repo_builder.commit("Fix the crash", {"job.py": "low = 3\nhigh = 4\n"}, days=3)
    project = foreshock.open(repo_builder.path, jobs=1)
    ((_, links),) = project.run(lambda snapshot: list(snapshot.history.iterate_links()))
    indices = [get_commit_index(np.frombuffer(link.origins, np.int64)).tolist() for link in links.candidates]
    assert indices == [[1], [0]]
    assert 1 > links.candidates[0].probability > links.candidates[1].probability > 0
    assert project.table("links").to_series(1).to_list() == [cause]


def test_named_cause_is_the_only_candidate(repo_builder):
    cause = repo_builder.commit("add", {"a.py": "a = 1\n"})
    repo_builder.commit("add", {"b.py": "b = 1\n"})
    trace = trace_fix(repo_builder, repo_builder.commit(f"Fix b\n\nFixes: {cause}", {"b.py": "b = 2\n"}))
    assert [(candidate.commit, candidate.probability) for candidate in trace.candidates] == [(cause, 1)]


def test_insertion_without_related_line_links_commit_alone(repo_builder):
    cause = repo_builder.commit("add", {"job.py": "def run():\n    start()\n    stop()\n"})
    fix = repo_builder.commit("Fix a hang", {"job.py": "def run():\n    start()\n    flush()\n    stop()\n"})
    assert [(inducing.commit, inducing.lines) for inducing in trace_fix(repo_builder, fix).inducing] == [
        (cause, ())
    ]


@pytest.mark.parametrize(
    ("path", "old_text", "new_text"),
    [
        ("other.py", "import os\n", "import re\n"),
        ("other.py", "names = [\n    'a'\n]\n", "names = [\n    'a',\n]\n"),
        ("other.tf", 'module "a" {\n  x = 1\n  y = 2\n}\n', 'module "a" {\n  y = 2\n  x = 1\n}\n'),
        ("other.tf", 'variable "a" {\n  description = "x"\n}\n', 'variable "a" {\n  description = "y"\n}\n'),
        ("other.py", "first_step()\nsecond_step()\n", "second_step()\nfirst_step()\n"),
        ("examples/use.py", "run(1)\n", "run(2)\n"),
        ("tests/test_job.py", "assert run(1)\n", "assert run(2)\n"),
        ("CHANGELOG.md", "one\n", "two\n"),
        ("uv.lock", "one\n", "two\n"),
    ],
)
@pytest.mark.parametrize("has_same_cause", [True, False])
def test_incidental_edits_are_not_linked(repo_builder, path, old_text, new_text, has_same_cause):
    if not has_same_cause:
        repo_builder.commit("add", {path: old_text})
    repo_builder.commit("add", {"job.py": "limit = 1\n", path: old_text})
    fix = repo_builder.commit("Fix the limit", {"job.py": "limit = 2\n", path: new_text})
    assert list_linked_lines(trace_fix(repo_builder, fix)) == {("job.py", 1)}


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [("from os import path\n", "from re import path\n"), ("close()\nwrite()\n", "write()\nclose()\n")],
)
def test_import_or_order_is_linked_if_nothing_else_changes(repo_builder, old_text, new_text):
    repo_builder.commit("add", {"job.py": old_text})
    assert list_linked_lines(trace_fix(repo_builder, repo_builder.commit("Fix", {"job.py": new_text})))


@pytest.mark.parametrize(
    ("text", "expected_lines"),
    [
        ("int a;\nint f(void)\n{\n#if A\n\tif (a)\n\t\tHERE\nout:\n\treturn;\n}\nint b;", range(2, 9)),
        ("class A:\n  def f(\n    self,\n  ):\n    HERE\n    b()\n  def g():\n    c()", range(2, 7)),
    ],
)
def test_scope_is_the_enclosing_function(text, expected_lines):
    code = text.encode().split(b"\n")
    offset = next(offset for offset, line in enumerate(code) if b"HERE" in line)
    assert find_scope(code, Hunk(offset, 1, offset, 0, code[offset])).lines == expected_lines


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 32), st.sampled_from([0, 1, 1000]))
def test_probabilities_sum_to_at_most_one_in_any_order(seed, candidate_count, scale):
    features = np.random.default_rng(seed).random((candidate_count, len(FEATURE_NAMES))) * scale
    probabilities = predict_probabilities(features, load_weights())
    assert probabilities.min() >= 0
    assert probabilities.sum() <= 1 + 1e-9
    assert predict_probabilities(features[::-1], load_weights())[::-1] == pytest.approx(probabilities)
