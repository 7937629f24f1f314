"""Fetches one ref of a remote repository. No other module lets git use the network or write objects.

The user's git configuration applies here, because it defines credential helpers, proxies and certificates.
"""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from foreshock.errors import ForeshockError
from foreshock.git.command import GitError, GitRunner
from foreshock.git.repository import HOOK_VARIABLES

SCHEMES = ("https", "http", "ssh", "git", "file")
FETCHED_REF = "refs/fetched/mainline"
MAX_URL_LENGTH = 2000
NONINTERACTIVE_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_ALLOW_PROTOCOL": ":".join(SCHEMES),
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "600",
}
GIT_SETTINGS = (f"core.hooksPath={os.devnull}", "gc.autoDetach=false", "maintenance.autoDetach=false")
# A password may hold an unescaped `/` or `@`, so everything before the last `@` counts as credentials.
_URL = re.compile(
    r"(?P<scheme>file://|.*?://|)(?:(?<!file://)(?P<user>.*)@)?(?P<location>[^?]*)(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_HOST = re.compile(r"(\w[\w.-]*|\[[\da-fA-F:.]+\])([:/]|$)")
_SCP_STYLE_PREFIX = re.compile(r"[^/\\]{2,}:")


class RemoteTip(NamedTuple):
    """A remote ref's full name and the object id that it points to."""

    ref: str
    id: str


def is_url(text: str) -> bool:
    """Return whether `text` has a colon before any slash, as a git URL does. A drive letter is excluded."""
    return bool(_SCP_STYLE_PREFIX.match(text))


@dataclass(frozen=True)
class Remote:
    """The remote repository at `url`, which may contain credentials."""

    url: str = field(repr=False)

    @property
    def display_url(self) -> str:
        """The URL without credentials."""
        return self._get_url_part("scheme") + self._get_url_part("location")

    @property
    def has_secret(self) -> bool:
        """Whether the URL may contain a password or token. Over HTTP, a user name alone can be a token."""
        user = self._get_url_part("user")
        is_http = self._get_url_part("scheme").startswith("http")
        return bool(":" in user or (user and is_http) or self._get_url_part("query"))

    def resolve_tip(self, name: str | None = None) -> RemoteTip:
        """Return the tip of the branch or tag `name`, or of the default branch if `name` is None."""
        refs = [name, f"refs/heads/{name}", f"refs/tags/{name}"] if name else ["HEAD"]
        listing = os.fsdecode(self._run_git(Path(os.sep), "ls-remote", "--", self.url, *refs))
        rows = (line.partition("\t") for line in listing.split("\n"))
        ids_by_ref = {ref: object_id for object_id, _, ref in rows}
        for ref in refs:
            if ref in ids_by_ref:
                return RemoteTip(ref, ids_by_ref[ref])
        if name:
            raise ForeshockError(f"{self.display_url} has no branch or tag {name!r}", "check --ref")
        raise ForeshockError(
            f"{self.display_url} has no default branch", "push to it, or specify a branch with --ref"
        )

    def fetch_tip(self, tip: RemoteTip, clone_directory: Path) -> None:
        """Fetch `tip` to `FETCHED_REF` in the bare repository `clone_directory`, without storing the URL."""
        if clone_directory.exists():
            try:
                self._run_fetch(tip, clone_directory)
                return
            except ForeshockError:
                # The remote is reachable, so the likely cause is a killed run's lock or partial object.
                shutil.rmtree(clone_directory)
        clone_directory.mkdir(parents=True)
        object_format = "sha256" if len(tip.id) == 64 else "sha1"
        self._run_git(
            clone_directory, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}"
        )
        self._run_fetch(tip, clone_directory)

    def _run_fetch(self, tip: RemoteTip, clone_directory: Path) -> None:
        # Without --update-shallow, git would skip the ref update and still exit with 0.
        options = (
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--update-shallow",
        )
        self._run_git(
            clone_directory, "--git-dir=.", "fetch", *options, "--", self.url, f"+{tip.ref}:{FETCHED_REF}"
        )

    def _get_url_part(self, name: str) -> str:
        parts = _URL.fullmatch(self.url)
        assert parts is not None
        return parts[name] or ""

    def _validate_url(self) -> None:
        scheme = self._get_url_part("scheme").removesuffix("://")
        is_safe = (
            len(self.url) <= MAX_URL_LENGTH
            and self.url.isprintable()
            and scheme in ("", *SCHEMES)
            and not re.match(r"[\w+.-]*::|-", self.url)
            and not self._get_url_part("user").startswith("-")
            and (scheme == "file" or _HOST.match(self._get_url_part("location")))
        )
        if not is_safe:
            raise ForeshockError(
                "the URL is not a clone URL that is safe to pass to git",
                "use https://HOST/PATH, ssh://HOST/PATH or USER@HOST:PATH",
            )

    def _run_git(self, directory: Path, *arguments: str) -> bytes:
        self._validate_url()
        environment = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
        try:
            return GitRunner(directory, environment | NONINTERACTIVE_ENVIRONMENT, GIT_SETTINGS).run(
                *arguments
            )
        except GitError as error:
            raise ForeshockError(
                f"git could not read {self.display_url}: {self._redact_credentials(error.stderr)}",
                "check the URL, and that git can reach it on the worker without a prompt",
            ) from None

    def _redact_credentials(self, stderr: str) -> str:
        """Mask the URL's credentials in `stderr`. git prints fragments of a password that it misparses."""
        secrets = {self._get_url_part("user"), self._get_url_part("query")} - {"git"}
        fragments = {
            fragment
            for secret in secrets
            for fragment in re.split(r"[:/@&=?#]", f"{secret}:{unquote(secret)}")
        }
        for fragment in sorted(filter(None, fragments), key=len, reverse=True):
            stderr = re.sub(
                rf"(?<![^\W_]){re.escape(fragment)}(?![^\W_])", "***", stderr, flags=re.IGNORECASE
            )
        return " ".join(
            line.strip() for line in stderr.splitlines() if line.strip() and "askpass" not in line
        )
