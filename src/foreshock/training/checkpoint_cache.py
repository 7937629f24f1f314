"""Fits models at checkpoints, and caches them in the store."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreshock.datasets.dataset import Checkpoint, Dataset
from foreshock.datasets.loader import DatasetLoader
from foreshock.datasets.net_changes import load_recent_changes
from foreshock.features.registry import COLUMNS
from foreshock.io.atomic_write import STORE_HINT, write_atomically
from foreshock.models.base import Model
from foreshock.models.pretrained import compute_pool_fingerprint
from foreshock.models.registry import MODELS, ModelSpec, get_model_class
from foreshock.models.rows import BoolArray, FloatArray, IndexArray, Level
from foreshock.models.serialization import InvalidModelError, load_model_file, serialize_state
from foreshock.progress import ProgressReporter
from foreshock.store.directory import lock_directory, prune_directory, quarantine_file
from foreshock.training.trainer import TrainedModel, cap_block_risks, fit_model

MAX_CACHED_MODELS = 40
CACHE_REVISION = 2
"""Raise it when a cached model would be fitted or ranked differently."""


class CheckpointPrediction(NamedTuple):
    """What `score` would have reported for some rows, and the model behind it."""

    risk: FloatArray
    flagged: BoolArray
    percentile: FloatArray
    model: Model


class CheckpointCache:
    """Models fitted on `datasets`, cached in `store_directory`. `read_pool` returns the configured pool."""

    def __init__(
        self,
        datasets: DatasetLoader,
        store_directory: Path,
        read_pool: Callable[[], bytes | None],
        reporter: ProgressReporter,
    ) -> None:
        self._datasets, self._store_directory = datasets, store_directory
        self._read_pool, self._reporter = read_pool, reporter

    @cached_property
    def pool_path(self) -> Path | None:
        """The configured pool, copied into the store because it may come from a commit. None by default."""
        content = self._read_pool()
        if content is None:
            return None
        path = self._store_directory / "pools" / f"{sha256(content).hexdigest()[:16]}.safetensors"
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content, STORE_HINT)
        return path

    def build_model(self, spec: ModelSpec, level: Level) -> Model:
        """Return an unfitted model of `spec` for `level`, with the configured pool if it uses one."""
        if get_model_class(spec.name).uses_pool and self.pool_path:
            spec = replace(spec, settings={"pool": str(self.pool_path), **spec.settings})
        return spec.build_model(level)

    def predict_rows(
        self, dataset: Dataset, spec: ModelSpec, checkpoint: Checkpoint, row_indices: IndexArray
    ) -> CheckpointPrediction:
        """Fit `spec` on what `dataset` held at `checkpoint`, and predict its rows at `row_indices`."""
        level = dataset.rows.level
        trained = fit_model(dataset, spec, checkpoint, self.build_model(spec, level))
        model = trained.model
        risk = model.predict(dataset.rows.take(row_indices))
        if level == "block" and model.uses_pool:
            commits = self._datasets.get_dataset("commit", dataset.szz)
            commit_rows = np.searchsorted(commits.commit_index, dataset.commit_index[row_indices])
            risk = cap_block_risks(risk, self.predict_rows(commits, spec, checkpoint, commit_rows).risk)
        return CheckpointPrediction(risk, risk > model.threshold, trained.compute_percentiles(risk), model)

    def get_model(
        self, name: str, level: Level, checkpoint: Checkpoint, has_message: bool = True
    ) -> TrainedModel:
        """Return the model `name` of `level` at `checkpoint`, fitting it on a cache miss.

        Unless `has_message`, it is the variant for changes without a commit message. A user's own model
        class is never cached, since its code may have changed.
        """
        if name not in MODELS:
            return self._fit_model(name, level, checkpoint, has_message)
        file_name = f"{name}-{level}-{self._compute_cache_key(checkpoint, has_message)}.safetensors"
        path = self._store_directory / "checkpoints" / file_name
        if trained := _load_cached_model(path, name, level):
            return trained
        with lock_directory(self._store_directory, "checkpoints"):
            if trained := _load_cached_model(path, name, level):
                return trained
            if path.exists():
                self._reporter.warn(f"A cached model was damaged. The old file is {quarantine_file(path)}")
            trained = self._fit_model(name, level, checkpoint, has_message)
            write_atomically(path, serialize_state(trained.to_state()), STORE_HINT)
            prune_directory(path.parent, MAX_CACHED_MODELS)
        return trained

    def _fit_model(self, name: str, level: Level, checkpoint: Checkpoint, has_message: bool) -> TrainedModel:
        spec = ModelSpec(name)
        with self._reporter.track(f"Learning from past {level}s", None):
            model = self.build_model(spec, level)
            dataset = self._datasets.load_dataset(
                level, "default", checkpoint.commit_count, model.max_training_rows
            )
            changes = (
                load_recent_changes(self._datasets, checkpoint.commit_count) if level == "commit" else None
            )
            return fit_model(dataset, spec, checkpoint, model, has_message, changes)

    def compute_history_fingerprint(self, commit_count: int) -> str:
        """Return a hash of the first `commit_count` commits, the mining configuration and the pool.

        `commit_count` must end a merge group, so that its last commit determines the earlier ones.
        """
        inputs = (
            self._datasets.config.fingerprint,
            self._datasets.get_checkpoint(commit_count).commit,
            [blobs for index, blobs in self._missing_blobs if index < commit_count],
            self._pool_fingerprint,
        )
        return sha256(repr(inputs).encode()).hexdigest()

    @cached_property
    def _missing_blobs(self) -> list[tuple[int, list[str]]]:
        return self._datasets.history.list_missing_blobs()

    @cached_property
    def _pool_fingerprint(self) -> str:
        return compute_pool_fingerprint(self.pool_path)

    def _compute_cache_key(self, checkpoint: Checkpoint, has_message: bool) -> str:
        inputs = (CACHE_REVISION, has_message, self.compute_history_fingerprint(checkpoint.commit_count))
        return sha256(repr(inputs).encode()).hexdigest()[:16]


def _load_cached_model(path: Path, name: str, level: Level) -> TrainedModel | None:
    try:
        trained = load_model_file(path, partial(TrainedModel.from_state, name, level), "")
    except InvalidModelError:
        return None
    return trained if trained.columns == COLUMNS[level] else None
