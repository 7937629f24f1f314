"""Trains a model on the repository's own labels, and saves it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreshock.errors import ForeshockError
from foreshock.models.registry import build_model_specs, get_model_class
from foreshock.models.rows import Level
from foreshock.session.snapshot import HistorySnapshot


@dataclass(frozen=True)
class TrainingSummary:
    """The model that was trained, and the size of its training set."""

    model: str
    level: Level
    trained_on: int
    """The number of training rows."""
    defective: int
    """The number of defective training rows."""
    trained_through: str | None
    """The id of the newest commit that the model had access to."""
    file: Path | None
    """None for the default model, which is refitted at each checkpoint and only cached."""


def train_model(
    snapshot: HistorySnapshot, model: str, level: Level | None, settings: Mapping[str, Any], seed: int
) -> TrainingSummary:
    """Fit `model` on `snapshot` with `settings` and `seed`. `level` defaults to the one that it prefers."""
    (spec,) = build_model_specs([model], settings, seed)
    if level not in (None, "commit", "block"):
        raise ForeshockError(f"a model cannot be saved for the level {level!r}", "use commit or block")
    model_class = get_model_class(model)
    has_blocks = snapshot.history.count_commits_with_blocks() > 0
    level = level or ("block" if model_class.prefers_blocks and has_blocks else "commit")
    if level == "block" and not has_blocks:
        raise ForeshockError(f"no block has changed on {snapshot.context.ref}", "use --level commit")
    model_path = None
    if model_class.uses_pool:
        if settings:
            raise ForeshockError(
                "`score` always uses the default model's own settings", "try others with `backtest --set`"
            )
        checkpoint = snapshot.datasets.find_checkpoint(snapshot.history.commit_count)
        trained = snapshot.models.get_model(model, level, checkpoint)
    else:
        trained = snapshot.saved_models.train(spec, level)
        model_path = snapshot.saved_models.get_path(model, level)
    return TrainingSummary(
        model,
        level,
        trained.training_row_count,
        trained.defective_row_count,
        trained.checkpoint.commit,
        model_path,
    )
