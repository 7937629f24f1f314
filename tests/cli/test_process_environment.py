"""The command line under closed pipes, other encodings, a full disk and missing system libraries."""

import os
import resource
import subprocess

import pytest

from cli_runner import COMMAND, run_cli
from defect_repos import build_defect_repo


@pytest.fixture(scope="module")
def repository_path(tmp_path_factory):
    repo_builder = build_defect_repo(tmp_path_factory.mktemp("project"), resource_count=12)
    repo_builder.commit("Add \N{SNOWMAN}", {"\N{SNOWMAN}.py": "size = compute_size(1)\n"})
    assert run_cli("mine", cwd=repo_builder.path).returncode == 0
    return repo_builder.path


@pytest.mark.parametrize("arguments", [["score"], ["fixes"], ["backtest", "--predictions", "../rows.csv"]])
def test_a_closed_pipe_does_not_change_the_outcome(repository_path, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as stdout:
        result = subprocess.run(
            [*COMMAND, *arguments], cwd=repository_path, stdout=stdout, stderr=subprocess.PIPE
        )
    assert (result.returncode, result.stderr) == (0, b"")
    assert "--predictions" not in arguments or (repository_path / "../rows.csv").stat().st_size


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_that_is_not_utf8_is_escaped(repository_path, encoding):
    command, environment = [*COMMAND, "score", "HEAD"], os.environ | {"PYTHONIOENCODING": encoding}
    result = subprocess.run(command, cwd=repository_path, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert b"\\u2603" in result.stdout or "\N{SNOWMAN}".encode() in result.stdout


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_a_full_disk_is_an_error_that_keeps_the_previous_table(repository_path, tmp_path, name):
    (tmp_path / name).write_text("previous")
    code = (
        "import sys, numpy, polars, pathlib, foreshock.formatters.tables as tables\n"
        "tables.write_table(polars.DataFrame({'x': numpy.random.rand(50_000)}), pathlib.Path(sys.argv[1]))"
    )
    result = subprocess.run(
        [COMMAND[0], "-B", "-c", code, tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert "ForeshockError: cannot write" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["previous"]


def test_a_missing_openmp_runtime_is_named(repository_path, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')\n")
    search_path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    result = run_cli("train", "--model", "lightgbm", cwd=repository_path, env={"PYTHONPATH": search_path})
    assert result.returncode == 2
    assert "libgomp1" in result.stderr
