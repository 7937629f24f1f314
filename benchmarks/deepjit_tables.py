"""Reproduces Tables III to VI and Figure 8 of the DeepJIT paper, next to the published values.

Each fit is cached in --cache, so an interrupted run resumes. Clear the cache after changing a model.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deepjit_data import LABEL_FILES, BenchmarkProject
from foreshock.evaluation.comparison import compare_models
from foreshock.evaluation.external_splits import make_folds
from foreshock.evaluation.metrics import compute_auc
from foreshock.evaluation.results import EvaluationResult, EvaluationSetup, ModelResult
from foreshock.evaluation.runner import EvaluationData, FoldPrediction, ModelRuns
from foreshock.models.registry import ModelSpec, get_default_settings, get_model_class
from foreshock.replication.deepjit.change_metrics import ChangeMetrics
from foreshock.replication.deepjit.model import DeepJIT
from foreshock.replication.deepjit.tokenizer import tokenize_rows

SETTINGS = ("cv", "short", "long")
PAPER_AUCS = {  # By model and project, in the order of SETTINGS.
    "jit": {"OpenStack": (0.691, 0.711, 0.706), "Qt": (0.701, 0.703, 0.702)},
    "dbnjit": {"OpenStack": (0.694, 0.716, 0.712), "Qt": (0.705, 0.714, 0.708)},
    "deepjit-msg": {"OpenStack": (0.689, 0.583, 0.659), "Qt": (0.641, 0.609, 0.638)},
    "deepjit-code": {"OpenStack": (0.729, 0.769, 0.738), "Qt": (0.738, 0.734, 0.727)},
    "deepjit": {"OpenStack": (0.751, 0.781, 0.771), "Qt": (0.768, 0.764, 0.765)},
    "deepjit-combined": {"OpenStack": (0.760, 0.814, 0.799), "Qt": (0.779, 0.788, 0.786)},
}
PAPER_MINUTES = {"OpenStack": (735, 10.1, 157), "Qt": (343, 17.2, 78)}
MODELS = ("deepjit", "deepjit-combined", "jit", "dbnjit", "deepjit-msg", "deepjit-code")
TEXT_ONLY_MODELS = ("deepjit", "deepjit-msg", "deepjit-code")
SINGLE_SEED_MODELS = ("deepjit-msg", "deepjit-code")
TABLES = {
    "III, against the baselines": ("jit", "dbnjit", "deepjit"),
    "IV, message and code": ("deepjit-msg", "deepjit-code", "deepjit"),
    "V, with the hand-made features": ("deepjit", "deepjit-combined"),
}
SWEEP_VALUES = (16, 32, 64, 128, 256)


class FoldRun(NamedTuple):
    """One model's predictions and AUC on one fold."""

    prediction: FoldPrediction
    """Its times are CPU seconds and exclude reading the commits from git."""
    auc: float


def run_fold(
    project: BenchmarkProject, setting: str, fold_index: int, spec: ModelSpec, cache: Path
) -> FoldRun:
    """Fit and test `spec` on the fold `fold_index` of `project` under `setting`, or load it from `cache`."""
    dataset = project.text_dataset if spec.name in TEXT_ONLY_MODELS else project.feature_dataset
    rows, fold = dataset.rows, make_folds(dataset, setting)[fold_index]
    settings = get_default_settings(spec.name) | dict(spec.settings)
    columns = ChangeMetrics.fit(rows).columns if get_model_class(spec.name).uses_reviews else rows.columns
    inputs = (
        json.dumps([settings, rows.commits.tolist(), columns]).encode()
        + rows.select_columns(columns).tobytes()
    )
    digest = blake2b(inputs + dataset.defective.tobytes() + fold.test.tobytes(), digest_size=6).hexdigest()
    path = cache / f"{project.name}-{setting}-{fold_index}-{spec.name}-{spec.seed}-{digest}.json"
    if not path.exists():
        if isinstance(model := spec.build_model("commit"), DeepJIT):
            tokenize_rows(rows, model.settings.limits)
        start = time.process_time()
        prediction, model = fold.predict(spec)
        scale = (time.process_time() - start) / (prediction.train_seconds + prediction.predict_seconds)
        record = {
            "risk": prediction.risk.tolist(),
            "threshold": model.threshold,
            "seconds": [prediction.train_seconds * scale, prediction.predict_seconds * scale],
            "losses": getattr(model, "validation_losses", []),
        }
        path.with_suffix(".part").write_text(json.dumps(record))
        path.with_suffix(".part").replace(path)
        print(f"{path.stem}: {record['seconds'][0]:.0f} s", file=sys.stderr, flush=True)
    record = json.loads(path.read_text())
    risk = np.array(record["risk"])
    prediction = FoldPrediction(risk, risk > record["threshold"], None, *record["seconds"])
    return FoldRun(prediction, compute_auc(dataset.defective[fold.test], risk))


