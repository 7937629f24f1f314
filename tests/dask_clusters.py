"""Starts Dask schedulers and workers on loopback, and inspects their processes and results."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import polars as pl
import psutil

LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def start_dask_process(directory, *arguments, **variables):
    directory.mkdir()
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK_OPTIONS]
    environment = os.environ | variables | {"XDG_CACHE_HOME": str(directory), "TMPDIR": str(directory)}
    with (
        (directory / "log").open("w") as log,
        subprocess.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def start_cluster(directory, worker_count, **variables):
    """Start a scheduler and `worker_count` workers, each with its own subdirectory of `directory`."""
    scheduler_file = directory / "scheduler.json"
    with ExitStack() as stack:
        arguments = ("scheduler", "--port", "0", "--scheduler-file", scheduler_file)
        scheduler = stack.enter_context(start_dask_process(directory / "scheduler", *arguments, **variables))
        address = None
        while address is None:
            assert scheduler.poll() is None
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                address = json.loads(scheduler_file.read_text())["address"]
        arguments = ("worker", address, "--nthreads", "1", "--no-nanny")
        paths = [directory / f"worker{index}" for index in range(worker_count)]
        workers = {path: stack.enter_context(start_dask_process(path, *arguments)) for path in paths}
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)


def get_listen_addresses(*processes):
    addresses = set()
    for parent in (psutil.Process(process.pid) for process in processes):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                connections = process.net_connections()
                addresses |= {socket.laddr.ip for socket in connections if socket.status == "LISTEN"}
    return addresses


def find_cloning_worker(workers, repository_name):
    return next(
        process
        for directory, process in workers.items()
        if process.poll() is None and any(directory.rglob(f"{repository_name}-*/clone.git"))
    )


def read_summary(output_directory):
    return pl.read_parquet(output_directory / "summary.parquet", glob=False).to_dicts()
