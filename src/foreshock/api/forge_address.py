"""Finds the forge that hosts a repository."""

import os

from foreshock.forges.address import ForgeAddress, resolve_forge_address
from foreshock.git.repository import Repository


def find_forge_address(
    repository: Repository, forge: str | None = None, api_url: str | None = None, project: str | None = None
) -> ForgeAddress:
    """Resolve `forge`, `api_url` and `project`, defaulting to the CI job's and the origin of `repository`."""
    return resolve_forge_address(os.environ, repository.get_remote_url(), forge, api_url, project)
