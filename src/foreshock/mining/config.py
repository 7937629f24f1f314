"""Every input to mining other than the history itself."""

from dataclasses import astuple, dataclass
from functools import cached_property
from hashlib import sha256

import msgspec

from foreshock.config.settings import FixSettings
from foreshock.features.registry import COLUMNS
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.history.repository_metadata import RepositoryMetadata
from foreshock.mining.profile import Profile

REVISION = 14
"""Increment this when the same history would give different stored records. Stores are then rebuilt."""


@dataclass(frozen=True)
class MiningConfig:
    """The profile, repository metadata, fix settings and content of the issue tracker export."""

    profile: Profile
    metadata: RepositoryMetadata
    fixes: FixSettings
    tracker: bytes | None

    @cached_property
    def fix_classifier(self) -> FixClassifier:
        """The profile's fix classifier, configured with `fixes` and `tracker`."""
        from foreshock.fix_detection.tracker_export import parse_tracker_export

        tracker = (
            None
            if self.tracker is None
            else parse_tracker_export(self.tracker, self.fixes.tracker or "", self.fixes.tracker_columns)
        )
        return self.profile.fix_classifier_class(self.fixes, tracker)

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes whenever stored records would be invalid."""
        parts = (
            REVISION,
            COLUMNS,
            self.profile.name,
            ascii(astuple(self.metadata)),
            self.fixes,
            self.tracker,
        )
        return sha256(msgspec.msgpack.encode(parts)).hexdigest()[:16]
