"""Measures the CPU time of commands on a warm store, against `import numpy` and against a warm `score`.

    python benchmarks/warm_commands.py WORK_TREE [--parts score repeat server]

WORK_TREE must be clean. The benchmark edits one of its files for a moment, and mines into its default store.
"""

import argparse
import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from findings_speed import RUN_COUNT, WITH_FINDINGS, measure_cpu_seconds

PARTS = ("score", "repeat", "server")
SOURCE_SUFFIXES = (".py", ".tf", ".c", ".cpp", ".go", ".java")


def measure_warm_seconds(*arguments: str) -> float:
    """Return the median CPU time of foreshock with `arguments`, after one unmeasured run."""
    measure_cpu_seconds(WITH_FINDINGS, [*arguments])
    return median(measure_cpu_seconds(WITH_FINDINGS, [*arguments]) for _ in range(RUN_COUNT))


@contextmanager
def edit_source_file() -> Iterator[None]:
    """Change the last assignment of a recently committed source file, and then restore it."""
    paths = subprocess.check_output(
        ["git", "log", "-200", "--format=", "--name-only"], text=True
    ).splitlines()
    sources = (path for path in map(Path, paths) if path.suffix in SOURCE_SUFFIXES and path.is_file())
    path = next(path for path in sources if " = " in path.read_text())
    content = path.read_text()
    path.write_text("_edited = ".join(content.rsplit(" = ", 1)))
    try:
        yield
    finally:
        path.write_text(content)


async def measure_server_seconds() -> float:
    """Return the mean CPU time of a warm `score_change` in the server and its git processes."""
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "foreshock", "mcp"]
    parameters = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(parameters) as client:
        await client.call_tool("score_change")

        def get_cpu_seconds() -> float:
            return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))

        start = get_cpu_seconds()
        for _ in range(RUN_COUNT):
            assert not (await client.call_tool("score_change")).is_error
        return (get_cpu_seconds() - start) / RUN_COUNT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_tree", type=Path)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    options = parser.parse_args()
    os.chdir(options.work_tree)
    # Idle BLAS threads spin, which would inflate the baseline.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with edit_source_file():
        score_seconds = measure_warm_seconds("score")
        if "server" in options.parts:
            seconds = asyncio.run(measure_server_seconds())
            print(f"score_change: {seconds:.3f} s, {seconds / score_seconds:.2f} of the command")
    numpy_seconds = median(measure_cpu_seconds("import numpy", []) for _ in range(RUN_COUNT))
    print(f"import numpy: {numpy_seconds:.3f} s")
    scores = {"score, one edit": score_seconds}
    if "score" in options.parts:
        scores |= {
            "score, clean": measure_warm_seconds("score"),
            "score HEAD": measure_warm_seconds("score", "HEAD"),
        }
    for name, seconds in scores.items():
        print(f"{name}: {seconds:.3f} s, {seconds / numpy_seconds:.1f} times import numpy", flush=True)
    if "repeat" in options.parts:
        shutil.rmtree(".git/foreshock/results", ignore_errors=True)
        with TemporaryDirectory() as directory:
            for arguments in (["report", "--out", f"{directory}/report.html"], ["status"], ["backtest"]):
                first, *others = (measure_cpu_seconds(WITH_FINDINGS, arguments) for _ in range(4))
                seconds = median(others)
                ratio = seconds / score_seconds
                print(f"{arguments[0]}: {first:.1f} s, again {seconds:.2f} s, {ratio:.1f} warm scores")


if __name__ == "__main__":
    main()
