"""The messages between the client and workers. They share no file system, so files are sent as bytes."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np

from foreshock.config.settings import ProfileName
from foreshock.fleet.records import RepositorySummary
from foreshock.fleet.repository_specs import RepositorySpec
from foreshock.models.base import State
from foreshock.models.pretraining import RepositorySample, SubmodelTrainingSet

TableName = Literal["commits", "blocks", "links", "predictions"]
SAMPLE_ARRAY_KEYS = {
    "values": "values",
    "defective": "defective",
    "ma_szz_defective": "plainly_defective",
    "commit_indices": "commits",
}
"""Maps each array field of `SubmodelTrainingSet` to its key in a stored sample file."""


@dataclass(frozen=True)
class RunConfig:
    """The options that apply to every repository of a run."""

    release_id: str
    """Differs between any two releases of foreshock that produce different results."""
    ref: str | None
    profile: ProfileName
    config_files: dict[str, bytes] = field(repr=False)
    """The settings file, then each file that it references. Empty if each repository uses its own."""


@dataclass(frozen=True)
class RepositoryJob:
    """A request for a worker to process one repository."""

    repository: RepositorySpec
    run_config: RunConfig
    cache_directory: str | None
    previous_fingerprint: str | None
    """The fingerprint of the results that the client already has."""


class ResultManifest(msgspec.Struct):
    """The metadata of one repository's results. It is stored as JSON, so the encoded names are fixed."""

    row: RepositorySummary
    fingerprint: str = msgspec.field(default="", name="stamp")
    """A hash of every input that affects the results."""
    host: str = ""
    """The machine whose cache holds the repository."""
    defect_count: int = msgspec.field(default=0, name="defects")
    """The number of defective rows in the training sample."""


class JobResult(msgspec.Struct, frozen=True):
    """A worker's response to a `RepositoryJob`."""

    manifest: ResultManifest
    tables: dict[TableName, bytes] = {}
    """Encoded as Parquet."""
    sample: bytes = b""
    """The repository's training sample for the pretrained model, encoded as safetensors."""


def make_failed_result(repository: RepositorySpec, error: str) -> JobResult:
    """Return the result of a job for `repository` that failed with the message `error`."""
    return JobResult(
        ResultManifest(RepositorySummary(repository=repository.name, status="failed", error=error))
    )


def encode_sample(sample: RepositorySample) -> State:
    """Convert `sample` to named arrays and metadata, for serialization."""
    arrays = {
        f"{submodel_name}/{key}": getattr(training_set, field_name)
        for submodel_name, training_set in sample.training_sets.items()
        for field_name, key in SAMPLE_ARRAY_KEYS.items()
    }
    columns = {name: training_set.columns for name, training_set in sample.training_sets.items()}
    return State(arrays, {"root": sample.root_commit_id, "columns": columns})


def decode_sample(state: State) -> RepositorySample:
    """Rebuild the sample that `encode_sample` converted to `state`."""
    arrays, metadata = state
    training_sets = {
        submodel_name: SubmodelTrainingSet(
            columns=tuple(columns),
            **{name: np.asarray(arrays[f"{submodel_name}/{key}"]) for name, key in SAMPLE_ARRAY_KEYS.items()},
        )
        for submodel_name, columns in metadata["columns"].items()
    }
    return RepositorySample(metadata["root"], training_sets)
