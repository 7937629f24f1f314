"""Fault injection. After each fault, the next run must produce the outputs of a fault-free run."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import foreshock
from cli_runner import COMMAND, export_tables, run_cli
from foreshock.formatters.json import render_json
from foreshock.store.database import FORMAT_VERSION
from histories import generate_history

# A fork server: it imports the modules first, so that signals arrive during the command and not the imports.
FORK_SERVER_SCRIPT = """
import os, sys
import foreshock.cli.train, foreshock.cli.mine, foreshock.api.train, foreshock.api.project
import foreshock.replication.terraform_study.classifiers
import foreshock.languages.terraform.file_parser, filelock, sklearn.naive_bayes
from foreshock.cli.main import main
from foreshock.git import diff_stream
from foreshock.mining import miner
miner.COMMIT_BATCH_SIZE, diff_stream.DIFF_BATCH_SIZE = 20, 50
for command_line in sys.stdin:
    if child_pid := os.fork():
        print(child_pid, flush=True)
        print(os.waitpid(child_pid, 0)[1], flush=True)
    else:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            main(command_line.split())
        except SystemExit as system_exit:
            os._exit(system_exit.code or 0)
"""


class Outputs(NamedTuple):
    tables: list
    assessment: foreshock.Assessment


class Baseline(NamedTuple):
    store: Path
    outputs: Outputs


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return generate_history(tmp_path_factory.mktemp("faults") / "project", 7, 300)


@pytest.fixture(scope="module")
def baseline(project, tmp_path_factory):
    """The store directory and the outputs of a fault-free run."""
    store = tmp_path_factory.mktemp("baseline")
    return Baseline(store, collect_outputs(project, store))


def collect_outputs(project, store):
    return Outputs(
        export_tables(project.path, store=store), foreshock.open(project.path, store=store).score()
    )


class ForkServer:
    def __init__(self, process):
        self.process = process

    def start_command(self, command_line):
        print(command_line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def wait_for_exit(self):
        return os.waitstatus_to_exitcode(int(self.process.stdout.readline()))


@pytest.fixture
def fork_server(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", FORK_SERVER_SCRIPT], env=environment, **pipes) as process:
        yield ForkServer(process)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def list_session_processes(session_id):
    def is_running_in_session(stat_path):
        with suppress(OSError):
            state, _, _, process_session_id = stat_path.read_text().rpartition(")")[2].split()[:4]
            return int(process_session_id) == session_id and state != "Z"

    return list(filter(is_running_in_session, Path("/proc").glob("[0-9]*/stat")))


def count_saved_commits(store):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{store}/history.sqlite?mode=ro", uri=True)) as database,
    ):
        return database.execute("SELECT count(*) FROM commits").fetchone()[0]
    return 0


def test_store_recovers_from_sigkill_at_random_times(project, baseline, fork_server, tmp_path):
    def time_command(command_line):
        fork_server.start_command(command_line)
        started = time.monotonic()
        assert fork_server.wait_for_exit() == 0
        return time.monotonic() - started

    command_lines = {
        "mine": f"mine -C {project.path}",
        "train": f"train --model nb --level commit -C {project.path}",
    }
    durations = {
        name: time_command(f"{command_line} --store {tmp_path}/uninterrupted")
        for name, command_line in command_lines.items()
    }
    model = "models/nb.commit.safetensors"
    rng, killed_count = random.Random(0), 0
    for attempt in range(5):
        store, saved_count = tmp_path / f"store{attempt}", 0
        for name in ["mine"] * 6 + ["train"] * 4:
            child_pid = fork_server.start_command(f"{command_lines[name]} --store {store}")
            time.sleep(rng.uniform(0, durations[name] / 3 if name == "mine" else durations[name] * 1.5))
            with suppress(ProcessLookupError):
                os.kill(child_pid, signal.SIGKILL)
            killed_count += fork_server.wait_for_exit() == -signal.SIGKILL
            assert wait_until(lambda child_pid=child_pid: not list_session_processes(child_pid))
            assert count_saved_commits(store) >= saved_count
            saved_count = count_saved_commits(store)
            assert not (store / model).exists() or load_file(store / model)
        summary = foreshock.open(project.path, store=store).mine()
        assert summary.new == summary.commits - saved_count
        assert collect_outputs(project, store) == baseline.outputs
        time_command(f"{command_lines['train']} --store {store}")
        assert (store / model).read_bytes() == (tmp_path / "uninterrupted" / model).read_bytes()
    assert killed_count >= 10


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_keeps_saved_batches_and_cleans_up(project, baseline, fork_server, tmp_path, signal_number):
    store = tmp_path / "store"
    child_pid = fork_server.start_command(f"mine -C {project.path} --store {store}")
    assert wait_until(lambda: count_saved_commits(store))
    os.kill(child_pid, signal_number)
    assert fork_server.wait_for_exit() == 128 + signal_number
    assert not list_session_processes(child_pid)
    assert not list(tmp_path.glob("foreshock-*"))
    summary = foreshock.open(project.path, store=store).mine()
    assert 0 < summary.new < summary.commits
    assert collect_outputs(project, store) == baseline.outputs


@pytest.mark.parametrize("max_file_bytes", [30_000, 300_000, 600_000])
def test_full_disk_is_reported_and_recoverable(project, baseline, tmp_path, max_file_bytes):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

    process = run_cli("mine", "-C", project.path, "--store", tmp_path, preexec_fn=limit_file_size)
    assert process.returncode == 2
    assert "space" in process.stderr
    assert collect_outputs(project, tmp_path) == baseline.outputs


@pytest.mark.parametrize("command", ["diff-tree", "rev-list", "log", "cat-file"])
def test_git_crash_is_reported_and_recoverable(project, baseline, tmp_path, command):
    git = shutil.which("git")
    # cat-file serves one request at a time, so it cannot be piped through `head`.
    partial_run = "read request" if command == "cat-file" else f'{git} "$@" | head -c 20'
    crash_script = f'case " $* " in *--batch-check*) ;; *" {command} "*) {partial_run}; kill -9 $$;; esac'
    (tmp_path / "git").write_text(f'#!/bin/sh\n{crash_script}\nexec {git} "$@"\n')
    (tmp_path / "git").chmod(0o755)
    store = tmp_path / "store"
    process = run_cli(
        "mine", "-C", project.path, "--store", store, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    )
    assert process.returncode == 2
    assert f"git {command} failed" in process.stderr
    assert collect_outputs(project, store) == baseline.outputs


def test_concurrent_scores_from_several_worktrees_match_sequential_scores(tmp_path):
    repo_builder = generate_history(tmp_path / "project", 3, 80)
    trees = [repo_builder.path, tmp_path / "second", tmp_path / "third"]
    for depth, tree in enumerate(trees[1:], 1):
        repo_builder.run_git("worktree", "add", "-q", "--detach", str(tree), f"main~{depth}")
    # Some processes use an older mainline, so they truncate the store while the others read it.
    argument_lists = [
        ["-C", str(trees[n % 3]), "--ref", "main~9" if n % 4 == 3 else "main"] for n in range(8)
    ]
    processes = [
        subprocess.Popen([*COMMAND, "score", "--format", "json", *arguments], stdout=subprocess.PIPE)
        for arguments in argument_lists
    ]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8
    for n, (arguments, text) in enumerate(zip(argument_lists, outputs, strict=True)):
        expected = foreshock.open(
            arguments[1], ref=arguments[3], store=tmp_path / f"sequential{n % 4 == 3}"
        ).score()
        assert text.decode().strip() == render_json(expected)


def make_sql_corruption(statement):
    def corrupt_file(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return corrupt_file


CORRUPTIONS = {
    "not a database": lambda path: path.write_bytes(b"junk" * 5000),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:300_000]),
    "zeroed pages": lambda path: path.write_bytes(
        path.read_bytes()[:50_000].ljust(path.stat().st_size, b"\0")
    ),
    "a changed value": make_sql_corruption(
        "UPDATE commit_rows SET data = zeroblob(500) WHERE position > 100"
    ),
    "a wrong type": make_sql_corruption("UPDATE block_rows SET data = 'text'"),
    "a dropped table": make_sql_corruption("DROP TABLE facts"),
    "a trigger": make_sql_corruption("CREATE TRIGGER t AFTER INSERT ON meta BEGIN DELETE FROM links; END"),
}


@pytest.mark.parametrize("corrupt_file", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_corrupt_store_is_quarantined_and_rebuilt(project, baseline, tmp_path, corrupt_file):
    store = shutil.copytree(baseline.store, tmp_path / "store")
    foreshock.open(project.path, store=store).train("size")
    model = (store / "models/size.commit.safetensors").read_bytes()
    corrupt_file(store / "history.sqlite")
    corrupt_content = (store / "history.sqlite").read_bytes()
    assert collect_outputs(project, store) == baseline.outputs
    assert (store / "history.sqlite.damaged-1").read_bytes() == corrupt_content
    assert (store / "models/size.commit.safetensors").read_bytes() == model


def test_newer_store_format_is_rejected_without_modification(project, baseline, tmp_path):
    store = shutil.copytree(baseline.store, tmp_path / "store")
    make_sql_corruption(f"PRAGMA user_version = {FORMAT_VERSION + 1}")(store / "history.sqlite")
    before = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    process = run_cli("score", "-C", project.path, "--store", store)
    assert process.returncode == 2
    assert "newer foreshock" in process.stderr
    assert {path: path.read_bytes() for path in store.rglob("*") if path.is_file()} == before


def rewrite_arrays(path, transform):
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    save_file({name: transform(name, array) for name, array in load_file(path).items()}, path, metadata)


MODEL_MODIFICATIONS = {
    "a pickle": lambda path: path.write_bytes(b"cos\nsystem\n(S'touch ran'\ntR."),
    "short arrays": lambda path: rewrite_arrays(path, lambda _, array: array[:1]),
    "a cycle in a tree": lambda path: rewrite_arrays(
        path, lambda name, a: -np.ones(len(a), np.int32) if "left" in name else a
    ),
    "NaN values": lambda path: rewrite_arrays(path, lambda _, a: a * np.nan if a.dtype.kind == "f" else a),
}


@pytest.mark.parametrize("modify_file", MODEL_MODIFICATIONS.values(), ids=MODEL_MODIFICATIONS)
def test_tampered_model_file_is_rejected_without_executing_code(
    project, baseline, tmp_path, modify_file, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    store = shutil.copytree(baseline.store, tmp_path / "store")
    opened_project = foreshock.open(project.path, store=store)
    opened_project.train("dt", level="commit")
    for path in store.rglob("*.safetensors"):
        modify_file(path)
    assert opened_project.score() == baseline.outputs.assessment
    with pytest.raises(foreshock.ForeshockError, match=r"not a usable model.*train it again"):
        opened_project.score(model="dt")
    assert not (tmp_path / "ran").exists()
