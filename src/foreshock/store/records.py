"""The records that are stored for each commit."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, Struct

from foreshock.features.records import FeatureRows
from foreshock.features.registry import COLUMNS
from foreshock.history.records import CommitNode, FileRevision, MonotonicTimestamp

_COMMIT_ROW_BYTES = 4 * len(COLUMNS["commit"])


class FixStatus(Struct, array_like=True, gc=False):
    """Whether a commit is a bug fix, and the name of the rule that decided it."""

    is_fix: bool
    fixes_production_code: bool
    rule: str
    is_bot: bool


class CommitRow(Struct, array_like=True, gc=False):
    """The commit-level features of a non-merge commit. `values` is packed float32."""

    node: CommitNode
    fix_status: FixStatus
    values: Annotated[bytes, Meta(min_length=_COMMIT_ROW_BYTES, max_length=_COMMIT_ROW_BYTES)]
    tokens: bytes


class ScoredLink(Struct, array_like=True, gc=False):
    """A commit that may have caused a fix: the `probability` of that, and its `origins` as packed int64."""

    probability: float
    origins: bytes


class SzzLinks(Struct, array_like=True, gc=False):
    """The line origins that a fix blames, as packed int64 for each SZZ variant."""

    mainline_index: int
    landed_at: int
    origins_by_variant: dict[str, bytes]
    candidates: list[ScoredLink] = []
    """The default variant's most probable commits, including those too improbable to be blamed."""


@dataclass
class CommitBatch:
    """Whole merge groups and the state after them, saved in one transaction. Keys are commit indices."""

    nodes: dict[int, CommitNode] = field(default_factory=dict)
    rows: dict[int, tuple[FixStatus, FeatureRows]] = field(default_factory=dict)
    links: dict[int, SzzLinks] = field(default_factory=dict)
    missing_blobs: dict[int, list[str]] = field(default_factory=dict)
    hunk_keys: dict[int, set[int]] = field(default_factory=dict)
    """The hashes that index the hunks of each fix and revert."""
    checkpoints: list[int] = field(default_factory=list)
    revisions: dict[int, tuple[int, str, FileRevision]] = field(default_factory=dict)
    """The key, path and record of each file revision, by revision id."""
    aggregates: list[tuple[int, int, bytes]] = field(default_factory=list)
    timestamp: MonotonicTimestamp = field(default_factory=MonotonicTimestamp)
