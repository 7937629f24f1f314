import subprocess
import sys
import time

import pytest

from cli_runner import COMMAND, run_cli
from dask_clusters import find_cloning_worker, get_listen_addresses, read_summary, start_cluster
from foreshock.api.fleet import fleet
from foreshock.cli.main import main
from foreshock.errors import ForeshockError
from foreshock.fleet.cluster import check_credential_transport
from repo_builder import GitRepoBuilder


def build_single_commit_repo(path):
    repo_builder = GitRepoBuilder(path)
    repo_builder.commit(f"Add {path.name}", {"main.py": "size = 0\n"})
    return repo_builder


def test_a_repository_that_kills_workers_does_not_fail_other_repositories(tmp_path, git_server):
    repositories = [build_single_commit_repo(tmp_path / name) for name in ("fatal", "harmless")]
    urls = [git_server.publish_repository(repository) for repository in repositories]
    urls = git_server.move_credentials_to_netrc(urls)
    with start_cluster(tmp_path, 3, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0") as cluster:

        def kill_cloning_worker(path):
            if path.startswith("/fatal/") and path.endswith(".pack"):
                find_cloning_worker(cluster.workers, "fatal").kill()

        git_server.on_request = kill_cloning_worker
        fatal, harmless = fleet(urls, tmp_path / "out", scheduler=cluster.address).rows
        assert "its worker died" in fatal.error
        assert harmless.status == "updated"

        git_server.on_request = lambda path: cluster.scheduler.kill()
        with pytest.raises(ForeshockError, match="the scheduler disconnected"):
            fleet(urls[1:], tmp_path / "out", scheduler=cluster.address)


def test_a_local_cluster_reads_paths_without_modifying_them(tmp_path):
    repository = build_single_commit_repo(tmp_path / "odd [1] \udcff")
    repository.commit("Mend the size", {"main.py": "size = 1\n"})
    empty_repository = GitRepoBuilder(tmp_path / "empty")
    config_path, output_directory = tmp_path / "all.toml", tmp_path / "out [*]"
    config_path.write_text('[fixes]\npattern = "Mend"\n')
    original_files = sorted(repository.path.rglob("*"))
    options = (
        "--out",
        output_directory,
        "--store",
        tmp_path / "cache",
        "--jobs",
        "1",
        "--config",
        config_path,
    )
    command = [*COMMAND, "fleet", repository.path, empty_repository.path, tmp_path / "absent", *options]
    listen_addresses = set()
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            listen_addresses |= get_listen_addresses(process)
            time.sleep(0.2)
        assert process.stderr.read() == b""
    assert process.returncode == 0
    assert listen_addresses == {"127.0.0.1"}
    updated, *failed = read_summary(output_directory)
    assert (updated["commits"], updated["fixes"], updated["verdict"]) == (2, 1, "too-few-defects")
    assert "no commits" in failed[0]["error"]
    assert "not a directory on the worker" in failed[1]["error"]
    assert sorted(repository.path.rglob("*")) == original_files
    assert not (output_directory / "pool.safetensors").exists()

    config_path.write_text('[fixes]\npattern = "Repair"\n')
    assert run_cli("fleet", repository.path, *options).returncode == 0
    assert [(row["status"], row["fixes"]) for row in read_summary(output_directory)] == [("updated", 0)]


@pytest.mark.parametrize(
    ("arguments", "missing_module", "expected_message"),
    [
        (["a"], "distributed", 'pip install ".[fleet]"'),
        ([], None, "no repository was named"),
        (["a", "--jobs", "0"], None, "--jobs 1 or more"),
        (["a", "--config", "absent.toml"], None, "cannot find absent.toml"),
        (["a", "--scheduler", "nonsense://127.0.0.1:1"], None, "cannot connect to the scheduler"),
    ],
)
def test_invalid_input_exits_with_an_error_message(
    tmp_path, monkeypatch, capsys, arguments, missing_module, expected_message
):
    if missing_module:
        monkeypatch.setitem(sys.modules, missing_module, None)
    with pytest.raises(SystemExit) as exit_info:
        main(["fleet", *arguments, "--out", str(tmp_path / "out")])
    assert exit_info.value.code == 2
    assert expected_message in capsys.readouterr().err


def test_a_script_without_a_main_guard_runs_and_leaks_no_password(tmp_path, git_server):
    url = git_server.publish_repository(build_single_commit_repo(tmp_path / "project"))
    directory = tmp_path / "run"
    directory.mkdir()
    (tmp_path / "script.py").write_text(
        "import sys\nfrom foreshock.api.fleet import fleet\n"
        "print(fleet([sys.argv[1]], 'out', store='cache', jobs=1).rows)\n"
    )
    command = [sys.executable, tmp_path / "script.py", url]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=300)
    assert result.stdout.count("status='updated'") == 1, result.stderr
    assert git_server.password not in result.stdout + result.stderr
    files = [path for path in directory.rglob("*") if path.is_file()]
    assert any("clone.git" in path.parts for path in files)
    assert not [path for path in files if git_server.password.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "url",
    [
        "https://ci:s3cret@git.example.com/app.git",
        "https://s3cret@git.example.com/app.git",
        "https://git.example.com/app.git?private_token=s3cret",
        "ssh://ci:s3cret@git.example.com/app.git",
    ],
)
def test_credentials_are_not_sent_to_a_scheduler_without_tls(url, tmp_path):
    for scheduler in ("tcp://127.0.0.1:1", "127.0.0.1:1"):
        with pytest.raises(ForeshockError, match=r"own git credentials.*tls://") as raised:
            fleet([url], tmp_path / "out", scheduler=scheduler)
        assert "s3cret" not in str(raised.value)
    check_credential_transport("tls://127.0.0.1:1", [url])
    check_credential_transport("tcp://127.0.0.1:1", ["git@git.example.com:app.git", "ssh://git@host/app.git"])
