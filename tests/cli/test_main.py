"""Checks command loading, the common options and the exit codes of the entry point."""

import pytest

from cli_runner import run_cli
from foreshock.api.project import Project
from foreshock.cli.main import COMMAND_SUMMARIES, run_command_line

COMMON_FLAGS = ("-C", "--ref", "--store", "--config", "--profile", "--jobs", "--quiet", "--verbose")


@pytest.mark.parametrize("command", COMMAND_SUMMARIES)
def test_every_command_lists_each_common_option_once(command, capsys):
    assert run_command_line([command, "--help"], owns_process=False) == 0
    lines = capsys.readouterr().out.splitlines()
    flags = [line.split()[0] for line in lines if line.startswith("  -")]
    assert [flags.count(flag) for flag in COMMON_FLAGS] == [1] * len(COMMON_FLAGS)


def test_the_directory_option_may_precede_the_command(repo_builder, capsys):
    repo_builder.commit("Add a job", {"job.py": "a = 1\n"})
    assert run_command_line(["-C", str(repo_builder.path), "mine"], owns_process=False) == 0
    assert capsys.readouterr().out == "Read 1 new commit. The store holds 1, with 0 fixes.\n"


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [([], "Commands:"), (["scor"], "Did you mean 'score'"), (["mine", "--jobs", "x"], "--jobs")],
)
def test_a_usage_error_exits_with_code_2(arguments, expected_message, capsys):
    assert run_command_line(arguments, owns_process=False) == 2
    assert expected_message in capsys.readouterr().err


@pytest.mark.parametrize("is_verbose", [False, True])
def test_an_internal_error_exits_with_code_2_and_verbose_adds_the_traceback(is_verbose, monkeypatch, capsys):
    monkeypatch.setattr(Project, "mine", lambda self: 1 / 0)
    assert run_command_line(["mine", *(["--verbose"] if is_verbose else [])], owns_process=False) == 2
    stderr = capsys.readouterr().err
    assert "internal error: ZeroDivisionError" in stderr
    assert ("Traceback" in stderr) is is_verbose


def test_the_root_help_imports_no_command_module():
    import_log = run_cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "foreshock.cli.main" in import_log
    assert not [name for name in ("foreshock.cli.options", "msgspec", "numpy") if name in import_log]
