"""Repeats the study of Begoug et al., MSR 2024, on its 19 projects, and prints its tables as Markdown.

    python benchmarks/terraform_study.py --data DIR --clones DIR --stores DIR [--figure FILE.svg]

The data directory holds terraform-projects.csv and the authors' tables in blocks/. Each project's results
are cached in its store directory, and reused while its rows, its labels and the number of runs stay the same.
"""

import argparse
import hashlib
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import terraform_tables as tables
from foreshock.api import project as projects
from foreshock.datasets.dataset import NOT_FIXED, Checkpoint, Dataset
from foreshock.evaluation.backtest import execute_plan
from foreshock.evaluation.results import EvaluationSetup
from foreshock.evaluation.runner import make_holdout_fold
from foreshock.evaluation.splits import (
    EvaluationPlan,
    PlanStep,
    count_minority_class,
    plan_drift,
    plan_last_six_months,
)
from foreshock.formatters.json import render_json
from foreshock.models.registry import build_model_specs
from foreshock.models.rows import Rows
from terraform_paper import MODELS

NON_FEATURE_COLUMNS = {
    *("Unnamed: 0", "groups", "year", "month", "year_month", "start_block", "end_block"),
    *("block_id", "block_name", "impacted_block_type", "fault_prone", "num_defective_lines"),
}
SIZE_COLUMNS = {
    "additions": "lines_added",
    "churn_size": "churn",
    # Their tables have no count of fresh characters, and this is the nearest to it.
    "damerau_levenshtein_code_change_distance": "fresh_characters",
}
LEAKING_COLUMN = "num_defects_before"


def run_plan(plan, dataset, models, runs, settings=None, importance=False):
    setup = EvaluationSetup(
        protocol="study", level="block", refs={}, profile="paper", labels="ma", seed=0, runs=runs
    )
    return json.loads(
        render_json(execute_plan(plan, dataset, build_model_specs(models, settings), setup, importance))
    )


def run_study(dataset, runs, models):
    """Answer the paper's three questions on `dataset` with `runs` runs, or only the first with `models`."""
    window = plan_last_six_months(dataset)
    results = {
        "commits": dataset.end.commit_count,
        "blocks": len(dataset.rows),
        "defective": int(dataset.defective.sum()),
        "model_names": models or list(MODELS),
        "models": run_plan(window, dataset, models or list(MODELS), runs),
    }
    if not models:
        results["importance"] = run_plan(window, dataset, ["lightgbm"], runs, importance=True)
        results["drift"] = run_plan(plan_drift(dataset), dataset, ["lightgbm"], runs)
    return results


def build_authors_dataset(table, include_leak):
    # The evaluation reads these constant columns to find the reviewable rows.
    table = table.with_columns(file_is_code=1, commit_is_bot=0, fresh_lines=1)
    names = [
        name for name, dtype in table.schema.items() if dtype.is_numeric() and name not in NON_FEATURE_COLUMNS
    ]
    names = [name for name in names if include_leak or name != LEAKING_COLUMN]
    landed_at = table["date"].str.to_datetime("%Y-%m-%d %H:%M:%S%z").dt.epoch("s").to_numpy().astype(float)
    values = table.select(names).to_numpy().astype(np.float32)
    rows = Rows(
        "block", tuple(SIZE_COLUMNS.get(n, n) for n in names), values, table["commit"].to_numpy(), landed_at
    )
    commit_index = table["commit"].rle_id().to_numpy().astype(np.int64)
    defective = table["fault_prone"].to_numpy() == 1
    end = Checkpoint(int(commit_index[-1]) + 1, None, landed_at.max())
    fixed_at = np.where(defective, landed_at, np.nan)
    is_bot = np.zeros(len(rows), bool)
    return Dataset(
        rows, commit_index, commit_index, np.where(defective, commit_index, NOT_FIXED), fixed_at, is_bot, end
    )


def plan_split(dataset, is_test):
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    labels = replace(dataset.get_labels(dataset.end), observation_days=None)
    fold = make_holdout_fold("theirs", dataset.rows, labels, train, test)
    return EvaluationPlan([PlanStep({None: fold}, count_minority_class(dataset.defective[train]))], [])


def evaluate_authors_table(path, mined_dataset, runs):
    """Run the classifiers on the table at `path` and on `mined_dataset`, to separate data from method."""
    table = pl.read_csv(path, infer_schema_length=None).filter(pl.col("isTerraform") == 0)
    is_test = (table["split"] == "test").to_numpy()
    authors_dataset, leaking = (
        build_authors_dataset(table, include_leak=False),
        build_authors_dataset(table, include_leak=True),
    )
    all_features = {"features": "all"}
    learners = list(MODELS[:6])
    same_dates = mined_dataset.rows.landed_at >= authors_dataset.rows.landed_at[is_test].min()
    return {
        "their table, their split, with the leak": run_plan(
            plan_split(leaking, is_test), leaking, learners, runs, all_features
        ),
        "their table, their split": run_plan(
            plan_split(authors_dataset, is_test), authors_dataset, learners, runs, all_features
        ),
        "our rows, their split's date": run_plan(
            plan_split(mined_dataset, same_dates), mined_dataset, learners, runs
        ),
        "their table, last six months": run_plan(
            plan_last_six_months(authors_dataset), authors_dataset, learners, runs, all_features
        ),
    }


def get_project_results(project, options):
    name = project["repo"].replace("/", "+")
    store = options.stores / f"{name}@study"
    mined_project = projects.open(
        options.clones / name, ref=project["study_commit"], store=store, profile="paper", jobs=options.jobs
    )
    dataset = mined_project.run(lambda snapshot: snapshot.datasets.get_dataset("block"))
    inputs = (dataset.rows.values, dataset.rows.landed_at, dataset.defective, np.array(options.runs))
    digest = hashlib.sha256(b"".join(array.tobytes() for array in inputs)).hexdigest()[:16]
    cache_path = store / f"study-{'-'.join(options.model) or 'all'}-{digest}.json"
    if not cache_path.exists():
        results = run_study(dataset, options.runs, options.model)
        if not options.model and (table := options.data / "blocks" / f"{name}.csv").exists():
            results["authors"] = evaluate_authors_table(table, dataset, options.runs)
        cache_path.with_suffix(".part").write_text(json.dumps(results))
        cache_path.with_suffix(".part").replace(cache_path)
    print(f"done: {project['repo']}", file=sys.stderr)
    return project | json.loads(cache_path.read_text()) | {"name": project["repo"].partition("/")[2]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("data", "clones", "stores"):
        parser.add_argument(f"--{option}", type=Path, required=True, metavar="DIR")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--model", action="append", default=[], choices=MODELS, help="only Tables 1 and 2")
    parser.add_argument("--jobs", type=int, default=1, help="workers for mining")
    parser.add_argument("--only", default="", metavar="TEXT", help="the projects whose name holds this")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="draw Figure 2 here")
    options = parser.parse_args()
    project_rows = pl.read_csv(options.data / "terraform-projects.csv").to_dicts()
    results = [
        get_project_results(project, options) for project in project_rows if options.only in project["repo"]
    ]
    for title, table in tables.render_all_tables(results):
        print(f"### {title}\n\n{table}\n")
    if options.figure and not options.model:
        tables.plot_feature_ranks(results, options.figure)


if __name__ == "__main__":
    main()
