"""Resolves a repository's mainline, settings and store location, without mining."""

import os
from dataclasses import dataclass
from pathlib import Path

from foreshock.config.ci import PullRequest, detect_pull_request
from foreshock.config.settings import Settings
from foreshock.git.repository import Repository
from foreshock.history.repository_metadata import RepositoryMetadata
from foreshock.mining.config import MiningConfig
from foreshock.mining.profile import Profile
from foreshock.progress import ProgressReporter
from foreshock.session.config_source import ConfigSource, find_target_revision
from foreshock.session.mainline import find_default_branch, find_mainline
from foreshock.session.options import SessionOptions
from foreshock.session.profiles import get_profile


@dataclass(frozen=True)
class RepositoryContext:
    """A repository's refs and settings at one moment."""

    repository: Repository
    ref: str
    """The mainline's name."""
    tip: str
    """The commit id that `ref` resolved to."""
    default_branch: str
    """Differs from `ref` where work lands on an integration branch, as in git-flow."""
    settings: Settings
    config_source: ConfigSource
    pull_request: PullRequest | None
    """Set in a CI job for a pull request."""
    profile: Profile
    mining_config: MiningConfig
    store_directory: Path
    jobs: int
    reporter: ProgressReporter

    @property
    def store_file(self) -> Path:
        """The path of the profile's history database."""
        suffix = self.profile.file_suffix
        return self.store_directory / (f"history-{suffix}.sqlite" if suffix else "history.sqlite")

    def read_pool(self) -> bytes | None:
        """Return the content of the pretrained model that the `pool` setting names, if it is set."""
        return self.config_source.read_referenced_file(self.settings.pool) if self.settings.pool else None


def resolve_context(repository: Repository, options: SessionOptions) -> RepositoryContext:
    """Resolve `options` against the current refs and configuration of `repository`."""
    repository.clear_ref_cache()
    pull_request = detect_pull_request(os.environ)
    target_revision = find_target_revision(repository, pull_request) if pull_request else None
    default_branch = options.ref or find_default_branch(repository, target_revision)
    tip = repository.resolve_commit(default_branch)
    config_source = ConfigSource.select(repository, options.config, pull_request, tip)
    settings = config_source.load_settings()
    ref = options.ref or find_mainline(repository, default_branch, settings.mainline)
    if ref != default_branch:
        tip = repository.resolve_commit(ref)
    profile = get_profile(options.profile)
    metadata = RepositoryMetadata.read(
        repository.objects, tip, settings.exclude, tuple(settings.roles.items())
    )
    tracker_path = settings.fixes.tracker
    tracker = config_source.read_referenced_file(tracker_path) if tracker_path else None
    return RepositoryContext(
        repository=repository.with_mailmap(metadata.mailmap),
        ref=ref,
        tip=tip,
        default_branch=default_branch,
        settings=settings,
        config_source=config_source,
        pull_request=pull_request,
        profile=profile,
        mining_config=MiningConfig(profile, metadata, settings.fixes, tracker),
        store_directory=options.store or repository.common_dir / "foreshock",
        jobs=options.jobs or os.process_cpu_count() or 1,
        reporter=options.reporter,
    )
