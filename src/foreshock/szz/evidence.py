"""Sums the evidence on a fix's lines by the commits that wrote them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock.history.blame import BlameIndex
from foreshock.history.changes import Change, FileChange
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.history.line_origin import (
    COSMETIC_FLAG,
    UNKNOWN_ORIGIN,
    get_commit_index,
    get_revision_commit_index,
)
from foreshock.history.records import CommitNode
from foreshock.history.walker import HistoryWalker
from foreshock.szz.recent_edits import find_recent_edits
from foreshock.szz.records import Evidence, FileEvidence, FixSearchResult
from foreshock.szz.variants import is_meta_change

MAX_CANDIDATES = 32
MAX_HISTORY_FILES = 3

type EvidenceArrays = tuple[NDArray[np.int64], NDArray[np.integer], NDArray[np.floating]]
"""Parallel arrays of commit indices, `Evidence` values and weights."""

_IS_DIRECT = np.isin(
    list(Evidence), (Evidence.REWRITTEN_HUNK, Evidence.ABOVE_INSERTION, Evidence.BELOW_INSERTION)
)


class CandidateCommits(NamedTuple):
    """The commits that may have caused a fix, newest first."""

    indices: list[int]
    nodes: list[CommitNode]
    evidence: NDArray[np.float64]
    """The summed weights, with a row per commit and a column per `Evidence`."""


def collect_candidates(fix: Change, walker: HistoryWalker, search: FixSearchResult) -> CandidateCommits:
    """Return the `MAX_CANDIDATES` commits of `walker` that have the most evidence in `search` of `fix`."""
    parts: list[EvidenceArrays] = []
    edits: list[tuple[int, Evidence, float]] = []
    for rank, evidence in enumerate(search.files):
        file = fix.files[evidence.file_index]
        if not file.old_blame.origins:
            continue
        parts += _attribute_lines(file, evidence, walker.blame)
        if evidence.is_main_file:
            edits.append((get_revision_commit_index(file.file_id), Evidence.FILE_CREATION, 1.0))
            if rank < MAX_HISTORY_FILES:
                edits += find_recent_edits(file, walker.blame)
    if not edits:
        return CandidateCommits([], [], np.zeros((0, len(Evidence))))
    edit_indices, edit_kinds, edit_weights = zip(*edits, strict=True)
    parts.append((np.array(edit_indices), np.array(edit_kinds, np.uint8), np.array(edit_weights)))
    commit_indices, kinds, weights = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    unique_indices, rows = np.unique(commit_indices, return_inverse=True)
    flat_sums = np.bincount(rows * len(Evidence) + kinds, weights, len(unique_indices) * len(Evidence))
    sums = flat_sums.reshape(-1, len(Evidence))
    strengths = (sums / (sums.sum(axis=0) + 1e-9)).sum(axis=1)
    # A commit after the bug report is not bug-inducing. An export's times may be in any time zone.
    cutoff = fix.node.landed_at if search.reported_at is None else search.reported_at + SECONDS_PER_DAY
    top_rows = np.sort(np.argsort(strengths, kind="stable")[-MAX_CANDIDATES:])[::-1]
    selected = [
        (row, index, node)
        for row, index in zip(top_rows.tolist(), unique_indices[top_rows].tolist(), strict=True)
        if not is_meta_change(node := walker.commits[index]) and node.landed_at <= cutoff
    ]
    return CandidateCommits(
        [index for _, index, _ in selected],
        [node for _, _, node in selected],
        sums[[row for row, _, _ in selected]],
    )


def _attribute_lines(file: FileChange, evidence: FileEvidence, blame: BlameIndex) -> list[EvidenceArrays]:
    """Return the `evidence` on the lines of `file` by commit, following cosmetic edits in `blame`."""
    all_origins = np.frombuffer(file.old_blame.origins, np.int64)
    origins = all_origins.take(np.frombuffer(evidence.lines, np.intc) - 1, mode="clip")
    kinds, weights = np.frombuffer(evidence.kinds, np.uint8), np.frombuffer(evidence.weights, np.float32)
    parts: list[EvidenceArrays] = []
    is_cosmetic = (origins & COSMETIC_FLAG) != 0
    if is_cosmetic.any():
        is_direct = is_cosmetic & _IS_DIRECT[kinds]
        direct_kinds = np.full(np.count_nonzero(is_direct), Evidence.REFORMATTED, np.uint8)
        parts.append((get_commit_index(origins[is_direct]), direct_kinds, weights[is_direct]))
        cosmetic_origins = origins[is_cosmetic].tolist()
        resolved = {origin: blame.resolve_origin(origin) for origin in set(cosmetic_origins)}
        origins[is_cosmetic] = [resolved[origin] for origin in cosmetic_origins]
    is_known = origins != UNKNOWN_ORIGIN
    parts.append((get_commit_index(origins[is_known]), kinds[is_known], weights[is_known]))
    if evidence.is_main_file:
        is_original = (all_origins != UNKNOWN_ORIGIN) & ((all_origins & COSMETIC_FLAG) == 0)
        indices, counts = np.unique(get_commit_index(all_origins[is_original]), return_counts=True)
        parts.append(
            (indices, np.full(len(indices), Evidence.FILE_FRACTION, np.uint8), counts / len(all_origins))
        )
        parts.append((indices, np.full(len(indices), Evidence.FILE_COUNT, np.uint8), np.ones(len(indices))))
    return parts
