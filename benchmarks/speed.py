"""Times foreshock and its baselines in one run. Run it on an idle machine."""

import argparse
import asyncio
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import foreshock
from timed_commands import (
    RUN_COUNT,
    BenchmarkTarget,
    measure_call,
    measure_command,
    measure_median_seconds,
    run_git,
)

RUNNER, FABRIC = "cattle-ops+terraform-aws-gitlab-runner", "GoogleCloudPlatform+cloud-foundation-fabric"
GLANCE, NOVA, QT = "openstack+glance", "openstack+nova", "qt+qtdeclarative"
ALL_REPOSITORIES = (RUNNER, GLANCE, FABRIC, NOVA, QT)


def format_ratio(label: str, seconds: float, baseline: str, baseline_seconds: float) -> str:
    """Return a result line that compares the `seconds` of `label` with those of `baseline`."""
    return f"{label} {seconds:.3f} s; {baseline} {baseline_seconds:.3f} s; {seconds / baseline_seconds:.2f}x"


def benchmark_mining(target: BenchmarkTarget, _: Path) -> Iterator[str]:
    """Compare a cold `mine` of `target`, its CPU time and its serial part with `git log`."""
    cost, history = target.cold_mine, target.history
    paths = ("--full-history", "--", *history["pathspecs"]) if history["pathspecs"] else ()
    git_cost = measure_command(
        "git", "-C", target.clone, "log", "-p", "-U0", "-M", "--no-merges", history["tip"], *paths
    )
    yield format_ratio(f"cold mine of {history['commits']:,} commits", cost.seconds, "git", git_cost.seconds)
    yield format_ratio("CPU time of all processes", cost.cpu_seconds, "git", git_cost.cpu_seconds)
    reducer_seconds = float(re.findall(r"reducer ([\d.]+) s", cost.stderr)[0])
    yield format_ratio("serial part", reducer_seconds, "git", git_cost.cpu_seconds)
    if cost.megabytes:
        yield f"peak memory of all processes {cost.megabytes:.0f} MB"


def benchmark_pydriller(target: BenchmarkTarget, directory: Path) -> Iterator[str]:
    """Compare PyDriller with a cold `mine` of `target`. It writes to a clone's config, so it gets a copy."""
    mine_seconds, copy, job = target.cold_mine.seconds, directory / "copy", directory / "job.json"
    run_git(directory, "init", "-q", str(copy))
    (copy / ".git/objects/info/alternates").write_text(str((target.clone / "objects").resolve()))
    run_git(copy, "update-ref", "HEAD", target.history["tip"])
    job.write_text(json.dumps(target.history))
    cost = measure_command(sys.executable, Path(__file__).with_name("with_pydriller.py"), copy, job)
    yield format_ratio("PyDriller", cost.seconds, "cold mine", mine_seconds)


def benchmark_first_report(target: BenchmarkTarget, directory: Path) -> Iterator[str]:
    """Compare the first `report` on a newly mined store of `target` with the cold `mine`."""
    mine_seconds = target.cold_mine.seconds
    cost = target.run_command("report", "--out", directory / "report.html")
    yield format_ratio("first report", cost.seconds, "cold mine", mine_seconds)


def benchmark_score(target: BenchmarkTarget, _: Path) -> Iterator[str]:
    """Compare a warm `score` of `target` with importing NumPy, and time `Project.score`."""
    score_seconds = target.warm_score_seconds
    numpy_seconds = measure_median_seconds(sys.executable, "-c", "import numpy")
    yield format_ratio("warm score", score_seconds, "import numpy", numpy_seconds)
    project = foreshock.open(target.clone, store=target.store)
    yield f"Project.score {median(measure_call(project.score) for _ in range(RUN_COUNT)):.3f} s"


def benchmark_repeats(target: BenchmarkTarget, directory: Path) -> Iterator[str]:
    """Compare the second run of `backtest`, `status` and `report` on `target` with a warm `score`."""
    for arguments in (("backtest",), ("status",), ("report", "--out", directory / "report.html")):
        target.run_command(*arguments)
        seconds = target.run_command(*arguments).seconds
        yield format_ratio(f"repeated {arguments[0]}", seconds, "warm score", target.warm_score_seconds)


