"""The output directory of a fleet run. Results are saved per repository on arrival, so a rerun resumes."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import get_args

import msgspec
import polars as pl

from foreshock.fleet.messages import JobResult, ResultManifest, TableName, decode_sample
from foreshock.fleet.repository_specs import RepositorySpec
from foreshock.io.atomic_write import replace_atomically, write_atomically
from foreshock.models.pretraining import MIN_DEFECTIVE_ROWS, build_pool
from foreshock.models.serialization import load_model_file

OVERVIEW_FILE, POOL_FILE, SUMMARY_FILE = "index.html", "pool.safetensors", "summary.parquet"
SAMPLE_FILE, MANIFEST_FILE = "sample.safetensors", "receipt.json"
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)
MAX_POOLED_REPOSITORIES = 100
"""The pretrained model is fitted in memory, on up to 25,000 rows per repository."""

type RepositoryResults = Sequence[tuple[RepositorySpec, ResultManifest]]


class ResultDirectory:
    """The combined outputs in `directory`, and each repository's results in `parts_directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.parts_directory = directory / ".parts"

    def read_manifest(self, repository: RepositorySpec) -> ResultManifest | None:
        """Return the manifest that an earlier run saved for `repository`, if all its files are complete."""
        directory = self.parts_directory / repository.key
        with suppress(OSError, msgspec.DecodeError):
            manifest, file_sizes = msgspec.json.decode(
                (directory / MANIFEST_FILE).read_bytes(), type=tuple[ResultManifest, dict[str, int]]
            )
            if all((directory / name).stat().st_size == size for name, size in file_sizes.items()):
                return manifest
        return None

    def save_result(self, repository: RepositorySpec, result: JobResult) -> None:
        """Save `result` for `repository`. The manifest is written last, so a partial save is ignored."""
        directory = self.parts_directory / repository.key
        files = {f"{name}.parquet": content for name, content in result.tables.items()}
        files[SAMPLE_FILE] = result.sample
        shutil.rmtree(directory, ignore_errors=True)
        for name, content in files.items():
            write_atomically(directory / name, content)
        file_sizes = {name: len(content) for name, content in files.items()}
        write_atomically(directory / MANIFEST_FILE, msgspec.json.encode((result.manifest, file_sizes)))

    def combine_results(self, results: RepositoryResults) -> int:
        """Update the tables and pretrained model from `results`. Return the pooled repository count."""
        candidates = [(spec, manifest) for spec, manifest in results if manifest.defect_count]
        candidates.sort(key=lambda pair: (-pair[1].defect_count, pair[0].key))
        pooled_results = candidates[:MAX_POOLED_REPOSITORIES]
        if sum(manifest.defect_count for _, manifest in pooled_results) < MIN_DEFECTIVE_ROWS:
            pooled_results = []
        for table_name in TABLE_NAMES:
            self._update_output(f"{table_name}.parquet", results, self._concatenate_tables)
        self._update_output(POOL_FILE, pooled_results, self._write_pool)
        return len(pooled_results)

    def _update_output(
        self, file_name: str, results: RepositoryResults, write: Callable[[list[RepositorySpec], str], None]
    ) -> None:
        """Rebuild `file_name` from `results` with `write`, unless its stored fingerprint is current."""
        output_path, fingerprint_path = (
            self.directory / file_name,
            self.parts_directory / f"{file_name}.stamp",
        )
        inputs = [(spec.name, manifest.fingerprint) for spec, manifest in results]
        fingerprint = sha256(json.dumps(inputs).encode()).digest()
        if (
            output_path.is_file()
            and fingerprint_path.is_file()
            and fingerprint_path.read_bytes() == fingerprint
        ):
            return
        fingerprint_path.unlink(missing_ok=True)
        if results:
            write([spec for spec, _ in results], file_name)
            write_atomically(fingerprint_path, fingerprint)
        else:
            output_path.unlink(missing_ok=True)

    def _concatenate_tables(self, specs: list[RepositorySpec], file_name: str) -> None:
        """Stream the table `file_name` of all `specs` into one file, which may not fit in memory."""
        paths = [self.parts_directory / spec.key / file_name for spec in specs]
        names_by_key = {spec.key: spec.name for spec in specs}
        repository_name = pl.col("repository").replace_strict(names_by_key, return_dtype=pl.String)
        table = pl.scan_parquet(paths, glob=False, hive_partitioning=False).with_columns(repository_name)
        with replace_atomically(self.directory / file_name) as temporary_path:
            try:
                table.sink_parquet(temporary_path)
            except pl.exceptions.ComputeError as error:
                raise OSError(str(error)) from error  # Polars reports a full disk this way.

    def _write_pool(self, specs: list[RepositorySpec], file_name: str) -> None:
        hint = "delete that directory, and run the command again"
        samples = [
            load_model_file(self.parts_directory / spec.key / SAMPLE_FILE, decode_sample, hint)
            for spec in specs
        ]
        write_atomically(self.directory / file_name, build_pool(samples))
