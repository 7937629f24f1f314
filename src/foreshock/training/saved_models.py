"""Models trained by name. They are user data, so new history never replaces one."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

from foreshock.datasets.loader import DatasetLoader
from foreshock.datasets.net_changes import load_recent_changes
from foreshock.io.atomic_write import STORE_HINT, write_atomically
from foreshock.models.registry import ModelSpec
from foreshock.models.rows import Level
from foreshock.models.serialization import load_model_file, serialize_state
from foreshock.progress import ProgressReporter
from foreshock.training.checkpoint_cache import CheckpointCache
from foreshock.training.trainer import TrainedModel, fit_model


@dataclass(frozen=True)
class SavedModels:
    """The files under `models/` in `store_directory`."""

    datasets: DatasetLoader
    checkpoint_cache: CheckpointCache
    store_directory: Path
    reporter: ProgressReporter

    def get_path(self, name: str, level: Level) -> Path:
        """Return the file of the model `name` of `level`, under the current profile."""
        parts = (quote(name, safe=""), level, self.datasets.profile.file_suffix, "safetensors")
        return self.store_directory / "models" / ".".join(filter(None, parts))

    def list_names(self) -> list[str]:
        """Return the sorted file stems of all saved models, such as `rf.block`."""
        return sorted(unquote(path.stem) for path in self.store_directory.glob("models/[!.]*.safetensors"))

    def train(self, spec: ModelSpec, level: Level) -> TrainedModel:
        """Fit `spec` on all rows of `level`, and save it in place of any model of that name."""
        model = self.checkpoint_cache.build_model(spec, level)
        dataset = self.datasets.get_dataset(level)
        with self.reporter.track(f"Training {spec.name}", None):
            changes = (
                load_recent_changes(self.datasets, dataset.end.commit_count) if level == "commit" else None
            )
            trained = fit_model(dataset, spec, dataset.end, model, recent_changes=changes)
        write_atomically(self.get_path(spec.name, level), serialize_state(trained.to_state()), STORE_HINT)
        return trained

    def load_model(self, name: str, level: Level) -> TrainedModel | None:
        """Load the model `name` of `level`. Return None if none was saved."""
        path = self.get_path(name, level)
        if not path.exists():
            return None
        hint = f"train it again with `foreshock train --model {name} --level {level}`"
        return load_model_file(path, partial(TrainedModel.from_state, name, level), hint)
