"""Executes an evaluation plan on a repository's dataset."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product

from foreshock.datasets.dataset import Dataset
from foreshock.errors import ForeshockError
from foreshock.evaluation.comparison import compare_models
from foreshock.evaluation.results import EvaluationResult, EvaluationSetup
from foreshock.evaluation.runner import EvaluationData, Fold, ModelRuns, run_fold
from foreshock.evaluation.splits import EvaluationPlan, PlanStep
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.progress import AdvanceCallback, ProgressReporter

MAX_THREADS = 8
"""Each thread holds a copy of its training set."""
SUFFICIENT_CLASS_COUNT = 10
"""A model may reject a training set with fewer rows in a class. With more, a rejection is an error."""


class _InsufficientHistoryError(Exception):
    """A model rejected the training set of a step whose minority class is too small."""


def execute_plan(
    plan: EvaluationPlan,
    dataset: Dataset,
    specs: Sequence[ModelSpec],
    setup: EvaluationSetup,
    importance: bool = False,
    reporter: ProgressReporter | None = None,
    jobs: int = 1,
) -> EvaluationResult:
    """Train and test the models `specs` on each step of `plan`, and compare them on `dataset`.

    A step with too little history for one model is omitted for all of them. `setup` gives the run count and
    the seed, `importance` adds permutation importance, and `reporter` receives progress. Up to `jobs`
    steps run at once, in threads.
    """
    model_runs = [
        ModelRuns.create_empty(spec, setup.runs, name)
        for name, spec in product(plan.training_set_names, specs)
    ]
    test_folds: list[Fold] = []
    omitted_row_count, omission_cause = 0, ""
    total = len(plan.steps) * len(model_runs) * setup.runs
    with (
        (reporter or ProgressReporter()).track("Testing on the past", total) as advance,
        closing(_schedule_steps(plan.steps, model_runs, advance, importance, jobs)) as scheduled_steps,
    ):
        for step, get_step_runs in scheduled_steps:
            # The folds of a step differ only in their training rows.
            fold = step.folds[plan.training_set_names[-1]]
            try:
                step_runs = get_step_runs()
            except _InsufficientHistoryError as error:
                omitted_row_count += len(fold.test)
                omission_cause = str(error)
                continue
            test_folds.append(fold)
            for accumulated, fold_runs in zip(model_runs, step_runs, strict=True):
                accumulated.extend(fold_runs)
    notes = list(plan.notes)
    if omitted_row_count:
        notes.append(
            f"Not tested, for lack of history before them: {omitted_row_count:,} {setup.level}s "
            f"({omission_cause})."
        )
    locations = {"file": dataset.file, "block": dataset.block, "line": dataset.line}
    data = EvaluationData(
        dataset.rows,
        dataset.defective,
        location_columns={name: column for name, column in locations.items() if column is not None},
    )
    return compare_models(data, test_folds, model_runs, setup, pooled=plan.pooled, notes=notes)


def merge_review_plan(base_plan: EvaluationPlan, review_plan: EvaluationPlan) -> EvaluationPlan:
    """Return a plan that runs models with `uses_reviews` on `review_plan`, and the others on `base_plan`."""

    def merge_folds(base_fold: Fold, review_fold: Fold) -> Fold:
        folds = {False: base_fold, True: review_fold}
        return base_fold._replace(
            predict=lambda spec: folds[get_model_class(spec.name).uses_reviews].predict(spec)
        )

    steps = [
        step._replace(
            folds={name: merge_folds(fold, review_step.folds[name]) for name, fold in step.folds.items()}
        )
        for step, review_step in zip(base_plan.steps, review_plan.steps, strict=True)
    ]
    note = "Some models were given review metrics. They exist only after review, so `score` lacks them."
    return replace(base_plan, steps=steps, notes=[*base_plan.notes, note])


def _schedule_steps(
    steps: Sequence[PlanStep],
    model_runs: Sequence[ModelRuns],
    advance: AdvanceCallback,
    keep_models: bool,
    jobs: int,
) -> Generator[tuple[PlanStep, Callable[[], list[ModelRuns]]]]:
    """Yield each of `steps` with a function that returns its `_run_step`, using up to `jobs` threads."""
    if jobs == 1:
        yield from ((step, partial(_run_step, step, model_runs, advance, keep_models)) for step in steps)
        return
    executor = ThreadPoolExecutor(min(jobs, MAX_THREADS))
    try:
        futures = [
            executor.submit(_run_step, step, model_runs, lambda _: None, keep_models) for step in steps
        ]
        for step, future in zip(steps, futures, strict=True):
            yield step, future.result
            advance(sum(len(model.runs) for model in model_runs))
    finally:
        executor.shutdown(cancel_futures=True)


def _run_step(
    step: PlanStep, model_runs: Sequence[ModelRuns], advance: AdvanceCallback, keep_models: bool
) -> list[ModelRuns]:
    """Run each model of `model_runs` on its fold of `step`, and return the new predictions."""
    step_runs = []
    for index, model in enumerate(model_runs):
        run_count = len(model.runs)
        try:
            step_runs.append(
                run_fold(model.spec, step.folds[model.trained_on], run_count, advance, keep_models)
            )
        except ForeshockError as error:
            # A pretrained model needs no history, so its errors have another cause.
            if (
                step.minority_class_count >= SUFFICIENT_CLASS_COUNT
                or get_model_class(model.spec.name).uses_pool
            ):
                raise
            advance((len(model_runs) - index) * run_count)
            raise _InsufficientHistoryError(error.cause) from error
    return step_runs
