"""Runs a local Dask cluster in a child process.

Dask starts workers with `multiprocessing`, which imports the main module again. Starting them from this
module keeps that away from the caller's script, which may have no `__main__` guard.
"""

import logging
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from distributed import LocalCluster

from foreshock.errors import ForeshockError

CLUSTER_CONFIG = {
    # Spawned workers read this config again. Their errors are reported in the summary instead of a log.
    "logging.distributed": "critical",
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def start_local_cluster(worker_count: int) -> Iterator[tuple[str, Any]]:
    """Start `worker_count` worker processes, and yield their scheduler's address and its TLS settings."""
    command = [sys.executable, "-P", "-m", __name__, str(worker_count)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            connection = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            raise ForeshockError("the local Dask cluster did not start", "see its error above") from error
        yield connection


def serve_cluster(worker_count: int) -> None:
    """Run `worker_count` workers until standard input closes, as it does when the parent exits."""
    # Any client of a scheduler can run code on it, so bind to loopback and use temporary TLS keys.
    with (
        dask.config.set(CLUSTER_CONFIG),
        TemporaryDirectory(prefix="foreshock-") as directory,
        LocalCluster(
            n_workers=worker_count,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            local_directory=directory,
        ) as cluster,
    ):
        pickle.dump((cluster.scheduler_address, cluster.security), sys.stdout.buffer)
        sys.stdout.flush()
        sys.stdin.buffer.read()


if __name__ == "__main__":
    try:
        serve_cluster(int(sys.argv[1]))
    except KeyboardInterrupt:
        sys.exit(130)
