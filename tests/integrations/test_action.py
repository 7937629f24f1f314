"""Runs the Action's steps on a shallow checkout of a pull request's test merge."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from forge_servers import TOKEN, GitHubServer
from tools import ROOT, SCRIPTS, find_tool

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = ROOT / "integrations/github/workflow.yml"


class FakeActionsRunner:
    """Emulates the Actions runner and cache. The install step, which needs a package index, is stubbed."""

    def __init__(self, upstream, server, directory, environment):
        self.upstream, self.server, self.directory, self.environment = (
            upstream,
            server,
            directory,
            environment,
        )
        self.cache = {}
        self.job_count = 0

    def run_pull_request_job(
        self, target="main", labels=(), fetch=(), checkout="refs/pull/7/merge", **inputs
    ):
        head = self.upstream.run_git("rev-parse", "topic")
        base = self.upstream.run_git("rev-parse", target)
        self.upstream.run_git("checkout", "-q", "--detach", target)
        self.upstream.run_git("update-ref", "refs/pull/7/merge", self.upstream.merge("topic"))
        request = {"number": 7, "base": {"ref": target, "sha": base}, "head": {"ref": "topic", "sha": head}}
        event = {"pull_request": request | {"labels": [{"name": name} for name in labels]}}
        # As for a fork, the pull request's commits are unreachable from any branch.
        self.upstream.run_git("branch", "-q", "-D", "topic")
        try:
            return self.run_job(checkout, event, inputs, fetch)
        finally:
            self.upstream.create_branch("topic", head)

    def run_job(self, ref, event, inputs, fetch=()):
        self.upstream.switch_branch("main")
        self.job_count += 1
        self.temp_directory, self.work_tree = (
            self.directory / f"temp{self.job_count}",
            self.directory / f"work{self.job_count}",
        )
        self.temp_directory.mkdir()
        self.upstream.run_git("init", "-q", self.work_tree)
        for command in (
            ("remote", "add", "origin", self.upstream.path.as_uri()),
            ("fetch", "-q", "--depth=1", *fetch, "origin", ref),
            ("checkout", "-q", "FETCH_HEAD"),
        ):
            self.upstream.run_git("-C", self.work_tree, *command)
        (self.temp_directory / "event.json").write_text(json.dumps(event))
        self.context = {"github.token": TOKEN, "runner.temp": str(self.temp_directory)}
        self.context["github.action_path"] = str(ROOT)
        self.context["github.event.pull_request.head.sha"] = (
            event["pull_request"]["head"]["sha"] if event else ""
        )
        for name, declaration in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = inputs.get(
                name.replace("-", "_"), self.expand_expressions(declaration["default"])
            )
        self.log = self.summary = ""
        status = next(filter(None, map(self.run_step, ACTION["runs"]["steps"])), 0)
        assert TOKEN not in self.log + (self.work_tree / ".git/config").read_text()
        return status

    def expand_expressions(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.context[match[1]], text)

    def get_output(self, name):
        return self.expand_expressions(ACTION["outputs"][name]["value"])

    def run_step(self, step):
        if "if" in step:
            name, value = re.fullmatch(r"(\S+) != '(.*)'", step["if"]).groups()
            if self.context[name] == value:
                return 0
        if "uses" in step:
            status, outputs = 0, self.run_action(step["uses"], step["with"])
        elif step.get("id") == "install":
            (self.temp_directory / "foreshock").symlink_to(SCRIPTS.parent)
            return 0
        else:
            status, outputs = self.run_script(step)
        self.context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
        return status

    def run_action(self, action, inputs):
        if action.startswith("actions/setup-python@"):
            return {"python-path": sys.executable}
        path, key = self.expand_expressions(inputs["path"]), self.expand_expressions(inputs["key"])
        if action.startswith("actions/cache/save@"):
            assert key not in self.cache
            self.cache[key] = shutil.copytree(path, self.directory / key)
            return {}
        if matching_keys := [name for name in self.cache if name.startswith(inputs["restore-keys"])]:
            shutil.copytree(self.cache[key if key in matching_keys else matching_keys[-1]], path)
        return {"cache-hit": str(key in self.cache).lower()}

    def run_script(self, step):
        assert "${{" not in step["run"], "an expression in a script would let its value run as code"
        files = {name: self.temp_directory / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        variables = files | {
            name: self.expand_expressions(value) for name, value in step.get("env", {}).items()
        }
        variables |= {
            "RUNNER_TEMP": self.temp_directory,
            "GITHUB_EVENT_PATH": self.temp_directory / "event.json",
        }
        variables |= {"GITHUB_ACTION_PATH": ROOT, "GITHUB_REPOSITORY": self.server.project}
        variables |= {"GITHUB_API_URL": self.server.url, "GITHUB_SERVER_URL": self.server.origin}
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=Path(self.work_tree, self.expand_expressions(step.get("working-directory", "."))),
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        self.log += result.stdout + result.stderr
        self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        return result.returncode, dict(
            line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
        )


@pytest.fixture
def runner(upstream, tmp_path, environment):
    with GitHubServer() as server:
        yield FakeActionsRunner(upstream, server, tmp_path, environment)


def test_a_pull_request_is_scored_gated_and_waived(runner, upstream):
    upstream.switch_branch("main")
    upstream.commit("Meanwhile", {"elsewhere.tf": 'variable "x" {}\n'})
    assert runner.run_job("main", {}, {}) == 0, runner.log
    assert (len(runner.cache), runner.summary, runner.server.requests) == (1, "", [])

    assert runner.run_pull_request_job(sarif_file="risk.sarif") == 1, runner.log
    assert "::warning file=cluster.tf,line=" in runner.log
    assert "::error title=foreshock%3A high risk::Gate failed" in runner.log
    assert (runner.get_output("level"), int(runner.get_output("percentile")) > 50) == ("high", True)
    assert json.loads((runner.work_tree / "risk.sarif").read_text())["runs"][0]["results"]
    (comment,) = runner.server.comments
    assert runner.summary.strip() in comment["body"]
    assert f"Scored at {upstream.get_head()[:10]}" in runner.summary
    assert "2 commits" in runner.summary
    assert "elsewhere.tf" not in runner.summary

    assert runner.run_pull_request_job(labels=["risk-accepted"]) == 0, runner.log
    assert "Gate waived by the label" in comment["body"]
    assert (len(runner.cache), len(runner.server.comments)) == (1, 1)


def test_a_fork_is_scored_against_its_target_branch_without_a_comment(runner, upstream):
    upstream.run_git("branch", "-m", "topic", "next")
    upstream.create_branch("topic")
    upstream.commit("Add a variable", {"small.tf": 'variable "x" { default = 1 }\n'})
    upstream.run_git("config", "uploadpack.allowFilter", "true")
    runner.server.is_writable = False
    assert runner.run_pull_request_job("next", fetch=["--filter=blob:none"], fail_above="100") == 0, (
        runner.log
    )
    assert runner.summary.count("foreshock: ") == 1
    assert "cluster.tf" not in runner.summary
    assert "::warning" not in runner.log
    assert runner.server.comments == []


def test_a_pull_request_cannot_change_its_gate_settings(runner, upstream):
    permissive_files = {
        "foreshock.toml": 'exclude = ["*"]\n[gate]\nfail_above = 100\nwaiver_label = "docs"\n',
        ".gitattributes": "* linguist-generated\n*.tf -diff\n",
        ".git-blame-ignore-revs": upstream.run_git("rev-list", "main..topic") + "\n",
    }
    upstream.commit("Tidy", permissive_files)
    assert runner.run_pull_request_job(labels=["docs"], comment="false") == 1, runner.log
    assert "threshold of 50" in runner.summary
    assert "cluster.tf" in runner.summary
    assert runner.server.requests == []


def test_scoring_needs_no_head_checkout_and_a_failed_comment_is_a_warning(runner):
    runner.server.intercept = lambda request: (404, {}, {"message": "Not Found"})
    assert runner.run_pull_request_job(checkout="main", fail_above="100") == 0, runner.log
    assert "The comment could not be posted" in runner.log
    assert "cluster.tf" in runner.summary


def test_a_filtered_checkout_gets_every_blob_without_refetch(runner, upstream):
    upstream.run_git("config", "uploadpack.allowFilter", "true")
    upstream.commit("Edit again", {"cluster.tf": 'variable "x" {}\n'})
    assert runner.run_pull_request_job(fetch=["--filter=blob:none"], comment="false", fail_above="100") == 0
    objects = ("rev-list", "--objects", "--missing=print", "--all", upstream.get_head())
    assert "?" not in upstream.run_git("-C", runner.work_tree, *objects)


def test_every_step_that_starts_python_can_find_its_shared_library():
    steps = [step for step in ACTION["runs"]["steps"] if "RUNNER_TEMP/foreshock" in step.get("run", "")]
    scripts = [step["run"] for step in steps] + [(WORKFLOW.parent / "score.sh").read_text()]
    assert all("environment.sh" in script for script in scripts)
    command = ["bash", "-c", 'source "$0" && echo "$LD_LIBRARY_PATH"', WORKFLOW.parent / "environment.sh"]
    variables = {"PYTHON": "/cache/Python/3.15.0/x64/bin/python", "LD_LIBRARY_PATH": "/other"}
    assert subprocess.check_output(command, env=variables) == b"/cache/Python/3.15.0/x64/lib:/other\n"


def test_the_example_workflow_reports_in_a_merge_queue():
    triggers = yaml.load(WORKFLOW.read_text(), yaml.BaseLoader)["on"]
    assert {"pull_request", "merge_group"} <= set(triggers)


def test_the_install_step_installs_the_action_path_and_ignores_modules_in_the_checkout(tmp_path, environment):
    # A wheel with no dependencies is the action path, so that pip needs no package index.
    wheel_path = tmp_path / "probe-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel_path, "w") as wheel:
        wheel.writestr("probe.py", "print('installed')\n")
        wheel.writestr("probe-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: probe\nVersion: 1\n")
        wheel.writestr("probe-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("probe-1.dist-info/RECORD", "")
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    for module in ("venv", "pip"):
        (checkout / f"{module}.py").write_text("raise SystemExit('the checkout was imported')\n")
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "install")
    variables = {"PYTHON": sys.executable, "RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": wheel_path}
    variables["ACTION_SCRIPTS"] = WORKFLOW.parent
    variables |= {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    result = subprocess.run(
        command, cwd=checkout, env=environment | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert subprocess.check_output([tmp_path / "foreshock/bin/python", "-I", "-m", "probe"]) == b"installed\n"


def test_actionlint_passes_the_example_with_the_actions_inputs(repo_builder):
    local = WORKFLOW.read_text().replace("OWNER/foreshock@main", "./\n        with: {fail-above: 95}")
    workflows = {".github/workflows/example.yml": WORKFLOW.read_text(), ".github/workflows/local.yml": local}
    repo_builder.stage({"action.yml": (ROOT / "action.yml").read_text(), **workflows})
    result = subprocess.run([find_tool("actionlint")], cwd=repo_builder.path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_shellcheck_passes_the_scripts():
    scripts = [*WORKFLOW.parent.glob("*.sh"), ROOT / ".ci/install-tools"]
    result = subprocess.run([find_tool("shellcheck"), *scripts], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_docs_contain_the_example_workflow_verbatim():
    assert WORKFLOW.read_text() in (ROOT / "docs/guides/github.md").read_text()
