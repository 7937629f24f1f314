"""The SQLite file: its schema, format version and transactions."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from foreshock.store.errors import CorruptStoreError, make_newer_format_error, translate_sqlite_error

FORMAT_VERSION = 1
BUSY_TIMEOUT_SECONDS = 60
# An existing file is compared with these statements verbatim. `position` is a commit index or count.
SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    "CREATE TABLE batches (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE checkpoints (position INTEGER PRIMARY KEY)",
    "CREATE TABLE commits (position INTEGER PRIMARY KEY, id TEXT, data BLOB)",
    "CREATE UNIQUE INDEX commits_by_id ON commits (id)",
    "CREATE TABLE commit_rows (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE file_rows (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE block_rows (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE links (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE missing (position INTEGER PRIMARY KEY, data BLOB)",
    "CREATE TABLE versions (id INTEGER PRIMARY KEY, key INTEGER, data BLOB)",
    "CREATE INDEX versions_by_key ON versions (key)",
    "CREATE TABLE facts (kind INTEGER, key INTEGER, position INTEGER, data BLOB)",
    "CREATE UNIQUE INDEX facts_by_key ON facts (kind, key, position)",
)

_encode_record = msgspec.msgpack.Encoder().encode


def append_checksum(data: bytes) -> bytes:
    """Return `data` followed by its CRC-32. SQLite detects a corrupt page, but not a corrupt value."""
    return data + crc32(data).to_bytes(4)


def serialize_record(record: object) -> bytes:
    """Return `record` as MessagePack with a checksum."""
    return append_checksum(_encode_record(record))


class Database:
    """A connection to the SQLite file at `path`. Every SQLite error is raised as a `ForeshockError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)
        except sqlite3.Error as error:
            raise translate_sqlite_error(error, path) from error

    def close(self) -> None:
        """Close the connection, which ends any snapshot."""
        self._connection.close()

    def is_initialized(self) -> bool:
        """Return False for an empty file. Any difference from `SCHEMA`, such as a trigger, is corruption."""
        if self.execute("PRAGMA user_version")[0][0] > FORMAT_VERSION:
            raise make_newer_format_error(self.path)
        statements = {sql for (sql,) in self.execute("SELECT sql FROM sqlite_master")}
        if statements and statements != set(SCHEMA):
            raise CorruptStoreError(self.path, "its schema is not the expected one")
        return bool(statements)

    def initialize(self) -> None:
        """Create the schema in an empty file."""
        self.execute("PRAGMA page_size = 16384")
        self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            for statement in (*SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}"):
                self.execute(statement)

    def tune_for_writing(self) -> None:
        """Enlarge the page cache, and sync only at WAL checkpoints."""
        self.execute("PRAGMA synchronous = NORMAL")
        self.execute("PRAGMA cache_size = -65536")

    def begin_snapshot(self) -> None:
        """Start a read transaction, so that later writes by other processes are not visible."""
        self.execute("BEGIN")
        self.execute("SELECT 1 FROM sqlite_master LIMIT 1")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the enclosed writes together, or roll them back on an exception."""
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._connection.rollback()

    def execute(self, sql: str, *parameters: object) -> list[Any]:
        """Execute `sql` with `parameters`, and return all result rows."""
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise translate_sqlite_error(error, self.path) from error

    def iterate_rows(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Execute `sql` with `parameters`, and yield the result rows lazily."""
        try:
            # `yield from` would close the cursor on garbage collection, which fails after `close`.
            for row in self._connection.execute(sql, parameters):  # noqa: UP028
                yield row
        except sqlite3.Error as error:
            raise translate_sqlite_error(error, self.path) from error

    def insert_rows(self, table: str, column_count: int, rows: Iterable[tuple[object, ...]]) -> None:
        """Insert `rows`, each of `column_count` values, into `table`."""
        try:
            self._connection.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * column_count)})", rows
            )
        except sqlite3.Error as error:
            raise translate_sqlite_error(error, self.path) from error

    def verify_checksum(self, data: object) -> bytes:
        """Return `data` without its checksum, or raise `CorruptStoreError` if that does not match."""
        if not isinstance(data, bytes) or crc32(content := data[:-4]).to_bytes(4) != data[-4:]:
            raise CorruptStoreError(self.path, "a record fails its checksum")
        return content

    def deserialize_record[Record](self, data: object, decoder: msgspec.msgpack.Decoder[Record]) -> Record:
        """Verify the checksum of `data`, and decode it with `decoder`."""
        try:
            return decoder.decode(self.verify_checksum(data))
        except msgspec.DecodeError as error:
            raise CorruptStoreError(self.path, error) from error

    def read_record[Record](
        self, decoder: msgspec.msgpack.Decoder[Record], sql: str, *parameters: object
    ) -> Record:
        """Decode the record that `sql` selects with `decoder`. A missing record is corruption."""
        rows = self.execute(sql, *parameters)
        if not rows:
            raise CorruptStoreError(self.path, "a record is missing")
        return self.deserialize_record(rows[0][0], decoder)
