"""Samples the training sets that a repository contributes to a pool."""

import numpy as np

from foreshock.datasets.dataset import NOT_FIXED
from foreshock.datasets.loader import DatasetLoader, deserialize_matrix
from foreshock.features.registry import COLUMNS
from foreshock.history.line_origin import make_origin
from foreshock.models.censoring import get_uncensored_mask
from foreshock.models.pretraining import RepositorySample, SubmodelTrainingSet
from foreshock.models.rows import BoolArray, IndexArray, Level

MAX_ROWS = {"commit": 5_000, "block": 8_000, "file": 4_000, "line": 8_000}
MAX_LINE_COMMITS = 250


def sample_repository(datasets: DatasetLoader) -> RepositorySample:
    """Sample `datasets` for each submodel of its profile: features and labels only, no text."""
    samplers = {
        "commit": lambda: _sample_changes(datasets, "commit"),
        "block": lambda: _sample_changes(datasets, "block"),
        "file": lambda: _sample_files(datasets),
        "line": lambda: _sample_lines(datasets),
    }
    (root_commit_id,) = datasets.root_commit_ids
    training_sets = {name: samplers[name.partition("-")[0]]() for name in datasets.profile.pool_parts}
    return RepositorySample(root_commit_id, training_sets)


def _sample_changes(datasets: DatasetLoader, level: Level) -> SubmodelTrainingSet:
    dataset = datasets.get_dataset(level)
    indices = sample_indices(level, get_uncensored_mask(dataset.get_labels(dataset.end)))
    return SubmodelTrainingSet(
        COLUMNS[level],
        dataset.rows.values[indices],
        dataset.defective[indices],
        datasets.get_dataset(level, "ma").defective[indices],
        dataset.commit_index[indices],
    )


def _sample_files(datasets: DatasetLoader) -> SubmodelTrainingSet:
    """Sample the files of defective commits only, since the submodel learns which file holds the defect."""
    history = datasets.history
    blamed, ma_blamed = (datasets.load_blamed_origins(szz, history.commit_count) for szz in ("default", "ma"))
    defective_indices = set(blamed.list_commit_indices())
    entries = [
        (index, row)
        for index, rows in history.iterate_file_rows()
        if index in defective_indices
        for row in rows
    ]
    entries = [entries[index] for index in sample_indices("file", np.ones(len(entries), bool))]
    starts = np.array([make_origin(row.revision_id, 1) for _, row in entries], np.int64)
    stops = np.array([make_origin(row.revision_id + 1, 1) for _, row in entries], np.int64)
    return SubmodelTrainingSet(
        COLUMNS["file"],
        deserialize_matrix("file", [row.values for _, row in entries]),
        blamed.find_first_fixes(starts, stops)[0] != NOT_FIXED,
        ma_blamed.find_first_fixes(starts, stops)[0] != NOT_FIXED,
        np.array([index for index, _ in entries], np.int64),
    )


def _sample_lines(datasets: DatasetLoader) -> SubmodelTrainingSet:
    dataset = datasets.load_dataset("line", "default", limit=MAX_LINE_COMMITS)
    indices = sample_indices("line", np.ones(len(dataset.rows), bool))
    defective = dataset.defective[indices]
    return SubmodelTrainingSet(
        COLUMNS["line"], dataset.rows.values[indices], defective, defective, dataset.commit_index[indices]
    )


def sample_indices(level: str, is_eligible: BoolArray) -> IndexArray:
    """Return a fixed random sample of the indices at which `is_eligible` is true, sized for `level`."""
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(is_eligible))[: MAX_ROWS[level]])
