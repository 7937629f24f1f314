import os

import pytest

from defect_repos import make_resource
from tools import SCRIPTS


@pytest.fixture
def environment(tmp_path):
    """Environment variables with foreshock on PATH and no user or system git config."""
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    return {
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home_directory),
        "GIT_CONFIG_NOSYSTEM": "1",
    }


@pytest.fixture
def upstream(repo_builder):
    """Small commits on `main`, `fail_above = 50`, and a large `topic` branch checked out."""
    repo_builder.commit("Start", {"foreshock.toml": "[gate]\nfail_above = 50\n"})
    for index in range(12):
        repo_builder.commit(f"Add server {index}", {f"s{index}.tf": make_resource(f"s{index}", index % 3, 0)})
    repo_builder.create_branch("topic")
    repo_builder.commit("Add a cluster", {"cluster.tf": make_resource("cluster", 300, 0)})
    repo_builder.commit("Add its network", {"network.tf": make_resource("network", 100, 0)})
    return repo_builder
