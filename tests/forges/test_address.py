"""Tests of forge address resolution. None sends a request."""

import pytest

from foreshock.errors import ForeshockError
from foreshock.forges.address import ForgeAddress, resolve_forge_address

TOKENS = {"GITHUB_TOKEN": "hub\n", "GITLAB_TOKEN": "lab", "GITEA_TOKEN": "tea"}
ENTERPRISE = {"GITHUB_API_URL": "https://git.example/api/v3", "GITHUB_REPOSITORY": "acme/infra"}


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/acme/infra",
        "https://user:p@ss@GitHub.com/acme/infra.git/",
        "git@github.com:acme/infra.git",
        "ssh://git@github.com:22/acme/infra.git",
    ],
)
def test_public_host_is_detected_from_remote_url(remote):
    assert resolve_forge_address(TOKENS, remote) == ForgeAddress(
        "github", "https://api.github.com", "acme/infra", "hub"
    )


def test_gitlab_project_path_may_include_subgroup():
    address = resolve_forge_address(TOKENS, "git@gitlab.com:acme/ops/infra.git")
    assert address == ForgeAddress("gitlab", "https://gitlab.com/api/v4", "acme/ops/infra", "lab")


@pytest.mark.parametrize("forge", [None, "github"])
@pytest.mark.parametrize(
    "remote", ["https://github.com.example/a/b", "https://github.com@git.example/a/b", "/srv/github.com/a/b"]
)
def test_other_remote_urls_never_select_api_url(remote, forge):
    with pytest.raises(ForeshockError, match="--api-url"):
        resolve_forge_address(TOKENS, remote, forge)


def test_ci_variables_select_forge():
    assert resolve_forge_address(TOKENS | ENTERPRISE, "git@github.com:other/one") == ForgeAddress(
        "github", "https://git.example/api/v3", "acme/infra", "hub"
    )
    fork = {
        "CI_API_V4_URL": "https://git.example/api/v4",
        "CI_PROJECT_ID": "9",
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
    }
    assert resolve_forge_address(TOKENS | fork, None) == ForgeAddress(
        "gitlab", "https://git.example/api/v4", "5", "lab"
    )
    gitea = ENTERPRISE | {"GITHUB_API_URL": "https://git.example/api/v1", "GITHUB_TOKEN": "job"}
    assert resolve_forge_address(gitea, None) == ForgeAddress(
        "gitea", "https://git.example/api/v1", "acme/infra", "job"
    )


def test_ci_token_is_used_only_for_job_host():
    job = {"GITHUB_TOKEN": "hub", **ENTERPRISE}
    for forge in ("github", "gitea"):
        assert resolve_forge_address(job, None, forge, "https://other.example/api", "a/b").token is None
    assert (
        resolve_forge_address(
            job | {"FORESHOCK_TOKEN": "own"}, None, "github", "https://other.example", "a/b"
        ).token
        == "own"
    )
    gitea = job | {"GITHUB_API_URL": "https://git.example/api/v1"}
    assert resolve_forge_address(gitea, "git@github.com:a/b", "github").token is None


def test_forge_type_is_inferred_from_api_path():
    address = resolve_forge_address(
        TOKENS, "git@git.example:acme/infra.git", api_url="https://git.example/api/v1/"
    )
    assert address == ForgeAddress("gitea", "https://git.example/api/v1", "acme/infra", "tea")
    assert "tea'" not in repr(address).replace("gitea", "")


@pytest.mark.parametrize(
    ("environ", "options", "cause"),
    [
        ({}, {"forge": "githb"}, "did you mean 'github'"),
        ({}, {"api_url": "https://git.example/r"}, "--forge"),
        ({}, {"api_url": "git.example/api/v1"}, "plain http"),
        ({}, {"api_url": "https://git.example:port/api/v1"}, "plain http"),
        ({}, {"api_url": "https://me:s3cret@git.example/api/v1"}, "plain http"),
        ({}, {"project": "a/../b"}, "valid project path"),
        ({}, {"project": "a/b?c"}, "valid project path"),
        ({"GITHUB_TOKEN": "s3cret\nmore"}, {}, "GITHUB_TOKEN contains"),
        ({"GITHUB_TOKEN": "s3creté"}, {}, "GITHUB_TOKEN contains"),
    ],
)
def test_invalid_input_error_omits_secret(environ, options, cause):
    with pytest.raises(ForeshockError, match=cause) as error_info:
        resolve_forge_address(environ, "git@github.com:acme/infra", **options)
    assert "s3cret" not in str(error_info.value)


@pytest.mark.parametrize(
    ("remote_url", "api_url", "project"),
    [
        ("https://review.example.com/a/acme/infra", "https://review.example.com", "acme/infra"),
        ("https://ada@review.example.com/r/a/acme/infra.git", "https://review.example.com/r", "acme/infra"),
        ("https://review.example.com/r/acme/infra", "https://review.example.com/r/", "acme/infra"),
        ("ssh://ada@review.example.com:29418/a/infra", "https://review.example.com", "a/infra"),
    ],
)
def test_a_gerrit_clone_url_gives_the_project_without_its_prefixes(remote_url, api_url, project):
    assert resolve_forge_address({}, remote_url, "gerrit", api_url).project == project
