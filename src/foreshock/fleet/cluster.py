"""Connects to a Dask cluster and runs jobs on it."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Any
from uuid import uuid4

import msgspec
from distributed import Client, KilledWorker, as_completed, get_worker

from foreshock.errors import ForeshockError
from foreshock.fleet.local_cluster import start_local_cluster
from foreshock.fleet.messages import JobResult, RepositoryJob, make_failed_result
from foreshock.formatters.terminal import escape_text
from foreshock.git.remotes import Remote, is_url

MAX_PENDING_JOBS = 2_000
WORKER_DIED_MESSAGE = (
    "its worker died on every attempt, probably out of memory; run `foreshock mine` on it to diagnose"
)
TLS_SCHEMES = ("tls://", "wss://")

type JobFunction = Callable[[RepositoryJob], bytes]


@contextmanager
def connect_cluster(scheduler: str | None, worker_count: int) -> Iterator[Any]:
    """Yield a Dask client for `scheduler`, or, if that is None, for `worker_count` new local processes."""
    with ExitStack() as stack:
        address, security = scheduler, None
        if scheduler is None:
            address, security = stack.enter_context(start_local_cluster(worker_count))
        try:
            client = Client(address, security=security, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ForeshockError(
                f"cannot connect to the scheduler ({error})", "pass the address that `dask scheduler` printed"
            ) from error
        yield stack.enter_context(client)


def check_credential_transport(scheduler: str | None, locations: Iterable[str]) -> None:
    """Raise if a clone URL among `locations` has a secret that would reach `scheduler` unencrypted."""
    if scheduler is None or scheduler.startswith(TLS_SCHEMES):
        return
    for remote in map(Remote, filter(is_url, locations)):
        if remote.has_secret:
            raise ForeshockError(
                f"the URL of {remote.display_url} contains credentials, and the scheduler does not use TLS",
                "remove them and give the workers their own git credentials, or use a tls:// scheduler",
            )


def get_worker_host() -> str:
    """Return the IP address by which the scheduler identifies the calling worker's machine."""
    return str(get_worker().ip)


def run_jobs(
    client: Any, function: JobFunction, jobs: Sequence[RepositoryJob], preferred_hosts: Mapping[str, str]
) -> Iterator[tuple[RepositoryJob, JobResult]]:
    """Run `function` on each of `jobs` through `client`, and yield the results in order of completion.

    `preferred_hosts` maps a repository's key to the host that should run its job if it is available.
    """
    orphaned_jobs = yield from _attempt_jobs(client, function, jobs, preferred_hosts, MAX_PENDING_JOBS)
    # Dask counts a worker's death against every job queued there. Retrying serially isolates the cause.
    for job in (yield from _attempt_jobs(client, function, orphaned_jobs, {}, 1)):
        yield job, make_failed_result(job.repository, WORKER_DIED_MESSAGE)


def _make_opaque_task(function: JobFunction, job: RepositoryJob) -> Callable[[], bytes]:
    """Wrap the call of `function` on `job`, so that a scheduler without foreshock can deserialize it."""
    payload = pickle.dumps(partial(function, job))
    return lambda: pickle.loads(payload)()


def _attempt_jobs(
    client: Any,
    function: JobFunction,
    jobs: Sequence[RepositoryJob],
    preferred_hosts: Mapping[str, str],
    max_pending_count: int,
) -> Generator[tuple[RepositoryJob, JobResult], None, list[RepositoryJob]]:
    """Yield the results of `jobs`, and return the jobs that Dask abandoned because their workers died."""
    unsubmitted_jobs, pending_jobs, orphaned_jobs = iter(jobs), {}, []
    completed_futures = as_completed(loop=client.loop)

    def submit_jobs(job_count: int) -> None:
        for job in islice(unsubmitted_jobs, job_count):
            task_key, host = f"foreshock-{uuid4().hex}", preferred_hosts.get(job.repository.key)
            affinity = {"workers": [host], "allow_other_workers": True} if host else {}
            completed_futures.add(client.submit(_make_opaque_task(function, job), key=task_key, **affinity))
            pending_jobs[task_key] = job

    submit_jobs(max_pending_count)
    for future in completed_futures:
        job = pending_jobs.pop(future.key)
        try:
            result = msgspec.msgpack.decode(future.result(), type=JobResult)
        except KilledWorker:
            orphaned_jobs.append(job)
        except Exception as error:
            if future.cancelled() or client.status != "running":
                raise ForeshockError(
                    "the scheduler disconnected or cancelled the jobs",
                    "check that it is running; a rerun reuses completed results",
                ) from error
            message = escape_text(f"the worker could not run foreshock: {error!r}")
            yield job, make_failed_result(job.repository, message)
        else:
            yield job, result
        future.release()
        submit_jobs(1)
    return orphaned_jobs
