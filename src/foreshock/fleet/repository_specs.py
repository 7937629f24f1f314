"""Parses the paths and clone URLs of a fleet's repositories."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from foreshock.errors import ForeshockError
from foreshock.formatters.terminal import escape_text
from foreshock.git.remotes import Remote, is_url

MAX_REPOSITORIES = 100_000
MAX_LIST_LENGTH = 64 << 20


@dataclass(frozen=True)
class RepositorySpec:
    """The identity and location of one repository of a fleet."""

    name: str
    """The display name: escaped, and without credentials."""
    key: str
    """The name of its directory in the results and in a worker's cache. Independent of credentials."""
    location: str = field(repr=False)
    """A URL or an absolute path."""


def parse_repository_specs(
    locations: Iterable[str | os.PathLike[str]], base_directory: Path
) -> list[RepositorySpec]:
    """Return a spec for each distinct entry of `locations`. Relative paths start at `base_directory`."""
    specs: dict[str, RepositorySpec] = {}
    for text in (os.fspath(location) for location in locations):
        name, location = text, os.path.abspath(base_directory / text)
        identity = location
        if is_url(text) and not os.path.isdir(location):
            name, location = Remote(text).display_url, text
            identity = name.rstrip("/").removesuffix(".git").rstrip("/")
        slug = re.sub(r"[^a-z\d]+", "-", identity.rpartition("/")[2].lower())[:40].strip("-")
        key = f"{slug or 'repository'}-{sha256(os.fsencode(identity)).hexdigest()[:12]}"
        specs.setdefault(key, RepositorySpec(escape_text(name), key, location))
    if not specs:
        raise ForeshockError(
            "no repository was named", "pass paths or clone URLs, or a file of them with --list"
        )
    if len(specs) > MAX_REPOSITORIES:
        raise ForeshockError(
            f"{len(specs):,} repositories exceed the limit of {MAX_REPOSITORIES:,}",
            "split them into several runs",
        )
    return list(specs.values())


def read_repository_list(path: Path) -> list[str]:
    """Read one location per line from `path`, skipping blank lines and those that start with `#`."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(MAX_LIST_LENGTH + 1)
    if len(text) > MAX_LIST_LENGTH or "\0" in text:
        raise ForeshockError(f"{path} is not a list of repositories", "save it as UTF-8, with one per line")
    return [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
