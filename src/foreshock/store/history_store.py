"""A mined history as of one saved batch.

Rows are only appended, each under its commit index. An earlier state is therefore a query with an upper
bound, and a rewritten mainline invalidates only the batches after the first commit that differs.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.msgpack import Decoder

from foreshock.features.records import BlockRow, FeatureRows, FileRow
from foreshock.features.registry import COLUMNS
from foreshock.git.records import decode_path, encode_path
from foreshock.history.line_origin import compute_revision_key, make_revision_id
from foreshock.history.records import CommitNode, FileRevision, MonotonicTimestamp
from foreshock.store.database import Database, append_checksum, serialize_record
from foreshock.store.errors import CorruptStoreError
from foreshock.store.records import CommitBatch, CommitRow, SzzLinks

NO_LIMIT = 1 << 62
RECENT_COMMIT_COUNT = 1000
HUNK_KEY_KIND = -1
"""The kind of the `facts` rows that index hunks. Their position is the commit's index plus 1."""

_NODE_DECODER = Decoder(CommitNode)
_TIMESTAMP_DECODER = Decoder(MonotonicTimestamp)
_COMMIT_ROW_DECODER = Decoder(CommitRow)
_FILE_ROWS_DECODER = Decoder(list[FileRow])
_BLOCK_ROWS_DECODER = Decoder(list[BlockRow])
_LINKS_DECODER = Decoder(SzzLinks)
_BLOB_IDS_DECODER = Decoder(list[str])
_REVISION_DECODER = Decoder(tuple[bytes, FileRevision])
_TABLES_BY_COMMIT_INDEX = ("commits", "commit_rows", "file_rows", "block_rows", "links", "missing")
_TABLES_BY_COMMIT_COUNT = ("batches", "checkpoints", "facts")


