"""Updates the store to the tip of a mainline."""

from contextlib import closing
from time import thread_time

from foreshock.git.object_database import ObjectDatabase
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.mining.config import MiningConfig
from foreshock.mining.reducer import ReducedCommit, Reducer
from foreshock.mining.workers import PreparationCost
from foreshock.progress import ProgressReporter
from foreshock.store.database import Database
from foreshock.store.history_store import StoredHistory
from foreshock.store.records import CommitBatch

COMMIT_BATCH_SIZE = 500
MIN_COMMITS_BETWEEN_CHECKPOINTS = 10
GROWTH_BETWEEN_CHECKPOINTS = 1.3
SECONDS_BETWEEN_CHECKPOINTS = 90 * SECONDS_PER_DAY


def is_store_current(history: StoredHistory, objects: ObjectDatabase, config: MiningConfig, tip: str) -> bool:
    """Return whether `history` ends at `tip`, matches `config` and lacks no blob that `objects` now has."""
    return (
        history.fingerprint == config.fingerprint
        and history.tip == tip
        and _find_first_incomplete_commit(history, objects) is None
    )


def update_store(
    database: Database,
    objects: ObjectDatabase,
    config: MiningConfig,
    tip: str,
    jobs: int,
    reporter: ProgressReporter,
) -> int:
    """Mine the commits up to `tip` that `database` lacks with up to `jobs` workers, and return their count.

    The caller must hold the store's lock.
    """
    history = find_resume_point(_load_valid_history(database, objects, config), objects, tip)
    history.truncate_store(config.fingerprint)
    start_time = thread_time()
    parent_map = objects.read_parent_map([tip], [history.tip] if history.tip else [])
    reducer, batch = Reducer(objects, history, config), CommitBatch()
    # Scoring a merge at the tip needs the state after its first parent, so a batch ends there.
    batch_end_ids = (tip, *parent_map.get(tip, ())[:1])
    checkpoint = max(history.list_checkpoints(), default=0)
    checkpoint_time = history.get_node(checkpoint - 1).landed_at if checkpoint else 0
    with (
        reporter.track("Reading history", len(parent_map)) as advance_progress,
        closing(reducer.reduce_mainline(tip, parent_map, jobs)) as reduced_commits,
    ):
        for reduced in reduced_commits:
            _add_to_batch(batch, reduced)
            advance_progress(1)
            change = reduced.change
            if not change.ends_merge_group:
                continue
            commit_count, now = change.commit_index + 1, change.node.landed_at
            if commit_count - checkpoint >= MIN_COMMITS_BETWEEN_CHECKPOINTS and (
                commit_count >= checkpoint * GROWTH_BETWEEN_CHECKPOINTS
                or now - checkpoint_time >= SECONDS_BETWEEN_CHECKPOINTS
            ):
                checkpoint, checkpoint_time = commit_count, now
                batch.checkpoints.append(commit_count)
            if len(batch.nodes) >= COMMIT_BATCH_SIZE or change.node.id in batch_end_ids:
                _save_batch(batch, reducer, history)
                batch = CommitBatch()
    if config.tracker is not None:
        rules = (row.fix_status.rule for _, row in StoredHistory(database).iterate_commit_rows())
        for warning in config.fix_classifier.list_tracker_warnings(rules):
            reporter.warn(warning)
    reporter.log(_format_cpu_times(thread_time() - start_time, reducer.preparation_cost))
    return len(parent_map)


def find_resume_point(history: StoredHistory, objects: ObjectDatabase, tip: str) -> StoredHistory:
    """Return the last saved state of `history` whose tip is on the first-parent chain of `tip`.

    Being an ancestor is not enough: a fast-forward can turn the old mainline into a side branch.
    """
    stored_tip = history.tip
    if stored_tip is None or stored_tip == tip:
        return history
    if not objects.find_missing([stored_tip]):
        new_commits = objects.read_parent_map([tip], [stored_tip], first_parent=True)
        if new_commits and list(new_commits.values())[-1][:1] == (stored_tip,):
            return history
    chain = objects.read_parent_map([tip], first_parent=True)
    while history.commit_count and history.tip not in chain:
        history = StoredHistory(history.database, history.commit_count - 1)
    return history


def _load_valid_history(database: Database, objects: ObjectDatabase, config: MiningConfig) -> StoredHistory:
    """Return the stored prefix that mining with `config` and the blobs now in `objects` would reproduce."""
    history = StoredHistory(database)
    if history.fingerprint != config.fingerprint:
        return StoredHistory(database, 0)
    commit_index = _find_first_incomplete_commit(history, objects)
    return history if commit_index is None else StoredHistory(database, commit_index)


def _find_first_incomplete_commit(history: StoredHistory, objects: ObjectDatabase) -> int | None:
    """Return the index of the first commit that was mined without a blob that `objects` now has."""
    missing_blobs = history.list_missing_blobs()
    still_missing = objects.find_missing({blob for _, blobs in missing_blobs for blob in blobs})
    return min((index for index, blobs in missing_blobs if not still_missing.issuperset(blobs)), default=None)


def _add_to_batch(batch: CommitBatch, reduced: ReducedCommit) -> None:
    commit_index = reduced.change.commit_index
    batch.nodes[commit_index] = reduced.change.node
    if reduced.fix_status and reduced.features:
        batch.rows[commit_index] = reduced.fix_status, reduced.features
    if reduced.links:
        batch.links[commit_index] = reduced.links
    if reduced.hunk_keys:
        batch.hunk_keys[commit_index] = reduced.hunk_keys
    if reduced.missing_blobs:
        batch.missing_blobs[commit_index] = reduced.missing_blobs


def _save_batch(batch: CommitBatch, reducer: Reducer, history: StoredHistory) -> None:
    batch.revisions, batch.timestamp = reducer.walker.blame.unsaved_revisions, reducer.walker.timestamp
    batch.aggregates = reducer.state.list_modified_records()
    history.append_batch(batch)
    reducer.walker.mark_saved()
    reducer.state.mark_saved()


def _format_cpu_times(thread_seconds: float, cost: PreparationCost) -> str:
    location = f"in {cost.worker_count} worker processes" if cost.worker_count else "in this process"
    return (
        f"CPU time without git: reducer {thread_seconds - cost.in_process_seconds:.2f} s, "
        f"commit analysis {cost.worker_seconds + cost.in_process_seconds:.2f} s {location}"
    )
