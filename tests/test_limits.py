"""Tests each documented input limit under limits on memory and CPU time."""

import json
import resource

import pytest

import foreshock
from cli_runner import run_cli
from foreshock.diff_analysis import analyzer
from foreshock.git.object_database import MAX_FILE_BYTES

MAX_MEMORY_BYTES, MAX_CPU_SECONDS = 1 << 30, 60
LARGE_FILE_BYTES = MAX_FILE_BYTES - 100


def score_with_resource_limits(repo_builder):
    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))

    process = run_cli("score", "--format", "json", "-C", repo_builder.path, preexec_fn=set_resource_limits)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


LARGE_FILES = {
    "one long line": ("a.js", "x+" * (LARGE_FILE_BYTES // 2)),
    "unclosed quotes": ("a.py", '"\\' * (LARGE_FILE_BYTES // 2) + "#"),
    "unclosed comments": ("a.c", "/* " * (LARGE_FILE_BYTES // 3)),
    "many docstrings": ("a.py", '"""x""" ' * (LARGE_FILE_BYTES // 8)),
    "many equal lines": ("a.py", "x = f(1)\n" * (LARGE_FILE_BYTES // 9)),
    "many blocks": (
        "a.tf",
        "".join(f'variable "v{index}" {{\n  default = {index}\n}}\n' for index in range(5_000)),
    ),
    "many equal blocks": ("a.tf", "locals {\n  a = 1\n}\n" * 5_000),
}


@pytest.mark.parametrize(("name", "text"), LARGE_FILES.values(), ids=LARGE_FILES)
def test_file_just_under_size_limit_is_analyzed(repo_builder, name, text):
    repo_builder.commit("Add", {name: text})
    repo_builder.commit(
        "Fix it",
        {name: f"y {{}}\n{text[: len(text) // 2 if name != 'a.tf' else None]}".replace("= 1", "= 2")},
    )
    assert [file["file"] for file in score_with_resource_limits(repo_builder)["files"]] == [name]


@pytest.mark.parametrize(
    ("name", "text", "expected_reason"),
    [
        ("a.js", "x" * 10_000_000, "over 4 MiB"),
        ("a.tf", f"locals {{\n a = {'[' * 50_000}{']' * 50_000}\n}}\n", "nested"),
    ],
    ids=["size", "nesting"],
)
def test_file_over_a_limit_is_skipped(repo_builder, name, text, expected_reason):
    repo_builder.commit("Add", {name: text})
    (skipped,) = score_with_resource_limits(repo_builder)["skipped"]
    assert expected_reason in skipped["why"]


def test_commit_renaming_ten_thousand_files_is_scored(repo_builder):
    stream = []
    for directory in ("old", "new"):
        stream.append(
            "commit refs/heads/main\ncommitter A <a@example.com> 1600000000 +0000\ndata 3\nAdd\ndeleteall\n"
        )
        for index in range(10_000):
            text = f"import os\nvalue_{index} = compute({index})\ndirectory = '{directory}'\n"
            stream.append(f"M 100644 inline {directory}/{index % 50}/f{index}.py\ndata {len(text)}\n{text}\n")
    repo_builder.run_git("fast-import", "--quiet", stdin="".join(stream).encode())
    assert len(score_with_resource_limits(repo_builder)["files"]) == 10_000


def test_files_over_count_limit_are_listed_as_skipped(repo_builder, monkeypatch):
    monkeypatch.setattr(analyzer, "MAX_FILES", 3)
    repo_builder.commit("Add", {f"{index}.py": f"x = {index}\n" for index in range(5)})
    assessment = foreshock.open(repo_builder.path).score()
    assert (len(assessment.files), [skipped.file for skipped in assessment.skipped]) == (3, ["3.py", "4.py"])
