"""Replaces files atomically: a reader sees either the old content or all of the new content."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foreshock.errors import ForeshockError

DEFAULT_HINT = "check the directory's permissions and the free disk space"
STORE_HINT = "free some disk space, or specify a writable directory with --store"


@contextmanager
def replace_atomically(path: Path, hint: str = DEFAULT_HINT) -> Iterator[Path]:
    """Yield a temporary path to write, and rename it to `path` if the block succeeds.

    The parent directory is created if necessary. An `OSError` becomes a `ForeshockError` with `hint`.
    """
    # The random suffix separates concurrent writers, whether threads, processes or hosts.
    temporary_path = path.parent / f".{path.name}.{os.urandom(6).hex()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        raise ForeshockError(f"cannot write {path} ({error.strerror or error})", hint) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_atomically(path: Path, content: bytes, hint: str = DEFAULT_HINT) -> None:
    """Replace the file `path` with `content`. On failure, raise `ForeshockError` with `hint`."""
    with replace_atomically(path, hint) as temporary_path:
        temporary_path.write_bytes(content)
