"""Fits the bundled symbol ranker, and tests it on JIT-Defects4J's line labels and on foreshock's own labels.

`--labels` is a CSV file of the defective lines of JIT-Defects4J (Ni et al., ESEC/FSE 2022), with the columns
repo, commit, split, file and line. Every repository is tested with a fit that leaves it out.
"""

import argparse
import csv
import pickle
import subprocess
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import foreshock
from foreshock.datasets.loader import DatasetLoader
from foreshock.evaluation.symbol_backtest import MAX_TESTED_COMMITS, compute_hits, summarize_hits
from foreshock.formatters.symbol_backtest import render_symbol_backtest
from foreshock.progress import ProgressReporter
from foreshock.symbols.dataset import SymbolSample, iterate_commit_symbols, sample_defective_commits
from foreshock.symbols.ranker import BUNDLED_RANKER_PATH, load_ranker
from foreshock.symbols.training import build_ranker_file

POOL_REPOSITORIES = (
    "analogdevicesinc/libiio",
    "ARM-software/workload-automation",
    "Azure/az-hop",
    "cloudfoundry/bosh-bootloader",
    "sqlitebrowser/sqlitebrowser",
)
MAX_POOL_COMMITS = 250
TEST_REPOSITORIES = (
    "pallets/click",
    "pallets/flask",
    "expressjs/express",
    "BurntSushi/ripgrep",
    "Seldaek/monolog",
)

type Splits = dict[str, list[SymbolSample]]
type LineLabels = dict[tuple[str, str], set[tuple[str, int]]]
"""The path and number of each defective line, by commit id and split."""


def sample_labeled_commits(labels: LineLabels, datasets: DatasetLoader) -> Splits:
    """Return the samples of the mainline commits in `labels`. The split `valid` is training data."""
    keys = {datasets.walker.commits.find_commit_index(key[0]): key for key in labels}
    splits: Splits = {"train": [], "test": []}
    for commit in iterate_commit_symbols(datasets, sorted(keys.keys() - {None}), ProgressReporter()):
        key, files = keys[commit.change.commit_index], commit.change.files
        defective = [
            any((files[edit.file_index].path, line) in labels[key] for line in edit.edited_lines)
            for edit in commit.edits
        ]
        splits["test" if key[1] == "test" else "train"].append(
            SymbolSample(commit.values, np.array(defective))
        )
    return splits


def sample_own_labels(split: str, max_commit_count: int, datasets: DatasetLoader) -> Splits:
    """Return the last `max_commit_count` commits that the default SZZ blames, as `split`."""
    return {split: sample_defective_commits(datasets, "default", max_commit_count, ProgressReporter())}


def find_last_needed_commit(clone: Path, labels: LineLabels) -> str:
    """Return the mainline commit of `clone` a month after the last commit in `labels`."""
    dates = subprocess.check_output(
        ["git", "-C", clone, "log", "-1", "--format=%ct", *(key[0] for key in labels)]
    )
    options = ["-1", "--first-parent", f"--before={int(dates) + 30 * 86400}", "HEAD"]
    return subprocess.check_output(["git", "-C", clone, "rev-list", *options], text=True).strip()


def load_samples(
    clone: Path, ref: str | None, stores: Path, sample: Callable[[DatasetLoader], Splits]
) -> tuple[str, Splits]:
    """Return the root commit id and the samples of `clone`. They are cached in `stores`."""
    cache_path = stores / f"{clone.name}.symbols.pickle"
    if not cache_path.exists():
        project = foreshock.open(clone, ref=ref, store=stores / clone.name, jobs=1)
        result = project.run(lambda snapshot: (*snapshot.datasets.root_commit_ids, sample(snapshot.datasets)))
        cache_path.write_bytes(pickle.dumps(result))
    return pickle.loads(cache_path.read_bytes())


def main() -> None:
    """Parse the command line, fit the ranker if asked to, and print the results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="directory of OWNER+NAME clones")
    parser.add_argument("--stores", type=Path, required=True, help="empty it after a change of features")
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--fit", action="store_true", help="rewrite the bundled ranker first")
    arguments = parser.parse_args()

    def get_clone(name: str) -> Path:
        return arguments.clones / name.replace("/", "+")

    labels: dict[str, LineLabels] = defaultdict(lambda: defaultdict(set))
    for row in csv.DictReader(arguments.labels.read_text().splitlines()):
        labels[row["repo"]][row["commit"], row["split"]].add((row["file"], int(row["line"])))
    pool_rows = csv.DictReader(Path(__file__).with_name("pool.csv").read_text().splitlines())
    refs = {row["repo"]: row["commit"] for row in pool_rows if row["repo"] in POOL_REPOSITORIES}
    refs |= {name: find_last_needed_commit(get_clone(name), labels[name]) for name in labels}
    samplers = {name: partial(sample_labeled_commits, labels[name]) for name in labels}
    samplers |= dict.fromkeys(POOL_REPOSITORIES, partial(sample_own_labels, "train", MAX_POOL_COMMITS))
    samplers |= dict.fromkeys(TEST_REPOSITORIES, partial(sample_own_labels, "test", MAX_TESTED_COMMITS))
    samples = {
        name: load_samples(get_clone(name), refs.get(name), arguments.stores, sampler)
        for name, sampler in samplers.items()
    }
    if arguments.fit:
        training_samples = {root: splits["train"] for root, splits in samples.values() if "train" in splits}
        BUNDLED_RANKER_PATH.write_bytes(build_ranker_file(training_samples))
    for title, names in [("JIT-Defects4J", list(labels)), *((name, [name]) for name in TEST_REPOSITORIES)]:
        hits = [
            compute_hits(load_ranker(frozenset([root])), splits["test"])
            for root, splits in map(samples.get, names)
        ]
        print(f"## {title}\n\n{render_symbol_backtest(summarize_hits(np.concatenate(hits)))}\n")


if __name__ == "__main__":
    main()