class StoredHistory:
    """The history in `database` up to the last batch that ends within `max_commit_count` commits.

    The `iterate_*` methods yield a commit index and its record for indices from `start` to before `stop`,
    newest first.
    """

    def __init__(self, database: Database, max_commit_count: int = NO_LIMIT) -> None:
        self.database = database
        query = "SELECT * FROM batches WHERE position <= ? ORDER BY position DESC LIMIT 1"
        self.commit_count, self.timestamp = 0, MonotonicTimestamp()
        for commit_count, data in database.execute(query, max_commit_count):
            self.commit_count = commit_count
            self.timestamp = database.deserialize_record(data, _TIMESTAMP_DECODER)

    @property
    def tip(self) -> str | None:
        """The id of the last commit, or None if the history is empty."""
        return self.get_node(self.commit_count - 1).id if self.commit_count else None

    @property
    def fingerprint(self) -> str | None:
        """The fingerprint of the configuration that the history was mined with."""
        rows = self.database.execute("SELECT value FROM meta WHERE key = 'fingerprint'")
        return str(rows[0][0]) if rows else None

    def get_node(self, commit_index: int) -> CommitNode:
        """Return the commit at `commit_index`."""
        query = "SELECT data FROM commits WHERE position = ?"
        return self.database.read_record(_NODE_DECODER, query, commit_index)

    def find_commit_indices(self, id_prefix: str) -> list[int]:
        """Return the indices of up to two commits whose id starts with `id_prefix`."""
        query = "SELECT position FROM commits WHERE id >= ? AND id < ? AND +position < ? LIMIT 2"
        return [
            index for (index,) in self.database.execute(query, id_prefix, id_prefix + "g", self.commit_count)
        ]

    def get_revision(self, revision_id: int) -> FileRevision:
        """Return the file revision `revision_id`."""
        return self._read_revision(revision_id)[1]

    def get_path(self, revision_id: int) -> str:
        """Return the path of the file revision `revision_id`."""
        return decode_path(self._read_revision(revision_id)[0])

    def find_revisions(self, key: int, stop: int, limit: int) -> list[int]:
        """Return the last `limit` revision ids below `stop` that have the revision `key`, oldest first."""
        query = "SELECT id FROM versions WHERE key = ? AND id < ? ORDER BY id DESC LIMIT ?"
        rows = self.database.execute(query, key, min(stop, make_revision_id(self.commit_count, 0)), limit)
        return [revision_id for (revision_id,) in reversed(rows)]

    def find_latest_revision(self, path: str, blob: str) -> int | None:
        """Return the id of the last file revision with the content `blob` at `path`, if there is one."""
        return next(iter(self.find_revisions(compute_revision_key(path, blob), NO_LIMIT, 1)), None)

    def read_aggregate(self, kind: int, key: int) -> bytes | None:
        """Return the latest serialized aggregate record of `kind` under `key`, if there is one."""
        query = "SELECT data FROM facts WHERE kind = ? AND key = ? AND position <= ?"
        rows = self.database.execute(f"{query} ORDER BY position DESC LIMIT 1", kind, key, self.commit_count)
        return self.database.verify_checksum(rows[0][0]) if rows else None

    def find_hunk_keys(self, keys: Iterable[int], stop: int) -> list[tuple[int, int]]:
        """Return the commit index and key for each commit before `stop` that has one of the hunk `keys`."""
        query = (
            "SELECT position - 1, key FROM facts "
            "WHERE kind = ? AND key IN (SELECT value FROM json_each(?)) AND position <= ?"
        )
        return self.database.execute(query, HUNK_KEY_KIND, str(list(keys)), min(stop, self.commit_count))

    def list_checkpoints(self) -> list[int]:
        """Return the commit counts at which models are trained, in ascending order."""
        query = "SELECT position FROM checkpoints WHERE position <= ? ORDER BY position"
        return [commit_count for (commit_count,) in self.database.execute(query, self.commit_count)]

    def get_commit_row(self, commit_index: int) -> CommitRow:
        """Return the commit-level row of the non-merge commit at `commit_index`."""
        query = "SELECT data FROM commit_rows WHERE position = ?"
        return self.database.read_record(_COMMIT_ROW_DECODER, query, commit_index)

    def get_feature_rows(self, commit_index: int) -> FeatureRows:
        """Return the commit, file and block rows of the non-merge commit at `commit_index`."""
        row, stop = self.get_commit_row(commit_index), commit_index + 1
        files = [file for _, files in self.iterate_file_rows(stop, commit_index) for file in files]
        blocks = [block for _, blocks in self.iterate_block_rows(stop, commit_index) for block in blocks]
        return FeatureRows(row.values, row.tokens, files, blocks)

    def iterate_commit_rows(self, stop: int = NO_LIMIT, start: int = 0) -> Iterator[tuple[int, CommitRow]]:
        """Yield the row of each non-merge commit from `start` to before `stop`."""
        return self._iterate_records("commit_rows", _COMMIT_ROW_DECODER, stop, start)

    def iterate_file_rows(self, stop: int = NO_LIMIT, start: int = 0) -> Iterator[tuple[int, list[FileRow]]]:
        """Yield the file rows of each commit from `start` to before `stop` that has any."""
        for commit_index, rows in self._iterate_records("file_rows", _FILE_ROWS_DECODER, stop, start):
            self._check_row_sizes("file", {len(row.values) for row in rows})
            yield commit_index, rows

    def iterate_block_rows(
        self, stop: int = NO_LIMIT, start: int = 0
    ) -> Iterator[tuple[int, list[BlockRow]]]:
        """Yield the block rows of each commit from `start` to before `stop` that has any."""
        for commit_index, rows in self._iterate_records("block_rows", _BLOCK_ROWS_DECODER, stop, start):
            self._check_row_sizes("block", {len(row.values) for row in rows})
            yield commit_index, rows

    def iterate_links(self, stop: int = NO_LIMIT, start: int = 0) -> Iterator[tuple[int, SzzLinks]]:
        """Yield the SZZ links of each fix from `start` to before `stop`."""
        return self._iterate_records("links", _LINKS_DECODER, stop, start)

    def list_missing_blobs(self) -> list[tuple[int, list[str]]]:
        """Return the index of each commit that was mined without some of its blobs, with their ids."""
        return list(self._iterate_records("missing", _BLOB_IDS_DECODER, NO_LIMIT, 0))

    def count_fixes(self) -> int:
        """Return the number of bug-fixing commits."""
        return self._count_rows("links")

    def count_commits_with_blocks(self) -> int:
        """Return the number of commits that have block rows."""
        return self._count_rows("block_rows")

    def count_recent_fixes(self, stop: int) -> tuple[int, int]:
        """Return the number of fixes and of commits among the recent non-bot commits before `stop`."""
        rows = islice(self.iterate_commit_rows(stop), RECENT_COMMIT_COUNT)
        fix_flags = [row.fix_status.is_fix for _, row in rows if not row.fix_status.is_bot]
        return sum(fix_flags), len(fix_flags)

    def append_batch(self, batch: CommitBatch) -> None:
        """Save `batch` in one transaction, and advance this history to its end."""
        commit_count = self.commit_count + len(batch.nodes)
        rows = batch.rows.items()
        tables: dict[str, dict[int, object]] = {
            "commit_rows": {
                index: CommitRow(batch.nodes[index], status, row.values, row.tokens)
                for index, (status, row) in rows
            },
            "file_rows": {index: row.files for index, (_, row) in rows if row.files},
            "block_rows": {index: row.blocks for index, (_, row) in rows if row.blocks},
            "links": {**batch.links},
            "missing": {**batch.missing_blobs},
            "batches": {commit_count: batch.timestamp},
        }
        nodes = ((index, node.id, serialize_record(node)) for index, node in batch.nodes.items())
        aggregates = (
            (kind, key, commit_count, append_checksum(data)) for kind, key, data in batch.aggregates
        )
        revisions = (
            (revision_id, key, serialize_record((encode_path(path), revision)))
            for revision_id, (key, path, revision) in batch.revisions.items()
        )
        hunk_keys = (
            (HUNK_KEY_KIND, key, index + 1, None) for index, keys in batch.hunk_keys.items() for key in keys
        )
        insert_rows = self.database.insert_rows
        with self.database.transaction():
            for table, records in tables.items():
                insert_rows(
                    table, 2, ((index, serialize_record(record)) for index, record in records.items())
                )
            insert_rows("commits", 3, nodes)
            insert_rows("checkpoints", 1, ((checkpoint,) for checkpoint in batch.checkpoints))
            insert_rows("facts", 4, aggregates)
            insert_rows("facts", 4, hunk_keys)
            insert_rows("versions", 3, revisions)
        self.commit_count, self.timestamp = commit_count, batch.timestamp

    def truncate_store(self, fingerprint: str) -> None:
        """Delete every batch after this history's last, and store `fingerprint`."""
        database = self.database
        with database.transaction():
            if StoredHistory(database).commit_count > self.commit_count:
                for table in _TABLES_BY_COMMIT_INDEX:
                    database.execute(f"DELETE FROM {table} WHERE position >= ?", self.commit_count)
                for table in _TABLES_BY_COMMIT_COUNT:
                    database.execute(f"DELETE FROM {table} WHERE position > ?", self.commit_count)
                database.execute("DELETE FROM versions WHERE id >= ?", make_revision_id(self.commit_count, 0))
            database.execute("REPLACE INTO meta VALUES ('fingerprint', ?)", fingerprint)

    def _read_revision(self, revision_id: int) -> tuple[bytes, FileRevision]:
        query = "SELECT data FROM versions WHERE id = ?"
        return self.database.read_record(_REVISION_DECODER, query, revision_id)

    def _count_rows(self, table: str) -> int:
        query = f"SELECT count(*) FROM {table} WHERE position < ?"
        return int(self.database.execute(query, self.commit_count)[0][0])

    def _iterate_records[Record](
        self, table: str, decoder: Decoder[Record], stop: int, start: int
    ) -> Iterator[tuple[int, Record]]:
        query = (
            f"SELECT position, data FROM {table} WHERE position >= ? AND position < ? ORDER BY position DESC"
        )
        for commit_index, data in self.database.iterate_rows(query, start, min(stop, self.commit_count)):
            yield commit_index, self.database.deserialize_record(data, decoder)

    def _check_row_sizes(self, level: str, byte_counts: set[int]) -> None:
        if byte_counts != {4 * len(COLUMNS[level])}:
            raise CorruptStoreError(self.database.path, f"its {level} rows have the wrong shape")
