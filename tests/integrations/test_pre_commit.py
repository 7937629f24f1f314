"""The hook, run by the real pre-commit through `git commit`."""

import json
import subprocess
import tomllib

import pytest
import yaml
from packaging.specifiers import SpecifierSet

from defect_repos import make_resource
from repo_builder import GitRepoBuilder
from tools import ROOT, find_tool

LARGE_RESOURCE = make_resource("large", 400, 0)


@pytest.fixture
def commit_with_hook(tmp_path, environment):
    hooks = GitRepoBuilder(tmp_path / "hooks")
    revision = hooks.commit(
        "Hooks", {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()}
    )

    def run_commit(repo_builder, *options, hook_arguments=()):
        # `system` uses the foreshock under test, where `python` would install one from the network.
        hook = {"id": "foreshock", "language": "system", "language_version": "default"}
        hook["args"] = list(hook_arguments)
        config = {"repos": [{"repo": str(hooks.path), "rev": revision, "hooks": [hook]}]}
        (tmp_path / "config.yaml").write_text(json.dumps(config))
        process_options = {"cwd": repo_builder.path, "env": environment, "text": True}
        subprocess.run(
            [find_tool("pre-commit"), "install", "-c", tmp_path / "config.yaml"],
            check=True,
            **process_options,
        )
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        return subprocess.run(
            ["git", *identity, "commit", "-m", "Work", *options], capture_output=True, **process_options
        )

    return run_commit


def test_the_hook_is_advisory_above_the_configured_threshold(upstream, commit_with_hook):
    upstream.stage(
        {"large.tf": LARGE_RESOURCE, "foreshock.py": "raise SystemExit('the work tree was imported')\n"}
    )
    (upstream.path / "s1.tf").write_text(LARGE_RESOURCE)
    result = commit_with_hook(upstream)
    assert result.returncode == 0, result.stderr
    assert "large.tf" in result.stderr
    assert "s1.tf" not in result.stderr
    assert upstream.run_git("log", "-1", "--format=%s") == "Work"


def test_fail_above_blocks_a_commit_made_with_all(upstream, commit_with_hook):
    previous_head = upstream.get_head()
    (upstream.path / "s1.tf").write_text(LARGE_RESOURCE)
    result = commit_with_hook(upstream, "--all", hook_arguments=["--fail-above", "50"])
    assert (result.returncode, upstream.get_head()) == (1, previous_head)
    assert "s1.tf" in result.stderr


def test_a_scoring_error_does_not_block_the_commit(upstream, commit_with_hook, tmp_path):
    upstream.run_git("clone", "-q", "--depth=1", upstream.path.as_uri(), tmp_path / "shallow")
    upstream.path = tmp_path / "shallow"
    upstream.stage({"large.tf": LARGE_RESOURCE})
    result = commit_with_hook(upstream)
    assert result.returncode == 0, result.stderr
    assert "git fetch --unshallow" in result.stderr


def test_the_hook_requests_a_python_that_can_install_it():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    requirement = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert hook["language_version"].removeprefix("python") in SpecifierSet(requirement)
