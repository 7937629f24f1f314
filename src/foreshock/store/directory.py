"""Locking, quarantine and pruning of the files in the store directory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from pathlib import Path

from foreshock.store.errors import make_unwritable_error


@contextmanager
def lock_directory(directory: Path, name: str = "history") -> Iterator[None]:
    """Hold the lock `name` in `directory`, waiting for other processes. A killed process releases it."""
    from filelock import FileLock

    lock = FileLock(directory / f"{name}.lock")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise make_unwritable_error(directory, error.strerror) from error
    try:
        yield
    finally:
        lock.release()


def quarantine_file(path: Path) -> Path:
    """Rename the corrupt file at `path`, with SQLite's sidecar files, and return its new path."""
    candidates = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    new_path = next(candidate for candidate in candidates if not candidate.exists())
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{new_path}{suffix}")
    return new_path


def prune_directory(directory: Path, max_file_count: int, max_total_bytes: float = inf) -> None:
    """Delete the oldest files in `directory`, down to `max_file_count` files and `max_total_bytes`."""
    with suppress(OSError):
        stats = {path: path.stat() for path in directory.iterdir()}
        total_bytes = 0
        for index, path in enumerate(sorted(stats, key=lambda path: -stats[path].st_mtime_ns)):
            total_bytes += stats[path].st_size
            if index >= max_file_count or total_bytes > max_total_bytes:
                path.unlink()
