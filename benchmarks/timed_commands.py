"""Runs and measures the commands that `speed.py` compares."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

import foreshock

FORESHOCK = (sys.executable, "-m", "foreshock")
RUN_COUNT = 5
SAMPLE_INTERVAL_SECONDS = 0.3


class Cost(NamedTuple):
    """The wall time, CPU time with child processes, peak memory and standard error of a command."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    stderr: str


def _get_child_cpu_seconds() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def measure_command(*command: object, sample_memory: bool = False) -> Cost:
    """Run `command`. With `sample_memory`, also record the peak total PSS of its process tree."""
    with TemporaryFile("w+", errors="replace") as stderr:
        start_time, start_cpu_seconds, peak_bytes = time.perf_counter(), _get_child_cpu_seconds(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=stderr)
        while sample_memory and process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                root = psutil.Process(process.pid)
                process_tree = (root, *root.children(True))
                peak_bytes = max(peak_bytes, sum(member.memory_full_info().pss for member in process_tree))
                process.wait(SAMPLE_INTERVAL_SECONDS)
        exit_code, seconds = process.wait(), time.perf_counter() - start_time
        stderr.seek(0)
        cost = Cost(seconds, _get_child_cpu_seconds() - start_cpu_seconds, peak_bytes / 1e6, stderr.read())
    if exit_code:
        raise SystemExit(f"{command} exited with code {exit_code}: {cost.stderr}")
    return cost


def measure_median_seconds(*command: object) -> float:
    """Return the median wall time of `RUN_COUNT` runs of `command`."""
    return median(measure_command(*command).seconds for _ in range(RUN_COUNT))


def measure_call(call: Callable[[], object]) -> float:
    """Return the wall time of `call()`."""
    start_time = time.perf_counter()
    call()
    return time.perf_counter() - start_time


def run_git(clone: Path, *arguments: str) -> str:
    """Run git with `arguments` in `clone`, and return its standard output."""
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout.decode()


@dataclass
class BenchmarkTarget:
    """A clone and the store directory that the timed commands use. Each property is measured once."""

    clone: Path
    store: Path
    sample_memory: bool = False

    def build_command(self, *arguments: object, verbosity: str = "--quiet") -> tuple[object, ...]:
        """Return the foreshock command line with `arguments` and `verbosity` for this clone and store."""
        return (*FORESHOCK, *arguments, verbosity, "-C", self.clone, "--store", self.store)

    def run_command(self, *arguments: object) -> Cost:
        """Measure foreshock with `arguments` on the existing store."""
        return measure_command(*self.build_command(*arguments))

    @cached_property
    def cold_mine(self) -> Cost:
        """The cost of `mine` after deleting the store."""
        shutil.rmtree(self.store, ignore_errors=True)
        command = self.build_command("mine", verbosity="--verbose")
        return measure_command(*command, sample_memory=self.sample_memory)

    @cached_property
    def warm_score_seconds(self) -> float:
        """The median time of `score` once its models are fitted."""
        self.run_command("score")
        return measure_median_seconds(*self.build_command("score"))

    @cached_property
    def history(self) -> dict:
        """The tip, the commit count, the fix ids, and pathspecs that exclude missing blobs."""

        def read_snapshot(snapshot):
            history, walker = snapshot.history, snapshot.datasets.walker
            changes = walker.reread_commits([index for index, _ in history.list_missing_blobs()])
            paths = {diff.path for change in changes for diff in change.analysis.diffs if diff.missing_blobs}
            return {
                "tip": snapshot.context.tip,
                "commits": history.commit_count,
                "fixes": [walker.commits[commit_index].id for commit_index, _ in history.iterate_links()],
                "pathspecs": [f":(exclude,literal){path}" for path in sorted(paths)],
            }

        return foreshock.open(self.clone, store=self.store).run(read_snapshot)
