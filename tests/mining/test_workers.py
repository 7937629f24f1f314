"""Mining in worker processes: equal results, any calling context, errors and process lifetime."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import foreshock
from cli_runner import export_tables
from foreshock.mining import workers
from foreshock.progress import ProgressReporter
from histories import generate_history

COMMIT_COUNT = 3 * workers.MIN_COMMITS_PER_WORKER + 30
MINING_SCRIPT = """\
import foreshock
from foreshock.progress import ProgressReporter

print("script started")
reporter, log_lines = ProgressReporter(), []
reporter.log = log_lines.append
foreshock.open({path!r}, store={store!r}, jobs=2, reporter=reporter).mine()
assert "in 2 worker processes" in log_lines[0]
"""

requires_procfs = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


class RecordingReporter(ProgressReporter):
    def __init__(self):
        self.text = ""

    def log(self, text):
        self.text += f"{text}\n"


@pytest.fixture(scope="module")
def repository_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("workers")
    return generate_history(directory, 11, COMMIT_COUNT, repeat_lines=True, add_metadata=True).path


@pytest.fixture
def started_workers(monkeypatch):
    """The `Popen` of each worker that this process starts."""
    processes, initialize = [], workers.WorkerProcess.__init__

    def initialize_and_record(worker):
        initialize(worker)
        processes.append(worker._process)

    monkeypatch.setattr(workers.WorkerProcess, "__init__", initialize_and_record)
    return processes


def mine_with_workers(path, store):
    reporter = RecordingReporter()
    foreshock.open(path, store=store, jobs=2, reporter=reporter).mine()
    assert "in 2 worker processes" in reporter.text


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_results_do_not_depend_on_the_job_count(repository_path, tmp_path, started_workers, profile):
    expected = export_tables(repository_path, store=tmp_path / "1", jobs=1, profile=profile)
    assert not started_workers
    assert export_tables(repository_path, store=tmp_path / "3", jobs=3, profile=profile) == expected
    assert len(started_workers) == 3
    assert all(process.returncode is not None for process in started_workers)


def test_small_update_starts_no_worker(repository_path, tmp_path, started_workers):
    foreshock.open(repository_path, ref="main~20", store=tmp_path, jobs=1).mine()
    assert foreshock.open(repository_path, store=tmp_path, jobs=8).mine().new >= 20
    assert not started_workers


def test_read_ahead_is_bounded(repository_path, tmp_path, monkeypatch):
    pending_counts = [0]
    send_message, receive_result = workers.WorkerProcess.send_message, workers.WorkerProcess.receive_result

    def count_and_send(worker, message):
        pending_counts.append(pending_counts[-1] + isinstance(message[0], workers.CommitTask))
        send_message(worker, message)

    def count_and_receive(worker, cost):
        pending_counts.append(pending_counts[-1] - 1)
        return receive_result(worker, cost)

    monkeypatch.setattr(workers, "MIN_CHUNK_SIZE", 1)
    monkeypatch.setattr(workers.WorkerProcess, "send_message", count_and_send)
    monkeypatch.setattr(workers.WorkerProcess, "receive_result", count_and_receive)
    mine_with_workers(repository_path, tmp_path)
    assert max(pending_counts) == 2 * workers.MAX_PENDING_CHUNKS_PER_WORKER


def test_workers_start_from_a_script_without_a_main_guard(repository_path, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(MINING_SCRIPT.format(path=str(repository_path), store=str(tmp_path / "store")))
    process = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, "script started\n", "")


def test_workers_do_not_import_from_the_current_directory(repository_path, tmp_path, monkeypatch):
    (tmp_path / "msgspec.py").write_text("raise ImportError('imported from the current directory')\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    mine_with_workers(repository_path, tmp_path / "store")


def test_worker_start_up_does_not_import_numpy():
    code = "import sys, foreshock.mining.worker_main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_workers_start_from_a_thread(repository_path, tmp_path):
    with ThreadPoolExecutor(1) as executor:
        executor.submit(mine_with_workers, repository_path, tmp_path).result()


def test_workers_start_from_a_daemonic_process(repository_path, tmp_path):
    code = MINING_SCRIPT.format(path=str(repository_path), store=str(tmp_path))
    process = multiprocessing.get_context("spawn").Process(target=exec, args=(code, {}), daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_git_error_in_a_worker_is_raised_in_the_parent(tmp_path, started_workers):
    repo_builder = generate_history(tmp_path / "project", 11, COMMIT_COUNT)
    repo_builder.commit("Add a directory", {"lost/a.py": "x = 1\n"})
    tree = repo_builder.run_git("rev-parse", "HEAD:lost")
    repo_builder.commit("Delete it", {"lost/a.py": None})
    (repo_builder.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    with pytest.raises(foreshock.ForeshockError, match=f"git diff-tree failed.*{tree}") as error:
        foreshock.open(repo_builder.path, jobs=2).mine()
    assert "git fsck" in error.value.hint
    assert [process.returncode is not None for process in started_workers] == [True, True]


def test_killed_worker_is_reported_and_mining_can_be_repeated(repository_path, tmp_path, monkeypatch):
    receive_result = workers.WorkerProcess.receive_result

    def kill_and_receive(worker, cost):
        worker._process.kill()
        return receive_result(worker, cost)

    with monkeypatch.context() as patch:
        patch.setattr(workers.WorkerProcess, "receive_result", kill_and_receive)
        with pytest.raises(foreshock.ForeshockError, match="a mining worker exited with code -9"):
            mine_with_workers(repository_path, tmp_path)
    mine_with_workers(repository_path, tmp_path)


@requires_procfs
def test_workers_exit_and_clean_up_when_the_parent_is_killed(repository_path, tmp_path):
    code = (
        "import sys, time, foreshock\n"
        "from foreshock.mining import miner\n"
        "miner._add_to_batch = lambda *_: (print(flush=True), time.sleep(60))\n"
        "foreshock.open(sys.argv[1], store=sys.argv[2], jobs=2).mine()\n"
    )
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    command = [sys.executable, "-c", code, repository_path, tmp_path / "store"]
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        parent.stdout.readline()
        child_ids = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
        worker_ids = [pid for pid in child_ids if "worker_main" in Path(f"/proc/{pid}/cmdline").read_text()]
        parent.send_signal(signal.SIGKILL)
    assert len(worker_ids) == 2
    deadline = time.monotonic() + 20
    while any(map(is_running, child_ids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, child_ids))
    # Only the killed parent's private git directory remains.
    assert len(list(temporary_directory.iterdir())) == 1
