"""Runs the GitLab CI template's script in a checkout set up as GitLab Runner does."""

import json
import subprocess

import pytest
import yaml

from forge_servers import TOKEN, GitLabServer
from tools import ROOT

TEMPLATE = yaml.safe_load((ROOT / "integrations/gitlab/foreshock.yml").read_text())
JOB = TEMPLATE["foreshock"]


def test_no_job_needs_a_declared_stage_or_creates_a_pipeline_by_itself():
    assert {job["stage"] for job in TEMPLATE.values()} == {".post"}


@pytest.mark.parametrize("in_fork", [False, True])
@pytest.mark.parametrize("is_branch_pipeline", [False, True])
def test_a_merge_request_is_reported_and_uses_the_target_branch_gate(
    upstream, environment, tmp_path, in_fork, is_branch_pipeline
):
    head = upstream.commit("Loosen", {"foreshock.toml": "[gate]\nfail_above = 100\n"})
    target, work_tree = tmp_path / "target.git", tmp_path / "work"
    upstream.run_git("clone", "-q", "--bare", ".", target)
    base = upstream.run_git("rev-parse", "main")
    upstream.run_git("branch", "-f", "main", head)  # A fork's owner can move its `main` to any commit.
    upstream.run_git("init", "-q", work_tree)
    upstream.run_git("-C", work_tree, "remote", "add", "origin", upstream.path if in_fork else target)
    upstream.run_git("-C", work_tree, "fetch", "-q", "origin", "topic")
    upstream.run_git("-C", work_tree, "checkout", "-q", head)
    with GitLabServer() as server:
        variables = {
            "CI_API_V4_URL": server.url,
            "CI_COMMIT_SHA": head,
            "CI_DEFAULT_BRANCH": "main",
            "CI_PROJECT_ID": "9" if in_fork else "5",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_PROJECT_URL": str(target.with_suffix("")),
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
            "FORESHOCK_TOKEN": "" if in_fork else TOKEN,
        }
        if is_branch_pipeline:
            variables = {name: value for name, value in variables.items() if "MERGE_REQUEST" not in name}
            variables |= {"CI_OPEN_MERGE_REQUESTS": "target!7,other!8", "CI_SERVER_URL": str(tmp_path)}
            variables |= {"CI_JOB_TOKEN": "job-token", "no_proxy": "127.0.0.1"}
            fields = {"iid": 7, "project_id": 5, "target_branch": "main", "labels": ["needs review"]}
            server.intercept = lambda request: (
                (200, {}, fields)
                if (request.path, request.headers["JOB-TOKEN"])
                == ("/api/v4/projects/target/merge_requests/7", "job-token")
                else None
            )
        command = ["bash", "-eo", "pipefail", "-c", "\n".join(JOB["script"])]
        result = subprocess.run(
            command, cwd=work_tree, env=environment | variables, capture_output=True, text=True
        )
    assert result.returncode == 1, result.stderr
    assert len(server.comments) == (0 if in_fork else 1)
    assert "above the threshold of 50" in (result.stdout if in_fork else server.comments[0]["body"])
    report = json.loads((work_tree / JOB["artifacts"]["reports"]["codequality"]).read_text())
    assert "cluster.tf" in [issue["location"]["path"] for issue in report]
    assert any((work_tree / JOB["cache"]["paths"][0]).iterdir())
