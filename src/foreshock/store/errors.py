"""Store errors, distinguished by how to recover from them."""

import sqlite3
from pathlib import Path

from foreshock.errors import ForeshockError

_CORRUPTION_CODES = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_ERROR,
)


class CorruptStoreError(ForeshockError):
    """The file at `path` is corrupt. Its content can be rebuilt from the repository's history."""

    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} is corrupt ({reason})", "delete it, and it will be rebuilt")
        self.path = path


def make_unwritable_error(directory: Path, reason: object) -> ForeshockError:
    """Return the error for a store `directory` that cannot be written because of `reason`."""
    return ForeshockError(
        f"cannot write the store in {directory} ({reason})",
        "free some space, or pass a writable directory with --store",
    )


def make_newer_format_error(path: Path) -> ForeshockError:
    """Return the error for a file at `path` whose format version is newer than this release supports."""
    return ForeshockError(
        f"{path} was written by a newer foreshock",
        "upgrade foreshock, or pass another directory with --store",
    )


def translate_sqlite_error(error: sqlite3.Error, path: Path) -> ForeshockError:
    """Return the `ForeshockError` for an SQLite `error` on the database at `path`."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in _CORRUPTION_CODES:
        return CorruptStoreError(path, error)
    return make_unwritable_error(path.parent, error)
