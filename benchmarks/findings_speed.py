"""Compares the CPU time of a warm `score` with and without findings.

    python benchmarks/findings_speed.py DIRECTORY [CLONE COMMIT]...

It builds a Terraform module of 500 files in DIRECTORY, which also receives the stores.
"""

import argparse
import resource
import subprocess
import sys
from itertools import batched
from pathlib import Path
from statistics import median

RUN_COUNT = 5
FILE_COUNT = 500
WITH_FINDINGS = "import runpy; runpy.run_module('foreshock', run_name='__main__')"
# A stand-in for the module also removes the cost of its imports.
WITHOUT_FINDINGS = f"""import sys, types
module = sys.modules["foreshock.findings.analysis"] = types.ModuleType("analysis")
module.ChangeChecker = lambda *_: types.SimpleNamespace(find_findings=lambda *_: [])
{WITH_FINDINGS}"""
FILE_TEMPLATE = """variable "delay_{index}" {{
  type    = number
  default = 10
}}

resource "aws_sqs_queue" "queue_{index}" {{
  name          = "queue-{index}"
  delay_seconds = var.delay_{index}
}}

output "queue_{index}" {{
  value = aws_sqs_queue.queue_{index}.arn
}}
"""
EDITS = {
    "attribute edited": ('"queue-0"', '"jobs"'),
    "resource renamed": ("queue_1", "orders"),
    "variable renamed": ("delay_2", "wait"),
}


def build_module(directory: Path) -> list[tuple[str, Path, str]]:
    """Create the module with a commit for each of `EDITS`, and return each one's name, path and id."""

    def commit_all(message: str) -> str:
        git = ["git", "-C", str(directory), "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
        for arguments in (["add", "-A"], ["commit", "-qm", message]):
            subprocess.run(git + arguments, check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    subprocess.run(["git", "init", "-q", "-b", "main", str(directory)], check=True)
    for index in range(FILE_COUNT):
        (directory / f"queue_{index}.tf").write_text(FILE_TEMPLATE.format(index=index))
    commit_all("Add the queues")
    cases = []
    for index, (name, (old, new)) in enumerate(EDITS.items()):
        (directory / f"queue_{index}.tf").write_text(FILE_TEMPLATE.format(index=index).replace(old, new))
        cases.append((f"{FILE_COUNT} files, {name}", directory, commit_all("Edit a queue")))
    return cases


def measure_cpu_seconds(program: str, arguments: list[str]) -> float:
    """Return the user and system time of `program` and of the processes that it starts."""
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("changes", nargs="*", metavar="CLONE COMMIT")
    options = parser.parse_args()
    cases = build_module(options.directory / "module")
    for clone, commit in batched(options.changes, 2, strict=True):
        cases.append((f"{Path(clone).name} {commit}", Path(clone), commit))
    for name, path, commit in cases:
        arguments = [
            "score",
            commit,
            "-C",
            str(path),
            "--store",
            str(options.directory / f"{path.name}.store"),
        ]
        measure_cpu_seconds(WITH_FINDINGS, arguments)
        runs = [
            [measure_cpu_seconds(program, arguments) for program in (WITHOUT_FINDINGS, WITH_FINDINGS)]
            for _ in range(RUN_COUNT)
        ]
        without, with_findings = map(median, zip(*runs, strict=True))
        ratio = with_findings / without
        print(f"{name}: {without:.3f} s without, {with_findings:.3f} s with, {ratio:.2f} times")


if __name__ == "__main__":
    main()
