"""Runs one job on a Dask worker: fetches the repository, and analyzes it unless it is unchanged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import msgspec
from platformdirs import user_cache_path

from foreshock.errors import ForeshockError
from foreshock.features.registry import COLUMNS
from foreshock.fleet.analysis import analyze_repository
from foreshock.fleet.cluster import get_worker_host
from foreshock.fleet.messages import JobResult, RepositoryJob, ResultManifest, make_failed_result
from foreshock.fleet.records import RepositorySummary
from foreshock.formatters.terminal import escape_text
from foreshock.git.remotes import FETCHED_REF, Remote
from foreshock.io.atomic_write import write_atomically
from foreshock.mining.config import REVISION
from foreshock.models.pretrained import compute_pool_fingerprint
from foreshock.session.options import SessionOptions
from foreshock.session.repository_session import RepositorySession
from foreshock.store.directory import lock_directory

MAX_ERROR_LENGTH = 1000
# Mining holds the GIL, so concurrent jobs in one worker would gain nothing, and would share its parsers.
_JOB_LOCK = Lock()


@cache
def get_release_id() -> str:
    """Return the package version with a hash of the mining revision, features and bundled model."""
    return f"{version('foreshock')}+{_compute_digest(REVISION, COLUMNS, compute_pool_fingerprint(None))[:8]}"


def process_repository(job: RepositoryJob) -> bytes:
    """Run `job` and return its `JobResult` as MessagePack. An exception becomes a failed result."""
    with _JOB_LOCK:
        initial_cpu_seconds = _get_cpu_seconds()
        try:
            result = _run_job(job)
        except Exception as error:
            message = (
                str(error) if isinstance(error, ForeshockError | OSError) else f"internal error: {error!r}"
            )
            result = make_failed_result(job.repository, escape_text(message[:MAX_ERROR_LENGTH]))
        cpu_seconds = round(_get_cpu_seconds() - initial_cpu_seconds, 2)
        result.manifest.row = replace(result.manifest.row, cpu_seconds=cpu_seconds)
    return msgspec.msgpack.encode(result)


def _run_job(job: RepositoryJob) -> JobResult:
    run_config = job.run_config
    if run_config.release_id != get_release_id():
        raise ForeshockError(
            f"the worker has foreshock {get_release_id()}, not {run_config.release_id}",
            "install the same release on the client and every worker",
        )
    cache_directory = _create_cache_directory(job.cache_directory) / job.repository.key
    with _write_config_files(run_config.config_files) as config_path:
        options = SessionOptions(
            store=cache_directory / "store", config=config_path, profile=run_config.profile, jobs=1
        )
        if os.path.isabs(job.repository.location):
            return _process_local_repository(job, options)
        return _process_remote_repository(job, options, cache_directory)


def _process_local_repository(job: RepositoryJob, options: SessionOptions) -> JobResult:
    location = job.repository.location
    if not os.path.isdir(location):
        raise ForeshockError(
            f"{location} is not a directory on the worker", "correct the path, or pass a clone URL instead"
        )
    with RepositorySession(replace(options, path=Path(location), ref=job.run_config.ref)) as session:
        context = session.resolve_context()
        fingerprint = _compute_digest(
            job.run_config, context.tip, context.mining_config.fingerprint, context.read_pool()
        )
        if fingerprint == job.previous_fingerprint:
            return _make_unchanged_result(job)
        return _analyze_session(session, job, fingerprint)


def _process_remote_repository(
    job: RepositoryJob, options: SessionOptions, cache_directory: Path
) -> JobResult:
    remote = Remote(job.repository.location)
    tip = remote.resolve_tip(job.run_config.ref)
    # A clone's settings are read from its tip, so the fingerprint can be computed without the clone.
    fingerprint = _compute_digest(job.run_config, tip.id)
    if fingerprint == job.previous_fingerprint:
        return _make_unchanged_result(job)
    clone_directory = cache_directory / "clone.git"
    with lock_directory(cache_directory, "clone"):
        remote.fetch_tip(tip, clone_directory)
        with RepositorySession(replace(options, path=clone_directory, ref=FETCHED_REF)) as session:
            return _analyze_session(session, job, fingerprint)


def _analyze_session(session: RepositorySession, job: RepositoryJob, fingerprint: str) -> JobResult:
    return session.run(
        lambda snapshot: analyze_repository(snapshot, job.repository, fingerprint, get_worker_host())
    )


def _make_unchanged_result(job: RepositoryJob) -> JobResult:
    return JobResult(ResultManifest(RepositorySummary(repository=job.repository.name, status="unchanged")))


@contextmanager
def _write_config_files(files: dict[str, bytes]) -> Iterator[Path | None]:
    """Write `files` to a temporary directory, and yield the path of the first, which holds the settings."""
    with TemporaryDirectory(prefix="foreshock-") as directory:
        for name, content in files.items():
            write_atomically(Path(directory, name), content)
        yield Path(directory, next(iter(files))) if files else None


def _create_cache_directory(path: str | None) -> Path:
    directory = Path(path).expanduser().absolute() if path else user_cache_path("foreshock") / "fleet"
    # Owner-only, because it holds clones of private repositories.
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def _compute_digest(*values: object) -> str:
    return sha256(msgspec.msgpack.encode(values)).hexdigest()


def _get_cpu_seconds() -> float:
    """Return the user and system time of this process and its terminated children."""
    return sum(os.times()[:4])
