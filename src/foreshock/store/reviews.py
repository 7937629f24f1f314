"""Imported reviews. They are user data that mining cannot rebuild, so their database is never reset."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from foreshock.errors import ForeshockError

FILE_NAME = "reviews.sqlite"
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS reviews (
    source TEXT NOT NULL, number INTEGER NOT NULL, review BLOB NOT NULL, PRIMARY KEY (source, number)
);
CREATE TABLE IF NOT EXISTS cursors (source TEXT PRIMARY KEY, whole_until REAL, began REAL, reached REAL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def compute_digest(value: str | int | None) -> str:
    """Return a short hash of `value`, an account id or commit message that is only compared for equality."""
    return hashlib.sha256(str(value).strip().encode(errors="replace")).hexdigest()[:16]


class Review(Struct, frozen=True, kw_only=True):
    """A pull request, merge request or Gerrit change at the time of its merge.

    The field names are the JSON keys in users' databases and must not change.
    """

    number: int
    created_at: float
    approved_at: float
    """The timestamp of the last approval, or `merged_at` if there was none."""
    merged_at: float
    landed_as: str | None
    """The id of the merge commit, the squash commit, or the last rebased commit."""
    commits: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()
    """Digests of the commit messages, which identify rebased commits whose new ids the forge omits."""
    iterations: int
    comments: int
    author: str | None
    reviewers: frozenset[str]


class SyncCursor(NamedTuple):
    """The progress of an import, as the forge's last-update timestamps."""

    complete_until: float | None = None
    """All requests updated before this timestamp have been read."""
    pass_started_at: float | None = None
    pass_reached_at: float | None = None
    """An interrupted sync pass has read from `pass_started_at` back to this timestamp."""


class ReviewStore:
    """The reviews and sync cursors in `connection`. A source name identifies one project on one forge."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_cursor(self, source_name: str) -> SyncCursor:
        """Return the sync cursor of `source_name`, which is empty before the first import."""
        query = "SELECT whole_until, began, reached FROM cursors WHERE source = ?"
        return SyncCursor(*self._connection.execute(query, (source_name,)).fetchone() or ())

    def get_review_numbers(self, source_name: str) -> set[int]:
        """Return the request numbers of the reviews stored for `source_name`."""
        rows = self._connection.execute("SELECT number FROM reviews WHERE source = ?", (source_name,))
        return {number for (number,) in rows}

    def save_progress(self, source_name: str, cursor: SyncCursor, review: Review | None = None) -> None:
        """Store `cursor` and, if given, `review` for `source_name` in one transaction."""
        with self._connection:
            self._connection.execute("REPLACE INTO cursors VALUES (?, ?, ?, ?)", (source_name, *cursor))
            if review is not None:
                row = (source_name, review.number, msgspec.json.encode(review))
                self._connection.execute("REPLACE INTO reviews VALUES (?, ?, ?)", row)

    def list_reviews(self) -> list[Review]:
        """Return the reviews of all sources, ordered by merge time."""
        rows = self._connection.execute("SELECT review FROM reviews ORDER BY source, number")
        reviews = (msgspec.json.decode(encoded, type=Review) for (encoded,) in rows)
        return sorted(reviews, key=lambda review: review.merged_at)


@contextmanager
def open_review_store(directory: Path) -> Iterator[ReviewStore]:
    """Open or create the review database in `directory`. Database errors raise `ForeshockError`."""
    path = directory / FILE_NAME
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            (format_version,) = connection.execute("PRAGMA user_version").fetchone()
            if format_version == 0:
                connection.executescript(_SCHEMA)
            elif format_version != FORMAT_VERSION:
                raise ForeshockError(
                    f"{path} has format version {format_version}, expected version {FORMAT_VERSION}",
                    "upgrade foreshock",
                )
            yield ReviewStore(connection)
    except (OSError, sqlite3.OperationalError) as error:
        raise ForeshockError(f"cannot use {path}: {error}", "pass a writable directory as --store") from error
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise ForeshockError(
            f"{path} is corrupt: {error}", "restore it, or rename it and run `foreshock reviews` again"
        ) from error


def load_reviews(directory: Path) -> list[Review]:
    """Return the reviews stored in `directory` by merge time, without creating a database."""
    if not (directory / FILE_NAME).exists():
        return []
    with open_review_store(directory) as store:
        return store.list_reviews()
