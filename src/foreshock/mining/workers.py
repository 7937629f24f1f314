"""Distributes chunks of commits to worker processes, and returns their results in order.

Workers are plain child interpreters. `multiprocessing` would import the caller's main module again, and
refuses to start children from a daemonic process such as a Dask worker.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import batched, cycle
from pathlib import Path
from tempfile import TemporaryFile
from time import thread_time

from foreshock.errors import ForeshockError
from foreshock.git.object_database import ObjectDatabase
from foreshock.mining.config import MiningConfig
from foreshock.mining.preparation import CommitPreparer, CommitTask, PreparedCommit

MIN_COMMITS_PER_WORKER = 150
"""Starting an interpreter costs about as much as preparing this many commits."""
MAX_WORKERS = 16
MIN_CHUNK_SIZE = 64
MAX_CHUNK_SIZE = 512
CHUNKS_PER_WORKER = 5
MAX_PENDING_CHUNKS_PER_WORKER = 3
"""Bounds the read-ahead, and so the memory held by results that the reducer has not reached."""
EXIT_TIMEOUT_SECONDS = 5


@dataclass
class PreparationCost:
    """The CPU time of the first stage, without git's."""

    worker_count: int = 0
    worker_seconds: float = 0.0
    in_process_seconds: float = 0.0


def prepare_commits(
    objects: ObjectDatabase,
    config: MiningConfig,
    tasks: Iterable[CommitTask],
    task_count: int,
    jobs: int,
    cost: PreparationCost,
) -> Generator[PreparedCommit]:
    """Yield the prepared commits of the `task_count` `tasks` in order, and add the CPU time to `cost`.

    Up to `jobs` worker processes do the work. With one job or few commits, this process does.
    """
    worker_count = min(jobs, MAX_WORKERS, task_count // MIN_COMMITS_PER_WORKER)
    if worker_count < 2:
        return _prepare_in_process(CommitPreparer(objects, config), tasks, cost)
    chunk_size = min(max(task_count // (worker_count * CHUNKS_PER_WORKER), MIN_CHUNK_SIZE), MAX_CHUNK_SIZE)
    cost.worker_count = worker_count
    return _prepare_in_workers(objects, config, batched(tasks, chunk_size, strict=False), cost)


def _prepare_in_process(
    preparer: CommitPreparer, tasks: Iterable[CommitTask], cost: PreparationCost
) -> Generator[PreparedCommit]:
    for chunk in batched(tasks, MAX_CHUNK_SIZE, strict=False):
        start_time = thread_time()
        prepared_commits = list(preparer.prepare_commits(chunk))
        cost.in_process_seconds += thread_time() - start_time
        yield from prepared_commits


def _prepare_in_workers(
    objects: ObjectDatabase,
    config: MiningConfig,
    chunks: Iterable[tuple[CommitTask, ...]],
    cost: PreparationCost,
) -> Generator[PreparedCommit]:
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(WorkerProcess())) for _ in range(cost.worker_count)]
        for worker in workers:
            stack.callback(worker.request_exit)
            worker.send_message((objects.spec, config))
        pending: deque[WorkerProcess] = deque()
        for worker, chunk in zip(cycle(workers), chunks):
            worker.send_message(chunk)
            pending.append(worker)
            if len(pending) >= len(workers) * MAX_PENDING_CHUNKS_PER_WORKER:
                yield from pending.popleft().receive_result(cost)
        for worker in pending:
            yield from worker.receive_result(cost)


class WorkerProcess:
    """A child interpreter that runs `worker_main`. It exits when its standard input closes."""

    def __init__(self) -> None:
        # The child must import the same packages, but never from the current directory.
        search_path = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, search_path)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._stderr = TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "foreshock.mining.worker_main"],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
        except OSError as error:
            self._stderr.close()
            raise ForeshockError(f"cannot start a mining worker: {error}", "run with --jobs 1") from error
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._requests, self._responses = self._process.stdin, self._process.stdout

    def send_message(self, message: object) -> None:
        """Pickle `message` to the worker. If it has exited, `receive_result` reports why."""
        with suppress(BrokenPipeError):
            pickle.dump(message, self._requests)
            self._requests.flush()

    def receive_result(self, cost: PreparationCost) -> list[PreparedCommit]:
        """Wait for the result of the oldest pending chunk, and add its CPU time to `cost`."""
        try:
            result, cpu_seconds = pickle.load(self._responses)
        except (EOFError, pickle.UnpicklingError) as error:
            raise self._make_exit_error() from error
        if isinstance(result, ForeshockError):
            raise result
        cost.worker_seconds += cpu_seconds
        return list(result)

    def request_exit(self) -> None:
        """Close the pipes, which makes the worker stop its git processes and exit."""
        with suppress(BrokenPipeError):
            self._requests.close()
        self._responses.close()

    def close(self) -> None:
        """Stop the worker, and kill it if it has not exited after `EXIT_TIMEOUT_SECONDS`."""
        self._wait_for_exit()
        self._stderr.close()

    def _wait_for_exit(self) -> int:
        self.request_exit()
        try:
            return self._process.wait(EXIT_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _make_exit_error(self) -> ForeshockError:
        exit_code = self._wait_for_exit()
        self._stderr.seek(0)
        last_line = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ForeshockError(
            f"a mining worker exited with code {exit_code}" + (f": {last_line}" if last_line else ""),
            "if memory is short, lower --jobs; --jobs 1 starts no worker",
        )
