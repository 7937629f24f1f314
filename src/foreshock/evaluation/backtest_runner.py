"""Validates the options of `backtest`, selects its dataset and protocol, and runs it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import msgspec

from foreshock.datasets.dataset import Dataset
from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.evaluation.backtest import execute_plan, merge_review_plan
from foreshock.evaluation.results import EvaluationResult, EvaluationSetup
from foreshock.evaluation.rolling import CHECKPOINT_CACHED_MODELS, plan_rolling
from foreshock.evaluation.runner import validate_runs
from foreshock.evaluation.splits import EvaluationPlan, plan_drift, plan_last_six_months
from foreshock.models.population import Population
from foreshock.models.registry import DEFAULT_MODEL, build_model_specs, get_model_class
from foreshock.models.rows import Level
from foreshock.replication.deepjit.review_features import add_review_features
from foreshock.session.snapshot import HistorySnapshot

STUDY_RUN_COUNT = 11
LEVELS: dict[str, Level] = {level: level for level in get_args(Level)}
POPULATIONS: dict[str, Population] = {name: name for name in get_args(Population)}
EMPTY_DATASET_ERRORS = {
    "commit": ("no commit on {ref} changes a file that can be read", "check --ref and `exclude`"),
    "block": ("no commit on {ref} changes a Terraform block", "use --level commit"),
    "line": ("no fix on {ref} blames a line", "see which commits count as fixes with `foreshock fixes`"),
}


def run_backtest(
    snapshot: HistorySnapshot,
    *,
    level: str | None = None,
    models: str | Sequence[str] = DEFAULT_MODEL,
    protocol: str = "rolling",
    population: str = "reviewable",
    importance: bool = False,
    szz: str | None = None,
    runs: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    sample_checkpoints: bool = False,
) -> EvaluationResult:
    """Evaluate `models`, configured by `settings` and `seed`, against the size baseline on `snapshot`.

    `protocol` selects the splits, `szz` selects the labels, and `importance` adds permutation importance.
    `population` selects the test rows that the metrics cover. `sample_checkpoints` is `plan_rolling`'s.
    With the Terraform study's protocols, `runs` defaults to 11 and `level` to "block"; otherwise they default
    to 1 and the profile's level. Without block changes, `level` defaults to "commit".
    """
    context, datasets, build_model = snapshot.context, snapshot.datasets, snapshot.models.build_model
    planners: dict[str, Callable[[Dataset], EvaluationPlan]] = {
        "rolling": partial(
            plan_rolling,
            datasets,
            snapshot.models,
            results=None if importance else snapshot.results,
            sample_checkpoints=sample_checkpoints,
        ),
        "last-6-months": partial(plan_last_six_months, build_model=build_model),
        "drift": partial(plan_drift, build_model=build_model),
    }
    if protocol not in planners:
        raise make_unknown_name_error("protocol", protocol, planners)
    if level is not None and level not in LEVELS:
        raise make_unknown_name_error("level", level, LEVELS)
    if population not in POPULATIONS:
        raise make_unknown_name_error("population", population, POPULATIONS)
    if importance and level == "line":
        raise ForeshockError("--importance is not supported with --level line", "omit --importance")
    is_study_protocol = protocol != "rolling"
    runs = (STUDY_RUN_COUNT if is_study_protocol else 1) if runs is None else runs
    validate_runs(runs, [seed])
    model_names = [models] if isinstance(models, str) else list(models)
    specs = build_model_specs(model_names or [DEFAULT_MODEL], settings, seed)
    if level is None:
        prefers_blocks = is_study_protocol or context.profile.default_level == "block"
        level = "block" if prefers_blocks and len(datasets.get_dataset("block", szz).rows) else "commit"
    # Constructing a model validates its level and settings before any training starts.
    for spec in specs:
        build_model(spec, LEVELS[level])
    dataset = datasets.get_dataset(LEVELS[level], szz)
    if not len(dataset.rows):
        cause, hint = EMPTY_DATASET_ERRORS[level]
        raise ForeshockError(cause.format(ref=context.ref), hint)
    plan = planners[protocol](dataset)
    if any(get_model_class(spec.name).uses_reviews for spec in specs):
        rows = add_review_features(snapshot.repository, context.store_directory, dataset.rows)
        if rows is not dataset.rows:
            dataset = replace(dataset, rows=rows)
            plan = merge_review_plan(plan, planners[protocol](dataset))
    setup = EvaluationSetup(
        protocol=protocol,
        level=level,
        refs={context.ref: context.tip},
        profile=context.profile.name,
        labels=szz or context.profile.szz_name,
        seed=seed,
        runs=runs,
        population=POPULATIONS[population],
        config=msgspec.to_builtins(context.settings),
    )
    jobs = context.jobs if all(spec.name in CHECKPOINT_CACHED_MODELS for spec in specs) else 1
    return execute_plan(plan, dataset, specs, setup, importance, snapshot.reporter, jobs)
