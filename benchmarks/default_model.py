"""The default model beside the best size baseline, on the OpenStack and Qt labels and on mined labels."""

import argparse
import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import foreshock
from foreshock.api.evaluate import evaluate
from foreshock.evaluation.results import EvaluationResult

GENERAL_PROJECTS = (
    "openstack+glance",
    "openstack+swift",
    "openstack+cinder",
    "qt+qttools",
    "qt+qtmultimedia",
)
HELD_OUT_PROJECTS = ("terraform-aws-modules+terraform-aws-eks", "terraform-aws-modules+terraform-aws-vpc")
LABEL_SETS = (
    ("openstack-periods.csv", "cv"),
    ("openstack-periods.csv", "short"),
    ("openstack-periods.csv", "long"),
    ("openstack-deepjit-split.csv", "given"),
    ("openstack-2021.csv", "given"),
    ("qt-deepjit-split.csv", "given"),
    ("qt-2021.csv", "given"),
)
PARTS = ("labelled", "study", "pinned-blocks", "blocks", "commits", "lines")


@dataclass(frozen=True)
class BenchmarkInputs:
    data: Path
    clones: Path
    stores: Path

    def open_project(self, name: str) -> foreshock.Project:
        return foreshock.open(self.clones / name, store=self.stores / name)

    def open_pool_member(self, name: str) -> foreshock.Project:
        rows = read_csv(Path(__file__).with_name("pool.csv"))
        (ref,) = [row["commit"] for row in rows if get_clone_name(row) == name]
        return foreshock.open(self.clones / name, ref=ref, store=self.stores / f"{name}@{ref[:12]}-default")

    def open_study_snapshot(self, name: str) -> foreshock.Project:
        store = self.stores / f"{name}@study"
        return foreshock.open(
            self.clones / name, ref=self.list_study_commits()[name], store=store, profile="paper"
        )

    def list_study_commits(self) -> dict[str, str]:
        return {
            get_clone_name(row): row["study_commit"] for row in read_csv(self.data / "terraform-projects.csv")
        }


@cache
def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def get_clone_name(row: dict[str, str]) -> str:
    return row["repo"].replace("/", "+")


def evaluate_label_file(inputs: BenchmarkInputs, labels: Path, setting: str) -> EvaluationResult:
    names = sorted(set(map(get_clone_name, read_csv(labels))))
    return evaluate({name: inputs.open_project(name) for name in names}, labels, setting=setting)


def evaluate_label_sets(inputs: BenchmarkInputs) -> Iterator[str]:
    for name, setting in LABEL_SETS:
        result = evaluate_label_file(inputs, inputs.data / "commits" / name, setting)
        yield describe_result(f"{name}, {setting}", result)


def run_study_protocol(inputs: BenchmarkInputs) -> Iterator[str]:
    def run_backtest(name: str) -> EvaluationResult:
        return inputs.open_study_snapshot(name).backtest(protocol="last-6-months", runs=1)

    yield from summarize_projects("the study's protocol", inputs.list_study_commits(), run_backtest)


def run_rolling_backtests(
    inputs: BenchmarkInputs, level: str, title: str, names: Sequence[str]
) -> Iterator[str]:
    for szz in ("default", "ma"):
        yield from summarize_projects(
            f"{title}, rolling, {szz} labels",
            names,
            lambda name, szz=szz: inputs.open_project(name).backtest(level=level, szz=szz),
        )


def summarize_projects(
    title: str, names: Sequence[str], run_backtest: Callable[[str], EvaluationResult]
) -> Iterator[str]:
    """Yield the result of `run_backtest` on each of `names`, then the means over measurable ones."""
    results = []
    for name in names:
        results.append(result := run_backtest(name))
        yield f"  {describe_result(name, result)}"
    measurable = [result for result in results if result.models[0].lead is not None]
    model_metrics, size = (
        [select_model(r).measures for r in measurable]
        for select_model in (lambda r: r.models[0], lambda r: r.size)
    )
    metric_names = ("auc", "mcc", "found_in_lines", "calibration_error", "brier")
    cells = [
        f"{name} {fmean(getattr(metrics, name) for metrics in model_metrics):.3f} "
        f"({fmean(getattr(metrics, name) for metrics in size):.3f})"
        for name in (("top_lines",) if measurable[0].headline == "top_lines" else metric_names)
    ]
    for name in ("smallest_first", "random_order"):
        if getattr(measurable[0].size, name) is not None:
            cells.append(f"{name} {fmean(getattr(result.size, name) for result in measurable):.3f}")
    ahead_count = sum(result.models[0].lead > 0 for result in measurable)
    yield f"{title}: ahead in {ahead_count} of {len(measurable)}; default (size): {', '.join(cells)}"


def describe_result(name: str, result: EvaluationResult) -> str:
    model, counts = result.models[0], f"{result.defective:,} of {result.tested:,}"
    if model.lead is None:
        return f"{name}: too few defects, {counts}"
    model_metrics, size = (getattr(entry.measures, result.headline) for entry in (model, result.size))
    interval = model.lead_interval
    lead = f"{model.lead:+.3f}" + (f" ({interval.low:+.3f} to {interval.high:+.3f})" if interval else "")
    error = model.measures.calibration_error
    calibration = "" if error is None else f", calibration {error:.3f}"
    return (
        f"{name}: {model_metrics:.3f}, {result.size.feature} {size:.3f}, lead {lead}{calibration}, {counts}"
    )


def run_benchmarks(inputs: BenchmarkInputs, parts: Sequence[str]) -> Iterator[str]:
    if "labelled" in parts:
        yield from evaluate_label_sets(inputs)
    if "study" in parts:
        yield from run_study_protocol(inputs)
    if "pinned-blocks" in parts:
        yield from summarize_projects(
            "blocks at the pool's commits",
            list(inputs.list_study_commits()),
            lambda name: inputs.open_pool_member(name).backtest(level="block"),
        )
    if "blocks" in parts:
        yield from run_rolling_backtests(inputs, "block", "blocks", list(inputs.list_study_commits()))
        yield from run_rolling_backtests(inputs, "block", "blocks outside the pool", HELD_OUT_PROJECTS)
    if "commits" in parts:
        yield from run_rolling_backtests(inputs, "commit", "commits", GENERAL_PROJECTS)
    if "lines" in parts:
        yield from run_rolling_backtests(inputs, "line", "lines", GENERAL_PROJECTS)


def build_input_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    for name in ("data", "clones", "stores"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    return parser


def main() -> None:
    parser = build_input_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    arguments = parser.parse_args()
    for line in run_benchmarks(
        BenchmarkInputs(arguments.data, arguments.clones, arguments.stores), arguments.parts
    ):
        print(line, flush=True)


if __name__ == "__main__":
    main()