def evaluate_setting(
    project: BenchmarkProject, setting: str, seeds: int, cache: Path, excluded_ids: Sequence[str] = ()
) -> EvaluationResult:
    """Compare all models on `project` under `setting`, averaged over `seeds` seeds and cached in `cache`.

    The commits `excluded_ids` are omitted from the metrics.
    """
    dataset = project.feature_dataset
    folds = make_folds(dataset, setting)
    model_runs = [
        ModelRuns(
            ModelSpec(name),
            [
                [
                    run_fold(project, setting, index, ModelSpec(name, seed=seed), cache).prediction
                    for index in range(len(folds))
                ]
                for seed in range(1 if name in SINGLE_SEED_MODELS else seeds)
            ],
        )
        for name in MODELS
    ]
    setup = EvaluationSetup(
        protocol=setting, level="commit", refs={}, profile="default", labels="", seed=0, runs=seeds
    )
    is_included = ~np.isin(dataset.rows.commits.astype(str), excluded_ids)
    return compare_models(
        EvaluationData(dataset.rows, dataset.defective, is_included), folds, model_runs, setup
    )


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print `title`, then `header` and `rows` as a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def print_report(project: BenchmarkProject, seeds: int, cache: Path) -> None:
    """Print Tables III to VI for `project`, averaged over `seeds` seeds and cached in `cache`."""
    results = [evaluate_setting(project, setting, seeds, cache) for setting in SETTINGS]
    models = {name: [result.models[index] for result in results] for index, name in enumerate(MODELS)}

    def format_row(name: str) -> list[str]:
        published = PAPER_AUCS.get(name, {}).get(project.name)
        suffixes = [f" ({figure:.3f})" for figure in published] if published else [""] * len(SETTINGS)
        cells = [
            f"{model.measures.auc:.3f}{paper}" for model, paper in zip(models[name], suffixes, strict=True)
        ]
        return [
            f"`{name}`" + ", one seed" * (name in SINGLE_SEED_MODELS),
            *cells,
            str(models[name][0].ranks["auc"]),
        ]

    size = ["best size", *(f"{result.size.measures.auc:.3f}" for result in results), ""]
    for title, names in TABLES.items():
        heading = f"{project.name}, Table {title}: AUC, mean of {seeds} seeds (the paper's)"
        print_table(heading, ["Model", *SETTINGS, "Rank in cv"], [*map(format_row, names), size])

    def format_lead(model: ModelResult) -> str:
        return f"{model.lead:+.3f} ({model.lead_interval.low:+.3f} to {model.lead_interval.high:+.3f})"

    leads = [[f"`{name}`", *map(format_lead, models[name])] for name in MODELS]
    tested = ["tested (buggy)", *(f"{result.tested:,} ({result.defective:,})" for result in results)]
    best = ["best size", *(result.size.feature for result in results)]
    print_table(
        f"{project.name}: lead over the best size (95% interval)", ["", *SETTINGS], [*leads, best, tested]
    )

    if project.merge_ids:
        results_without_merges = [
            evaluate_setting(project, setting, seeds, cache, project.merge_ids) for setting in SETTINGS
        ]
        rows = [
            [f"`{name}`", *(f"{result.models[index].measures.auc:.3f}" for result in results_without_merges)]
            for index, name in enumerate(MODELS)
        ]
        rows.append(["best size", *(f"{result.size.measures.auc:.3f}" for result in results_without_merges)])
        print_table(
            f"{project.name}: AUC without its {len(project.merge_ids)} merges", ["Model", *SETTINGS], rows
        )

    timed = list(zip(models["deepjit"], results, strict=True))
    times = [
        ["training, ours (one core)", *(f"{model.train_seconds / 60:.1f} min" for model, _ in timed)],
        [
            "training, the paper (Tesla P100)",
            *(f"{minutes:g} min" for minutes in PAPER_MINUTES[project.name]),
        ],
        [
            "predicting, per commit",
            *(f"{1000 * model.predict_seconds / result.tested:.2f} ms" for model, result in timed),
        ],
    ]
    print_table(f"{project.name}, Table VI: time of `deepjit`", ["", *SETTINGS], times)


def print_sweep(project: BenchmarkProject, fold_count: int, cache: Path) -> None:
    """Print Figure 8 for `project`, averaged over `fold_count` folds and cached in `cache`."""

    def format_cell(setting: str, value: int) -> str:
        spec = ModelSpec("deepjit", {setting: value})
        aucs = [run_fold(project, "cv", index, spec, cache).auc for index in range(fold_count)]
        return f"{fmean(aucs):.3f}"

    rows = [
        [setting, *(format_cell(setting, value) for value in SWEEP_VALUES)]
        for setting in ("dimensions", "filters")
    ]
    title = f"{project.name}, Figure 8: AUC of `deepjit` on {fold_count} of 5 folds, the other setting at 64"
    print_table(title, ["", *map(str, SWEEP_VALUES)], rows)


def main() -> None:
    """Parse the command line and print the tables of each project."""
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("data", "clones", "cache"):
        parser.add_argument(f"--{option}", type=Path, required=True)
    parser.add_argument("--stores", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sweep-folds", type=int, default=5, choices=range(6))
    parser.add_argument("--project", choices=LABEL_FILES, action="append")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    for name in arguments.project or LABEL_FILES:
        project = BenchmarkProject(name, arguments.data, arguments.clones, arguments.stores)
        print_report(project, arguments.seeds, arguments.cache)
        if name == "OpenStack" and arguments.sweep_folds:
            print_sweep(project, arguments.sweep_folds, arguments.cache)


if __name__ == "__main__":
    main()
