"""An immutable view of mined history, with the datasets and models derived from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from foreshock.datasets.loader import DatasetLoader
from foreshock.git.repository import Repository
from foreshock.progress import ProgressReporter
from foreshock.session.context import RepositoryContext
from foreshock.store.history_store import StoredHistory
from foreshock.training.checkpoint_cache import CheckpointCache
from foreshock.training.saved_models import SavedModels

if TYPE_CHECKING:
    from foreshock.store.result_cache import ResultCache


@dataclass(frozen=True)
class HistorySnapshot:
    """History up to `context.tip`. Later commits, and other processes' writes, do not affect it."""

    context: RepositoryContext
    history: StoredHistory
    new_commit_count: int
    """The number of commits mined by the update that produced this snapshot."""
    datasets: DatasetLoader
    models: CheckpointCache
    saved_models: SavedModels

    @classmethod
    def create(cls, context: RepositoryContext, history: StoredHistory, new_commit_count: int) -> Self:
        """Build the snapshot of `history`, which must be up to date for `context`."""
        datasets = DatasetLoader(context.repository, history, context.mining_config, context.jobs)
        models = CheckpointCache(datasets, context.store_directory, context.read_pool, context.reporter)
        saved_models = SavedModels(datasets, models, context.store_directory, context.reporter)
        return cls(context, history, new_commit_count, datasets, models, saved_models)

    @property
    def repository(self) -> Repository:
        return self.context.repository

    @property
    def reporter(self) -> ProgressReporter:
        return self.context.reporter

    @property
    def results(self) -> ResultCache:
        # Imported on demand, because `score` caches no results.
        from foreshock.store.result_cache import ResultCache

        return ResultCache(self.context.store_directory / "results")

    def get_or_compute[Value](
        self, value_type: type[Value], options: object, compute: Callable[[], Value]
    ) -> Value:
        """Return the cached `value_type` for this history, its settings and `options`, or call `compute`."""
        history_fingerprint = self.models.compute_history_fingerprint(self.history.commit_count)
        inputs = (history_fingerprint, self.context.ref, self.context.settings, options)
        return self.results.get_or_compute(value_type, inputs, compute)
