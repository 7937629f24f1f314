import subprocess
import sys
from importlib import import_module

import pytest

from foreshock.cli.main import COMMAND_SUMMARIES
from foreshock.cli.options import build_command

SLOW_MODULES = {"pydantic", "numpy.ma", "polars", "scipy", "sklearn", "lightgbm", "matplotlib", "httpx"}
PROGRAM = """import sys
from foreshock.cli.main import run_command_line
assert run_command_line(sys.argv[1:], owns_process=False) == 0
print(*sys.modules)"""


def test_warm_score_imports_no_slow_library(repo_builder):
    repo_builder.commit("Add the cart", {"cart.py": "def get_total():\n    return 1\n"})
    repo_builder.write_files({"cart.py": "def get_total():\n    return 2\n"})
    options = ["--format", "json", "--jobs", "1", "--fail-above", "100", "--fail-on", "error"]
    command = [sys.executable, "-c", PROGRAM, "-C", repo_builder.path, "score", *options]
    subprocess.run(command, check=True, capture_output=True)
    modules = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert "numpy" in modules
    assert not SLOW_MODULES.intersection(modules)


@pytest.mark.parametrize("name", COMMAND_SUMMARIES)
def test_option_conversion_agrees_with_typer(name):
    command = build_command(getattr(import_module(f"foreshock.cli.{name}"), f"run_{name}"))
    context = command.context_class(command)

    def convert(converter, parameter, value):
        try:
            result = converter.coerce(value, param=parameter, ctx=context)
        except Exception as error:
            return str(error)
        return list(result) if isinstance(result, tuple) else result

    for parameter in command.get_params(context):
        for text in ("3", "-1", "2.5", "json", "default", "error", "a/b", ""):
            value = (text,) if parameter.multiple or parameter.nargs == -1 else text
            expected = convert(type(parameter).get_runtime_param(parameter), parameter, value)
            assert convert(parameter.get_runtime_param(), parameter, value) == expected, parameter.name
