"""The options that every command accepts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from foreshock.config.settings import ProfileName
from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.progress import ProgressReporter


@dataclass(frozen=True)
class SessionOptions:
    """Where the repository, its store and its settings are. None selects a field's default."""

    path: Path = Path()
    ref: str | None = None
    store: Path | None = None
    config: Path | None = None
    profile: ProfileName = "default"
    jobs: int | None = None
    reporter: ProgressReporter = field(default_factory=ProgressReporter)

    def __post_init__(self) -> None:
        validate_options(self.profile, self.jobs)


def validate_options(profile: str, jobs: int | None) -> None:
    """Raise `ForeshockError` if `profile` is not a profile name or `jobs` is below 1."""
    if profile not in get_args(ProfileName):
        raise make_unknown_name_error("profile", profile, get_args(ProfileName))
    if jobs is not None and jobs < 1:
        raise ForeshockError(f"cannot work with {jobs} jobs", "give --jobs 1 or more")
