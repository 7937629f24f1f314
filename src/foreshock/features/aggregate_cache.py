"""Aggregate records by key, loaded lazily so that the cost of scoring does not grow with the history."""

from collections.abc import Iterator
from typing import Protocol

import msgspec

MAX_CACHED_RECORDS = 100_000


class AggregateSource(Protocol):
    """The storage from which an `AggregateCache` loads its records."""

    def read_aggregate(self, kind: int, key: int) -> bytes | None:
        """Return the serialized record of `kind` stored under `key`, or None if there is none."""
        ...


class AggregateCache[Record: msgspec.Struct](dict[int, Record]):
    """A write-back cache of the records of one `kind` in `source`.

    A key that `source` lacks maps to a `record_type` with default values. If `is_empty`, `source` has no
    records yet, and is not read until a record is evicted.
    """

    def __init__(
        self, source: AggregateSource, kind: int, record_type: type[Record], is_empty: bool = False
    ) -> None:
        self._has_all_records = is_empty
        self._source, self._kind, self._record_type = source, kind, record_type
        self._decode = msgspec.msgpack.Decoder(record_type).decode
        self._modified_keys: set[int] = set()

    def __missing__(self, key: int) -> Record:
        serialized = None if self._has_all_records else self._source.read_aggregate(self._kind, key)
        record = self[key] = self._record_type() if serialized is None else self._decode(serialized)
        return record

    def get_for_update(self, key: int) -> Record:
        """Return the record under `key`, and mark it as modified."""
        self._modified_keys.add(key)
        return self[key]

    def put_record(self, key: int, record: Record) -> None:
        """Store `record` under `key`, and mark it as modified."""
        self._modified_keys.add(key)
        self[key] = record

    def copy_record(self, key: int) -> Record:
        """Return a deep copy of the record under `key`."""
        return self._decode(msgspec.msgpack.encode(self[key]))

    def serialize_modified_records(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield the kind, key and serialized form of each modified record, in key order."""
        return ((self._kind, key, msgspec.msgpack.encode(self[key])) for key in sorted(self._modified_keys))

    def mark_saved(self) -> None:
        """Clear the modified marks, and evict all records if there are more than `MAX_CACHED_RECORDS`."""
        self._modified_keys.clear()
        if len(self) > MAX_CACHED_RECORDS:
            self.clear()
            self._has_all_records = False
