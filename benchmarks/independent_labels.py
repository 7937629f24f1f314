"""The default model beside the best size baseline, on labels that foreshock did not make."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

import foreshock
from default_model import BenchmarkInputs, build_input_parser, describe_result, get_clone_name, read_csv
from foreshock.api.evaluate import evaluate
from foreshock.datasets.dataset import Dataset
from foreshock.evaluation.comparison import compare_models
from foreshock.evaluation.results import EvaluationResult, EvaluationSetup
from foreshock.evaluation.rolling import group_by_checkpoint, make_checkpoint_fold
from foreshock.evaluation.runner import EvaluationData, run_models
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.models.registry import DEFAULT_MODEL, ModelSpec
from foreshock.models.rows import BoolArray
from foreshock.session.snapshot import HistorySnapshot
from foreshock.szz import ranking
from named_causes import get_stripped_path, read_named_causes, run_git

FIRST_TRAILER_YEARS = {"NetworkManager/NetworkManager": 2015, "DPDK/dpdk": 2015, "FRRouting/frr": 2023}
MIN_OBSERVATION_DAYS = 730
LABEL_FILES = {"jit-defects4j": "jit-defects4j/commits.csv", "openstack": "commits/openstack-2021.csv"}
BUNDLED_RANKER = ranking.WEIGHTS_FILE
MERGE_MARGIN = 20
"""Further mainline commits to mine, which may merge labeled ones."""
PARTS = (*FIRST_TRAILER_YEARS, *LABEL_FILES)


def select_trailer_period(dataset: Dataset, repo: str) -> BoolArray:
    """Mark the rows of `dataset` that landed while `repo` used trailers, and at least two years back."""
    start = datetime(FIRST_TRAILER_YEARS[repo], 1, 1, tzinfo=UTC).timestamp()
    stop = dataset.end.landed_at - MIN_OBSERVATION_DAYS * SECONDS_PER_DAY
    return (dataset.rows.landed_at >= start) & (dataset.rows.landed_at < stop)


def backtest_named_causes(
    cause_ids: set[str], repo: str, snapshot: HistorySnapshot
) -> dict[str, EvaluationResult]:
    """Run the rolling protocol on `repo`, and measure it on `cause_ids` and on the mined labels.

    The model is trained on the mined labels only, so it never sees a trailer.
    """
    dataset = snapshot.datasets.get_dataset("commit")
    tested = np.flatnonzero(select_trailer_period(dataset, repo))
    folds = [
        make_checkpoint_fold(snapshot.models, dataset, checkpoint, test)
        for checkpoint, test in group_by_checkpoint(snapshot.datasets, dataset, tested).items()
    ]
    model_runs = run_models([ModelSpec(DEFAULT_MODEL)], folds)
    setup = EvaluationSetup(
        protocol="rolling",
        level="commit",
        refs={},
        profile="default",
        labels="",
        seed=0,
        runs=1,
        population="reviewable",
    )
    is_named = np.array([commit_id in cause_ids for commit_id in dataset.rows.commits])
    return {
        name: compare_models(EvaluationData(dataset.rows, defective), folds, model_runs, setup, pooled=True)
        for name, defective in (("named causes", is_named), ("own labels", dataset.defective))
    }


def open_labeled_projects(inputs: BenchmarkInputs, labels: Path) -> dict[str, foreshock.Project]:
    """Open each repository of `labels` at its last labeled mainline commit. Later ones change no row."""
    labeled_ids = {row["commit"] for row in read_csv(labels)}
    projects = {}
    for name in sorted(set(map(get_clone_name, read_csv(labels)))):
        mainline = run_git(inputs.clones / name, "rev-list", "--first-parent", "HEAD").decode().split()
        last_index = next(index for index, commit_id in enumerate(mainline) if commit_id in labeled_ids)
        ref = mainline[max(last_index - MERGE_MARGIN, 0)]
        projects[name] = foreshock.open(
            inputs.clones / name, ref=ref, store=inputs.stores / f"{name}@{ref[:12]}", jobs=1
        )
    return projects


def run_part(inputs: BenchmarkInputs, part: str, rankers: Path | None) -> Iterator[str]:
    """Yield the results of `part`. `rankers` may hold an SZZ ranker that was fitted without it."""
    ranker_path = rankers and rankers / f"without_{part.partition('/')[0]}.safetensors"
    ranking.WEIGHTS_FILE = ranker_path if ranker_path and ranker_path.exists() else BUNDLED_RANKER
    ranking.load_weights.cache_clear()
    if part in LABEL_FILES:
        labels = inputs.data / LABEL_FILES[part]
        yield describe_result(part, evaluate(open_labeled_projects(inputs, labels), labels, setting="given"))
        return
    cause_ids = set().union(*read_named_causes(inputs.clones, part).values())
    path = get_stripped_path(inputs.clones, part)
    project = foreshock.open(path, store=inputs.stores / path.name, jobs=1)
    for name, result in project.run(partial(backtest_named_causes, cause_ids, part)).items():
        yield describe_result(f"{part}, {name}", result)


def main() -> None:
    parser = build_input_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument(
        "--rankers",
        type=Path,
        help="a directory of SZZ rankers named without_OWNER.safetensors; use it with empty stores",
    )
    arguments = parser.parse_args()
    inputs = BenchmarkInputs(arguments.data, arguments.clones, arguments.stores)
    for part in arguments.parts:
        for line in run_part(inputs, part, arguments.rankers):
            print(line, flush=True)


if __name__ == "__main__":
    main()
