"""Mines, trains and backtests many repositories."""

import os
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from foreshock.config.loader import parse_settings
from foreshock.config.settings import ProfileName
from foreshock.errors import ForeshockError
from foreshock.fleet.messages import RepositoryJob, ResultManifest, RunConfig
from foreshock.fleet.records import FleetSummary
from foreshock.fleet.rendering import build_summary_table, render_overview_page
from foreshock.fleet.repository_specs import RepositorySpec, parse_repository_specs
from foreshock.fleet.results import OVERVIEW_FILE, SUMMARY_FILE, ResultDirectory
from foreshock.formatters.tables import write_table
from foreshock.io.atomic_write import write_atomically
from foreshock.progress import ProgressReporter
from foreshock.session.options import validate_options
from foreshock.store.directory import lock_directory

PathLike = str | os.PathLike[str]


def fleet(
    repositories: Iterable[PathLike],
    out: PathLike,
    *,
    scheduler: str | None = None,
    folder: PathLike = ".",
    ref: str | None = None,
    store: PathLike | None = None,
    config: PathLike | None = None,
    profile: ProfileName = "default",
    jobs: int | None = None,
    reporter: ProgressReporter | None = None,
) -> FleetSummary:
    """Process `repositories` (paths or clone URLs) on Dask, and write the results to the directory `out`.

    Relative paths are resolved against `folder`. `scheduler`, `ref`, `store`, `config`, `profile` and
    `jobs` are the command's options of those names, and `reporter` receives progress and warnings.
    A repository that fails gets a row with the status `failed`, and raises no exception.
    """
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise ForeshockError(
            "fleet runs on Dask, which is not installed",
            'in a checkout of foreshock, run `pip install ".[fleet]"`',
        )
    from dask.system import CPU_COUNT

    from foreshock.fleet.cluster import check_credential_transport, connect_cluster, run_jobs
    from foreshock.fleet.worker import get_release_id, process_repository

    validate_options(profile, jobs)
    reporter, results = reporter or ProgressReporter(), ResultDirectory(Path(out).absolute())
    locations = [repositories] if isinstance(repositories, str) else repositories
    specs = parse_repository_specs(locations, Path(folder))
    check_credential_transport(scheduler, (spec.location for spec in specs))
    run_config = RunConfig(get_release_id(), ref, profile, _read_config_files(Path(config)) if config else {})
    cache_directory = None if store is None else os.fspath(store)
    with lock_directory(results.parts_directory, "fleet"):
        previous = {spec.key: manifest for spec in specs if (manifest := results.read_manifest(spec))}
        fingerprints = {key: manifest.fingerprint for key, manifest in previous.items()}
        pending_jobs = [
            RepositoryJob(spec, run_config, cache_directory, fingerprints.get(spec.key)) for spec in specs
        ]
        preferred_hosts = {key: manifest.host for key, manifest in previous.items() if scheduler}
        manifests: dict[str, ResultManifest] = {}
        with (
            connect_cluster(scheduler, min(jobs or CPU_COUNT, len(specs))) as client,
            reporter.track("Repositories", len(specs)) as advance,
        ):
            if not client.nthreads():
                reporter.warn("The scheduler has no workers yet. Waiting for some.")
            for job, result in run_jobs(client, process_repository, pending_jobs, preferred_hosts):
                spec, manifest = job.repository, result.manifest
                if manifest.row.status == "updated":
                    results.save_result(spec, result)
                elif manifest.row.status == "unchanged":
                    manifest = _mark_unchanged(previous[spec.key], spec, manifest.row.cpu_seconds)
                manifests[spec.key] = manifest
                reporter.log(f"{spec.name}: {manifest.row.error or manifest.row.status}")
                advance(1)
        succeeded = [
            (spec, manifests[spec.key]) for spec in specs if manifests[spec.key].row.status != "failed"
        ]
        with reporter.track("Joining the tables and pooling", None):
            pooled_count = results.combine_results(succeeded)
        summary = FleetSummary(tuple(manifests[spec.key].row for spec in specs), pooled_count)
        write_table(build_summary_table(summary), results.directory / SUMMARY_FILE)
        write_atomically(results.directory / OVERVIEW_FILE, render_overview_page(summary).encode())
    return summary


def _mark_unchanged(
    manifest: ResultManifest, spec: RepositorySpec, cpu_seconds: float | None
) -> ResultManifest:
    """Return the previous run's `manifest`, with the name of `spec` and this run's `cpu_seconds`."""
    row = replace(
        manifest.row, repository=spec.name, status="unchanged", new_commits=0, cpu_seconds=cpu_seconds
    )
    return ResultManifest(row, manifest.fingerprint, manifest.host, manifest.defect_count)


def _read_config_files(path: Path) -> dict[str, bytes]:
    """Read the settings at `path` and the files that they reference, to send them to the workers."""
    if not path.is_file():
        raise ForeshockError(f"cannot find {path}", "check the path passed to --config")
    files = {path.name: path.read_bytes()}
    settings = parse_settings(files[path.name], path.name)
    for name in filter(None, (settings.fixes.tracker, settings.pool)):
        if os.path.isabs(name) or ".." in PurePosixPath(name).parts or not (path.parent / name).is_file():
            raise ForeshockError(
                f"cannot send {name}, which {path.name} references, to the workers",
                f"put it under the directory of {path.name}, and reference it by a relative path",
            )
        files[name] = (path.parent / name).read_bytes()
    return files
