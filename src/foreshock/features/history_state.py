"""Running statistics of a repository's files, directories, authors and Terraform blocks."""

from functools import lru_cache
from math import pow
from typing import Any

from msgspec import Struct

from foreshock.features.aggregate_cache import AggregateCache, AggregateSource
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.history.line_origin import compute_stable_hash

HALF_LIFE_SECONDS = 180 * SECONDS_PER_DAY
NO_COMMIT = -1
REPOSITORY_KEY = 0

hash_name = lru_cache(maxsize=1 << 16)(compute_stable_hash)


def compute_decay(start_time: int, end_time: int) -> float:
    """Return the exponential decay factor from `start_time` to `end_time`, both in seconds."""
    return pow(0.5, (end_time - start_time) / HALF_LIFE_SECONDS) if end_time > start_time else 1.0


class ChangeStatistics(Struct, array_like=True):
    """Counts of changes, fixes and blamed commits. The `recent_*` counts are decayed to `decayed_at`."""

    change_count: int = 0
    fix_count: int = 0
    blame_count: int = 0
    recent_change_count: float = 0.0
    recent_fix_count: float = 0.0
    recent_blame_count: float = 0.0
    decayed_at: int = 0
    first_changed_at: int = 0
    last_changed_at: int = 0
    last_change_index: int = NO_COMMIT

    def record_change(self, commit_index: int, timestamp: int) -> None:
        """Count a change by the commit at `commit_index`, which reached the mainline at `timestamp`."""
        self._apply_decay(timestamp)
        if not self.change_count:
            self.first_changed_at = timestamp
        self.change_count += 1
        self.recent_change_count += 1
        self.last_changed_at, self.last_change_index = timestamp, commit_index

    def record_fix(self, timestamp: int, blame_count: int) -> None:
        """Count a fix at `timestamp`, and the `blame_count` commits that it blames."""
        self._apply_decay(timestamp)
        self.fix_count += 1
        self.recent_fix_count += 1
        self.blame_count += blame_count
        self.recent_blame_count += blame_count

    def estimate_blame_rate(self, prior_rate: float, prior_weight: float) -> float:
        """Return blamed commits per change, smoothed with `prior_weight` pseudo-changes at `prior_rate`."""
        return (self.blame_count + prior_rate * prior_weight) / (self.change_count + prior_weight)

    def _apply_decay(self, timestamp: int) -> None:
        if timestamp != self.decayed_at:
            decay = compute_decay(self.decayed_at, timestamp)
            self.recent_change_count *= decay
            self.recent_fix_count *= decay
            self.recent_blame_count *= decay
            self.decayed_at = timestamp


class RepositoryStatistics(ChangeStatistics):
    """Statistics of all commits."""

    mean_log_size: float = 0.0
    """The running mean of log(1 + substantive added lines of production code)."""


class FileStatistics(ChangeStatistics):
    """Statistics of a file, tracked across renames."""

    path: bytes = b""
    """Empty if the file is deleted."""
    author_counts: dict[int, int] = {}
    co_change_counts: dict[int, int] = {}
    """The number of commits shared with each other file, by file id."""


class AuthorStatistics(ChangeStatistics):
    """Statistics of an author's commits."""

    subsystem_counts: dict[int, int] = {}


class CommitFlags(Struct, array_like=True, gc=False):
    """Whether a commit is a fix, and whether a fix has blamed it so far."""

    is_fix: bool = False
    is_blamed: bool = False


class BlockStatistics(ChangeStatistics):
    """Statistics of a Terraform block, tracked across moves and renames."""

    author_counts: dict[int, int] = {}
    timestamp_sum: int = 0
    single_block_change_count: int = 0
    defective_commit_indices: set[int] = set()
    """The commits that changed the block and that a fix has blamed."""


class BlockTypeStatistics(ChangeStatistics):
    """Statistics of all Terraform blocks of one kind or type."""

    attribute_keys: set[int] = set()


class BlockAuthorStatistics(Struct, array_like=True):
    """An author's changes to Terraform blocks, counted by day, by block kind or type, and by subsystem."""

    change_count: int = 0
    day_counts: dict[int, int] = {}
    type_counts: dict[int, int] = {}
    subsystem_counts: dict[int, int] = {}


class CountRecord(Struct, array_like=True, gc=False):
    """An aggregate record that holds a single counter."""

    count: int = 0


class HistoryState:
    """All statistics of the commits processed so far, loaded lazily from `source` unless it `is_empty`."""

    def __init__(self, source: AggregateSource, is_empty: bool = False) -> None:
        self.repositories = AggregateCache(source, 0, RepositoryStatistics, is_empty)
        self.files = AggregateCache(source, 1, FileStatistics, is_empty)
        self.directories = AggregateCache(source, 2, ChangeStatistics, is_empty)
        self.subsystems = AggregateCache(source, 3, CountRecord, is_empty)
        self.authors = AggregateCache(source, 4, AuthorStatistics, is_empty)
        self.commits = AggregateCache(source, 5, CommitFlags, is_empty)
        self.blocks = AggregateCache(source, 6, BlockStatistics, is_empty)
        self.block_types = AggregateCache(source, 7, BlockTypeStatistics, is_empty)
        self.block_authors = AggregateCache(source, 8, BlockAuthorStatistics, is_empty)
        self.dependents = AggregateCache(source, 9, CountRecord, is_empty)
        self.block_contents = AggregateCache(source, 10, CountRecord, is_empty)
        self.pending_block_moves: list[tuple[int, dict[int, int]]] = []
        """Each commit index in the current merge group, with its blocks' new keys by old key. Not stored."""

    def list_modified_records(self) -> list[tuple[int, int, bytes]]:
        """Return the kind, key and serialized form of each record modified since `mark_saved`."""
        return [record for cache in self._list_caches() for record in cache.serialize_modified_records()]

    def mark_saved(self) -> None:
        """Mark all modified records as written to the source."""
        for cache in self._list_caches():
            cache.mark_saved()

    def _list_caches(self) -> list[AggregateCache[Any]]:
        return [value for value in vars(self).values() if isinstance(value, AggregateCache)]


def get_directory_key(path: str) -> int:
    """Return the key of the directory that contains `path`."""
    return hash_name(path.rpartition("/")[0])


def get_subsystem_key(path: str) -> int:
    """Return the key of the top-level directory of `path`. Files in the root share one key."""
    top_directory, separator, _ = path.partition("/")
    return hash_name(top_directory if separator else "")


def get_block_key(file_id: int, address: str) -> int:
    """Return the key of the Terraform block with `address` in the file `file_id`."""
    return hash_name(f"{file_id} {address}")
