"""The forge clients, by name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from foreshock.forges.address import ForgeAddress
from foreshock.forges.gerrit import GerritClient
from foreshock.forges.gitea import GiteaClient
from foreshock.forges.github import GitHubClient
from foreshock.forges.gitlab import GitLabClient
from foreshock.forges.http import RETRY_TIMEOUT_SECONDS, HttpClient

ForgeClient = GitHubClient | GitLabClient | GiteaClient | GerritClient
FORGES: dict[str, type[ForgeClient]] = {
    "github": GitHubClient,
    "gitlab": GitLabClient,
    "gitea": GiteaClient,
    "gerrit": GerritClient,
}


@contextmanager
def connect_forge(
    address: ForgeAddress, on_wait: Callable[[str], None], retry_timeout: float = RETRY_TIMEOUT_SECONDS
) -> Iterator[ForgeClient]:
    """Yield the client for `address`, passing `on_wait` and `retry_timeout` to its `HttpClient`."""
    forge_class = FORGES[address.forge]
    with HttpClient(
        address.api_url, forge_class.build_headers(address.token), address.token, retry_timeout, on_wait
    ) as client:
        yield forge_class(client, address.project)
