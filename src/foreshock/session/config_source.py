"""Locates and reads the configuration file, and the files that it refers to."""

import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from foreshock.config.ci import PullRequest
from foreshock.config.settings import Settings
from foreshock.errors import ForeshockError
from foreshock.git.repository import Repository

CONFIG_FILE_NAME = "foreshock.toml"


@dataclass(frozen=True)
class ConfigSource:
    """The origin of the settings: either `directory` on disk or the tree of `commit`."""

    repository: Repository
    directory: Path | None
    commit: str | None
    file_name: str = CONFIG_FILE_NAME
    is_required: bool = False

    @classmethod
    def select(
        cls, repository: Repository, config_path: Path | None, pull_request: PullRequest | None, tip: str
    ) -> Self:
        """Select the source for `config_path` (the --config option) in `repository`.

        In a job for `pull_request`, the target branch's copy is used, so that a change cannot loosen its
        own gate. A bare repository uses the copy in `tip`.
        """
        root = repository.root
        target_revision = find_target_revision(repository, pull_request) if pull_request else None
        target_commit = target_revision and repository.resolve_commit(target_revision)
        if config_path is not None:
            path = config_path.parent.resolve() / config_path.name
            if target_commit and root and path.is_relative_to(root):
                return cls(repository, None, target_commit, path.relative_to(root).as_posix())
            return cls(repository, path.parent, None, path.name, is_required=True)
        if pull_request or root is None:
            return cls(repository, None, target_commit or tip)
        return cls(repository, root, None)

    def load_settings(self) -> Settings:
        """Parse the configuration file. Return the defaults if it is absent and not required."""
        content = self._read_file(self.file_name)
        if content is None and self.is_required:
            raise ForeshockError(
                f"cannot find {self.file_name} in {self.directory}", "check the path given to --config"
            )
        if content is None:
            return Settings()
        from foreshock.config.loader import parse_settings

        return parse_settings(content, self.file_name)

    def read_referenced_file(self, path: str) -> bytes:
        """Read `path`, relative to the configuration file.

        A file that is not in the source commit, such as one that a CI step downloaded, is read from disk.
        """
        relative_path = posixpath.normpath(posixpath.join(posixpath.dirname(self.file_name), path))
        content = self._read_file(relative_path)
        if content is None and self.directory is None:
            content = _read_optional_file((self.repository.root or Path.cwd()) / relative_path)
        if content is None:
            raise ForeshockError(
                f"cannot find {path}, which {self.file_name} names", "correct the path there"
            )
        return content

    def _read_file(self, path: str) -> bytes | None:
        if self.directory is not None:
            return _read_optional_file(self.directory / path)
        is_in_tree = not path.startswith(("/", "../")) and "\n" not in path
        return self.repository.objects.read_object(f"{self.commit}:{path}") if is_in_tree else None


def find_target_revision(repository: Repository, pull_request: PullRequest) -> str | None:
    """Return the revision that `pull_request` would be merged into, or None if `repository` lacks it."""
    branch = pull_request.target_branch
    revisions = filter(None, [f"refs/remotes/origin/{branch}", pull_request.base, f"refs/heads/{branch}"])
    return next(filter(repository.find_commit, revisions), None)


def _read_optional_file(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
