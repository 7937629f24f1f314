"""Text output fits the terminal, and a truncated subject keeps its start."""

import pytest

from foreshock.cli.main import run_command_line

SUBJECT_SUFFIX = " in the computation of the total of a cart that holds discounted and taxed items" * 2


@pytest.mark.parametrize("column_count", [80, 100])
@pytest.mark.parametrize("arguments", [["fixes"], ["explain", "cart.py"], ["status"]], ids=" ".join)
def test_lines_fit_the_terminal(repo_builder, monkeypatch, capsys, arguments, column_count):
    repo_builder.commit(f"Add rounding{SUBJECT_SUFFIX}", {"cart.py": "total = round(price)\n"})
    repo_builder.commit(f"Fix a crash{SUBJECT_SUFFIX}", {"cart.py": "total = round(price or 0)\n"})
    monkeypatch.setenv("COLUMNS", str(column_count))

    assert run_command_line([*arguments, "-C", str(repo_builder.path)], owns_process=False) == 0

    output = capsys.readouterr().out
    # A path is never broken.
    lines = [line for line in output.splitlines() if str(repo_builder.path) not in line]
    assert column_count - 20 < max(map(len, lines)) <= column_count
    if arguments != ["status"]:
        assert any("Fix a crash in the computation" in line and line.endswith("…") for line in lines)