def benchmark_mcp_server(target: BenchmarkTarget, _: Path) -> Iterator[str]:
    """Compare a warm `score_change` call to the MCP server of `target` with a warm `score`."""
    from mcp import Client, StdioServerParameters

    score_seconds = target.warm_score_seconds
    command, *arguments = map(str, target.build_command("mcp"))

    async def measure_calls() -> list[float]:
        durations = []
        async with Client(
            StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
        ) as client:
            for _ in range(1 + RUN_COUNT):
                start_time = time.perf_counter()
                result = await client.call_tool("score_change")
                durations.append(time.perf_counter() - start_time)
                if result.is_error:
                    raise RuntimeError(f"score_change failed: {result.content}")
        return durations[1:]

    yield format_ratio(
        "warm MCP score_change", median(asyncio.run(measure_calls())), "warm score", score_seconds
    )


def benchmark_update(target: BenchmarkTarget, _: Path) -> Iterator[str]:
    """Time `mine` of at least ten new commits of `target`."""
    tip = target.history["tip"]
    for depth in range(1, 11):
        if (new_count := int(run_git(target.clone, "rev-list", "--count", f"{tip}~{depth}..{tip}"))) >= 10:
            break
    target.run_command("mine", "--ref", f"{tip}~{depth}")
    yield f"mine of {new_count} new commits {target.run_command('mine').seconds:.3f} s"


def benchmark_scaling(commit_count: int, directory: Path) -> Iterator[str]:
    """Time `mine` on histories of `commit_count` commits and a tenth of it, generated in `directory`."""
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from histories import generate_history

    for size in (commit_count // 10, commit_count):
        repo_builder = generate_history(
            directory / f"generated-{size}", 0, size, max_file_count=300, checkout=False, max_interval=2000
        )
        cost = BenchmarkTarget(repo_builder.path, directory / f"store-{size}", sample_memory=True).cold_mine
        yield f"generated, {size:,} commits: mine {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"


# `report` needs a store without fitted models, so it precedes the other parts that fit them.
PARTS = {
    "mine": (benchmark_mining, ALL_REPOSITORIES, (RUNNER, GLANCE, FABRIC)),
    "pydriller": (benchmark_pydriller, (RUNNER, GLANCE), (RUNNER,)),
    "report": (benchmark_first_report, (GLANCE, NOVA), (GLANCE,)),
    "score": (benchmark_score, (RUNNER, GLANCE, NOVA), (RUNNER, GLANCE)),
    "repeat": (benchmark_repeats, (RUNNER, GLANCE), (RUNNER, GLANCE)),
    "mcp": (benchmark_mcp_server, (RUNNER, GLANCE), (GLANCE,)),
    "update": (benchmark_update, (GLANCE,), (GLANCE,)),
}
"""Each part's function, its default repositories, and its repositories with `--quick`."""


def run_benchmarks(options: argparse.Namespace, temporary_directory: Path) -> Iterator[str]:
    """Yield the result lines of the benchmarks that `options` selects, using `temporary_directory`."""
    for name in options.only or ALL_REPOSITORIES:
        directory = temporary_directory / name
        directory.mkdir()
        store = options.stores / name if options.stores else directory / "store"
        target = BenchmarkTarget(options.clones / name, store, sample_memory=name in (NOVA, QT))
        for part, (run_part, default_names, quick_names) in PARTS.items():
            names = quick_names if options.quick else default_names
            if part in (options.parts or PARTS) and (name in names or (options.only and options.parts)):
                yield from (f"{name}: {line}" for line in run_part(target, directory))
    if "scale" in (options.parts or ()):
        yield from benchmark_scaling(options.commits, temporary_directory)


def main() -> None:
    """Parse the command line, and print each result as it is measured."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--stores", type=Path, help="keep the stores here; those that are timed are replaced")
    parser.add_argument("--quick", action="store_true", help="omit nova, Qt, and PyDriller on glance")
    parser.add_argument(
        "--only", nargs="+", metavar="OWNER+NAME", help="with --parts, each part runs on each of these"
    )
    parser.add_argument("--parts", nargs="+", choices=(*PARTS, "scale"), help="default: all but scale")
    parser.add_argument("--commits", type=int, default=300_000, help="of the generated history")
    options = parser.parse_args()
    if not options.parts and (unknown_names := set(options.only or ()) - set(ALL_REPOSITORIES)):
        parser.error(f"no default parts for {sorted(unknown_names)}: pass --parts")
    with TemporaryDirectory() as temporary_directory:
        for line in run_benchmarks(options, Path(temporary_directory)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
