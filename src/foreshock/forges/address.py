"""Resolves a project's forge type, API URL and path, and the token that may be sent to that URL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from foreshock.errors import ForeshockError, make_unknown_name_error

TOKEN_VARIABLE = "FORESHOCK_TOKEN"
FORGE_TOKEN_VARIABLES = {
    "github": ("GITHUB_TOKEN", "GH_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "gitea": ("GITEA_TOKEN",),
    "gerrit": ("GERRIT_TOKEN",),
}
PUBLIC_HOSTS = {
    "github.com": ("github", "https://api.github.com"),
    "gitlab.com": ("gitlab", "https://gitlab.com/api/v4"),
}
FORGES_BY_API_PATH = {"/api/v3": "github", "/api/v4": "gitlab", "/api/v1": "gitea"}


@dataclass(frozen=True)
class ForgeAddress:
    """A `project` on a forge, and the `token` for its `api_url`. `forge` is a key of `FORGES`."""

    forge: str
    api_url: str
    project: str
    token: str | None = field(default=None, repr=False)


class _PartialAddress(NamedTuple):
    forge: str | None = None
    api_url: str | None = None
    project: str | None = None


def resolve_forge_address(
    environ: Mapping[str, str],
    remote_url: str | None,
    forge: str | None = None,
    api_url: str | None = None,
    project: str | None = None,
) -> ForgeAddress:
    """Return the address of the project's forge, with a token from `environ`.

    `forge`, `api_url` and `project` take precedence over the CI variables in `environ`, which take
    precedence over `remote_url`, the URL of the `origin` remote.
    """
    job_address, remote_address = _parse_ci_environment(environ), _parse_remote_url(remote_url)
    if forge is not None and forge not in FORGE_TOKEN_VARIABLES:
        raise make_unknown_name_error("forge", forge, FORGE_TOKEN_VARIABLES)
    if not api_url:
        public_hosts = [
            _PartialAddress(*host) for host in PUBLIC_HOSTS.values() if host[0] == forge and not remote_url
        ]
        candidates = (
            candidate
            for candidate in (job_address, remote_address, *public_hosts)
            if candidate.api_url and forge in (None, candidate.forge)
        )
        forge, api_url, _ = next(candidates, _PartialAddress())
    if not api_url:
        raise ForeshockError(
            "cannot determine the API URL of this project's forge", "pass --forge and --api-url"
        )
    api_url = _validate_api_url(api_url)
    is_job_host = job_address.api_url is not None and _get_url_origin(job_address.api_url) == _get_url_origin(
        api_url
    )
    forge = forge or (job_address.forge if is_job_host else _infer_forge(api_url))
    if forge is None:
        raise ForeshockError(f"cannot determine the forge type of {api_url}", "pass --forge")
    remote_project = remote_address.project
    if forge == "gerrit" and remote_project and (remote_url or "").startswith("http"):
        # An HTTP clone URL repeats the server's context path, and then has `a/` if it is authenticated.
        context_path = urlsplit(api_url).path.strip("/")
        remote_project = remote_project.removeprefix(f"{context_path}/").removeprefix("a/")
    project = project or (job_address.project if is_job_host else None) or remote_project
    if not project:
        raise ForeshockError("cannot determine the project path", "pass --project OWNER/NAME")
    if not re.fullmatch(r"[\w.+~-]+(/[\w.+~-]+)*", project) or {".", ".."} & set(project.split("/")):
        raise ForeshockError(f"{project!r} is not a valid project path", "pass --project OWNER/NAME")
    # In a CI job, the forge-specific token variables are valid only for the job's host.
    is_foreign_host = job_address.api_url is not None and not is_job_host
    variable_names = [TOKEN_VARIABLE, *(() if is_foreign_host else FORGE_TOKEN_VARIABLES[forge])]
    if is_job_host and forge == "gitea":
        variable_names.append("GITHUB_TOKEN")
    return ForgeAddress(forge, api_url, project, _read_token(environ, variable_names))


def _parse_ci_environment(environ: Mapping[str, str]) -> _PartialAddress:
    if api_url := environ.get("CI_API_V4_URL"):
        # A fork's pipeline runs in the fork, but its merge request belongs to the target project.
        project = environ.get("CI_MERGE_REQUEST_PROJECT_ID") or environ.get("CI_PROJECT_ID")
        return _PartialAddress("gitlab", api_url, project)
    if api_url := environ.get("GITHUB_API_URL"):
        is_gitea = environ.get("GITEA_ACTIONS") or _infer_forge(api_url.rstrip("/")) == "gitea"
        return _PartialAddress("gitea" if is_gitea else "github", api_url, environ.get("GITHUB_REPOSITORY"))
    return _PartialAddress()


def _parse_remote_url(remote_url: str | None) -> _PartialAddress:
    """Parse `remote_url`. Only `PUBLIC_HOSTS` yield an API URL, so no other remote receives a token."""
    match = re.fullmatch(
        r"(?:[\w+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/])(.+?)(?:\.git)?/?", remote_url or ""
    )
    if match is None:
        return _PartialAddress()
    forge, api_url = PUBLIC_HOSTS.get(match[1].lower(), (None, None))
    return _PartialAddress(forge, api_url, match[2].lstrip("/"))


def _infer_forge(api_url: str) -> str | None:
    forges_by_url = {url: forge for forge, url in PUBLIC_HOSTS.values()}
    return forges_by_url.get(api_url) or next(
        (forge for path, forge in FORGES_BY_API_PATH.items() if api_url.endswith(path)), None
    )


def _get_url_origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]


def _validate_api_url(url: str) -> str:
    """Return `url` without trailing slashes. An error omits `url`, which may contain a password."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not re.fullmatch(r"[A-Za-z0-9._~:/%\[\]-]+", url):
        raise ForeshockError(
            "the API URL is not a plain http or https URL",
            f"use the form https://example.com/api/v1, and put any token in {TOKEN_VARIABLE}",
        )
    return url.rstrip("/")


def _read_token(environ: Mapping[str, str], variable_names: list[str]) -> str | None:
    for variable_name in variable_names:
        if token := environ.get(variable_name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise ForeshockError(
                    f"{variable_name} contains whitespace or a character outside printable ASCII",
                    "set it to the token alone",
                )
            return token
    return None
