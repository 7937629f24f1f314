"""Evaluates models on labels from an external file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from foreshock.api.project import Project
from foreshock.datasets.label_files import read_features, read_labels
from foreshock.errors import ForeshockError
from foreshock.evaluation.comparison import compare_models
from foreshock.evaluation.external_labels import load_labeled_commits
from foreshock.evaluation.external_splits import list_caveats, make_folds
from foreshock.evaluation.results import EvaluationResult, EvaluationSetup
from foreshock.evaluation.runner import EvaluationData, run_models, validate_runs
from foreshock.models.registry import DEFAULT_MODEL, build_model_specs
from foreshock.session.repository_session import run_sessions
from foreshock.session.snapshot import HistorySnapshot


def evaluate(
    projects: Mapping[str, Project],
    labels: str | os.PathLike[str],
    *,
    models: str | Sequence[str] = DEFAULT_MODEL,
    setting: str | None = None,
    features: str | os.PathLike[str] | None = None,
    runs: int = 1,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> EvaluationResult:
    """Compare `models` with the best size baseline on the commits in the file `labels`.

    `projects` maps a name to each repository that holds labeled commits. `setting` selects the split,
    and `features` is a file of extra columns. Each model is fitted `runs` times from `seed` on, with
    the hyperparameters in `settings`.
    """
    if not projects:
        raise ForeshockError("`projects` is empty", "pass at least one repository")
    validate_runs(runs, [seed])
    model_names = [models] if isinstance(models, str) else list(models)
    specs = build_model_specs(model_names or [DEFAULT_MODEL], settings, seed)
    for spec in specs:
        # Rejects a model that has no commit level before mining starts.
        spec.build_model("commit")
    label_file = read_labels(Path(labels), setting)
    feature_file = None if features is None else read_features(Path(features))

    def evaluate_snapshots(snapshots: list[HistorySnapshot]) -> EvaluationResult:
        commits = load_labeled_commits(snapshots, label_file, feature_file)
        folds = make_folds(commits, label_file.setting, seed)
        with snapshots[0].reporter.track("Training", len(folds) * len(specs) * runs) as advance:
            model_runs = run_models(specs, folds, runs, advance)
        contexts = {name: snapshot.context for name, snapshot in zip(projects, snapshots, strict=True)}
        setup = EvaluationSetup(
            protocol=label_file.setting,
            level="commit",
            refs={f"{name} {context.ref}": context.tip for name, context in contexts.items()},
            profile=snapshots[0].context.profile.name,
            labels=label_file.name,
            seed=seed,
            runs=runs,
            config={name: msgspec.to_builtins(context.settings) for name, context in contexts.items()},
        )
        data = EvaluationData(commits.rows, commits.defective, commits.is_labeled)
        notes = [*commits.notes, *list_caveats(commits, folds, label_file.setting)]
        return compare_models(data, folds, model_runs, setup, notes=notes)

    with ExitStack() as stack:
        sessions = [stack.enter_context(project.open_session()) for project in projects.values()]
        return run_sessions(sessions, evaluate_snapshots)
