import os

import pytest
from hypothesis import HealthCheck, settings

from repo_builder import GitRepoBuilder

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CI_VARIABLE_PREFIXES = ("GIT_", "GITHUB_", "GITLAB_", "GITEA_", "CI_", "PRE_COMMIT")


@pytest.fixture(autouse=True)
def _clear_ci_environment(monkeypatch):
    """The tests' own CI job must not look like a pull request to the product."""
    for name in list(os.environ):
        if name.startswith(CI_VARIABLE_PREFIXES):
            monkeypatch.delenv(name)


@pytest.fixture
def repo_builder(tmp_path):
    return GitRepoBuilder(tmp_path / "project")
