"""A repository handle that can live long, and that mines only when `update` is called."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

from foreshock.git.repository import Repository
from foreshock.mining.miner import is_store_current, update_store
from foreshock.session.context import RepositoryContext, resolve_context
from foreshock.session.options import SessionOptions
from foreshock.session.snapshot import HistorySnapshot
from foreshock.store.database import Database
from foreshock.store.directory import lock_directory, quarantine_file
from foreshock.store.errors import CorruptStoreError
from foreshock.store.history_store import StoredHistory


class RepositorySession:
    """Keeps the repository of `options` open. Each update resolves its refs and settings again."""

    def __init__(self, options: SessionOptions) -> None:
        self._options = options
        self.repository = Repository.open(options.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the repository's git processes and delete its temporary files."""
        self.repository.close()

    def resolve_context(self) -> RepositoryContext:
        """Return the current mainline and settings, without opening the store."""
        return resolve_context(self.repository, self._options)

    @contextmanager
    def update(self) -> Iterator[HistorySnapshot]:
        """Mine the commits that the store lacks, and yield a snapshot that is valid inside the block.

        If the store proves corrupt, inside the block too, it is quarantined before the error propagates.
        """
        context = self.resolve_context()
        inode = _get_inode(context.store_file)
        try:
            with ExitStack() as stack:
                history, new_commit_count = _open_current_history(context, stack)
                inode = _get_inode(context.store_file)
                yield HistorySnapshot.create(context, history, new_commit_count)
        except CorruptStoreError as error:
            if error.path == context.store_file:
                _quarantine_store(context, inode)
            raise

    def run[Result](self, work: Callable[[HistorySnapshot], Result]) -> Result:
        """Call `work` with an up-to-date snapshot, and once more on a rebuilt store if it was corrupt."""
        return run_sessions([self], lambda snapshots: work(snapshots[0]))


def run_sessions[Result](
    sessions: Sequence[RepositorySession], work: Callable[[list[HistorySnapshot]], Result]
) -> Result:
    """Call `work` with a snapshot of each of `sessions`. Each corrupt store is rebuilt at most once."""
    rebuilt_paths: set[Path] = set()
    while True:
        try:
            with ExitStack() as stack:
                return work([stack.enter_context(session.update()) for session in sessions])
        except CorruptStoreError as error:
            if error.path in rebuilt_paths:
                raise
            rebuilt_paths.add(error.path)


def _open_current_history(context: RepositoryContext, stack: ExitStack) -> tuple[StoredHistory, int]:
    """Return the history at `context.tip` and the number of commits mined. `stack` closes the database."""
    objects, config = context.repository.objects, context.mining_config
    if context.store_file.exists():
        database = stack.enter_context(closing(Database(context.store_file)))
        database.begin_snapshot()
        if database.is_initialized():
            history = StoredHistory(database)
            if is_store_current(history, objects, config, context.tip):
                return history, 0
        database.close()
    with lock_directory(context.store_directory):
        database = stack.enter_context(closing(Database(context.store_file)))
        if not database.is_initialized():
            database.initialize()
        database.tune_for_writing()
        commit_count = update_store(database, objects, config, context.tip, context.jobs, context.reporter)
        context.reporter.log(f"Read {commit_count:,} commits of {context.ref} into {context.store_file}")
        database.begin_snapshot()
        return StoredHistory(database), commit_count


def _quarantine_store(context: RepositoryContext, inode: int | None) -> None:
    """Rename the corrupt store file, unless another process has replaced the file with number `inode`."""
    with lock_directory(context.store_directory):
        if inode is not None and _get_inode(context.store_file) == inode:
            quarantined_path = quarantine_file(context.store_file)
            context.reporter.warn(
                f"The store was damaged. It is being rebuilt, and the old file is {quarantined_path}"
            )


def _get_inode(path: Path) -> int | None:
    return path.stat().st_ino if path.exists() else None
