"""Runs git as a subprocess."""

import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from foreshock.errors import ForeshockError

MIN_GIT_VERSION = (2, 31)
INSTALL_HINT = "install git {}.{} or later, and put it on PATH".format(*MIN_GIT_VERSION)


class GitError(ForeshockError):
    """The git subcommand `command` failed with `exit_code`, after writing `stderr`."""

    def __init__(self, command: str, stderr: bytes, exit_code: int) -> None:
        self._arguments = (command, stderr, exit_code)
        self.stderr = stderr.decode(errors="replace").strip() or f"exit code {exit_code}"
        super().__init__(
            f"git {command} failed: {self.stderr}",
            "check the free disk space, then the repository with `git fsck`",
        )

    def __reduce__(self) -> tuple[type[Self], tuple[str, bytes, int]]:
        return type(self), self._arguments


@dataclass(frozen=True)
class GitRunner:
    """Runs git in `directory` with `environment`, passing each `name=value` of `settings` with `-c`."""

    directory: Path
    environment: Mapping[str, str] = field(repr=False, hash=False)
    settings: tuple[str, ...] = ()

    def start_process(
        self,
        *arguments: str,
        stdin: IO[bytes] | int = subprocess.PIPE,
        stdout: IO[bytes] | int = subprocess.PIPE,
        stderr: IO[bytes] | int = subprocess.PIPE,
    ) -> subprocess.Popen[bytes]:
        """Start git with `arguments` and the streams `stdin`, `stdout` and `stderr`, without waiting."""
        argv = ["git", *(part for setting in self.settings for part in ("-c", setting)), *arguments]
        try:
            return subprocess.Popen(
                argv, cwd=self.directory, env=self.environment, stdin=stdin, stdout=stdout, stderr=stderr
            )
        except FileNotFoundError as error:
            raise ForeshockError("git was not found", INSTALL_HINT) from error

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run git with `arguments` and `stdin`, and return stdout. Raise `GitError` on a nonzero exit."""
        with self.start_process(*arguments) as process:
            stdout, stderr = process.communicate(stdin)
        if process.returncode:
            raise GitError(arguments[0], stderr, process.returncode)
        return stdout

    def query(self, *arguments: str) -> str | None:
        """Run git with `arguments`, and return its stripped stdout, or None on a nonzero exit."""
        try:
            return self.run(*arguments).decode(errors="surrogateescape").strip()
        except GitError:
            return None

    def check_version(self) -> None:
        """Raise `ForeshockError` if git is older than `MIN_GIT_VERSION`."""
        version_text = self.run("version").decode().removeprefix("git version ").strip()
        version = tuple(int(part) for part in version_text.split(".")[:2] if part.isdigit())
        if version < MIN_GIT_VERSION:
            raise ForeshockError(f"git {version_text} is too old", INSTALL_HINT)


def encode_lines(lines: Iterable[str]) -> bytes:
    """Encode `lines` as newline-terminated input for a git command."""
    return "".join(f"{line}\n" for line in lines).encode()
