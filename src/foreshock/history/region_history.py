"""Follows regions of a file back through its revisions, as `git log -L` does, without reading any text."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock.history.blame import BlameIndex
from foreshock.history.file_blame import NO_REVISION
from foreshock.history.line_origin import UNKNOWN_ORIGIN, clear_cosmetic_flag, get_revision_id
from foreshock.history.records import FileRevision

NO_REGION = -1

RegionMap = NDArray[np.int64]
"""The region of each line of a file, or `NO_REGION`. Lines past its end are in no region."""


class RegionEdit(NamedTuple):
    """A revision that added lines to `region` or deleted some. Moved and reformatted lines do not count."""

    revision_id: int
    region: int
    added_lines: NDArray[np.int64]


def build_region_map(ranges: Iterable[tuple[int, int]]) -> RegionMap:
    """Number the inclusive line `ranges` from 0. Where they overlap, a line belongs to the later one."""
    line_ranges = list(ranges)
    regions = np.full(max((end for _, end in line_ranges), default=0), NO_REGION)
    for region, (start, end) in enumerate(line_ranges):
        regions[start - 1 : end] = region
    return regions


def iterate_file_edits(blame: BlameIndex, revision_id: int, max_revision_count: int) -> Iterator[int]:
    """Yield `revision_id` and its ancestors in `blame`, newest first, without merges and pure renames.

    At most `max_revision_count` revisions are visited.
    """
    pending = {revision_id} - {NO_REVISION}
    for _ in range(max_revision_count):
        if not pending:
            return
        pending.remove(revision_id := max(pending))
        parents = blame.get_revision(revision_id).parents
        pending.update(parent_id for parent_id, _ in parents if parent_id != NO_REVISION)
        if len(parents) == 1 and parents[0][1]:
            yield revision_id


def iterate_region_edits(
    blame: BlameIndex, revision_id: int, regions: RegionMap, max_revision_count: int
) -> Iterator[RegionEdit]:
    """Yield the edits of `regions`, which describe `revision_id` in `blame`, newest first.

    Regions are followed through renames and moves. At most `max_revision_count` revisions are visited.
    """
    pending = {} if revision_id == NO_REVISION else {revision_id: regions}
    for _ in range(max_revision_count):
        if not pending:
            return
        regions = pending.pop(revision_id := max(pending))
        revision = blame.get_revision(revision_id)
        for parent_id, hunk_ranges in revision.parents:
            old_regions, added_lines, shrunk_regions = _reverse_hunks(regions, hunk_ranges)
            _add_pending_regions(pending, parent_id, old_regions)
        if len(revision.parents) > 1 or not (len(added_lines) or shrunk_regions):
            continue
        if revision.cosmetic_edits:
            for source_id, source_regions in _find_move_sources(blame, revision, regions, old_regions):
                _add_pending_regions(pending, source_id, source_regions)
            added_lines = np.setdiff1d(added_lines, np.abs(revision.cosmetic_edits[::2]))
        line_regions = regions[added_lines - 1]
        for region in sorted({*line_regions.tolist(), *shrunk_regions} - {NO_REGION}):
            yield RegionEdit(revision_id, region, added_lines[line_regions == region])


def _add_pending_regions(pending: dict[int, RegionMap], revision_id: int, regions: RegionMap) -> None:
    if revision_id == NO_REVISION or not len(regions) or regions.max() == NO_REGION:
        return
    if (other := pending.get(revision_id)) is not None:
        shorter, longer = sorted((regions, other), key=len)
        overlap = np.where(shorter == NO_REGION, longer[: len(shorter)], shorter)
        regions = np.concatenate([overlap, longer[len(shorter) :]])
    pending[revision_id] = regions


def _reverse_hunks(
    regions: RegionMap, hunk_ranges: list[int]
) -> tuple[RegionMap, NDArray[np.int64], set[int]]:
    """Return `regions` before `hunk_ranges`, the lines added to them, and those with a pure deletion."""
    pieces, added_lines, shrunk_regions = [], list[int](), set()
    old_offset = new_offset = 0
    for old_start, old_count, new_count in batched(hunk_ranges, 3, strict=True):
        new_start = new_offset + old_start - old_offset
        pieces.append(regions[new_offset:new_start])
        old_offset, new_offset = old_start + old_count, new_start + new_count
        if new_start >= len(regions):
            break
        if new_count:
            hunk_regions = regions[new_start:new_offset]
            if hunk_regions.max() != NO_REGION:
                added_lines += range(new_start + 1, new_start + len(hunk_regions) + 1)
            # Old lines take the region of the new line at the same relative position in the hunk.
            offsets = np.arange(old_count) * new_count // max(old_count, 1)
            pieces.append(np.append(hunk_regions, NO_REGION).take(offsets, mode="clip"))
        else:
            is_inside = new_start > 0 and regions[new_start - 1] == regions[new_start]
            region = int(regions[new_start]) if is_inside else NO_REGION
            shrunk_regions.add(region)
            pieces.append(np.full(old_count, region))
    old_regions = np.concatenate([*pieces, regions[new_offset:]])
    return old_regions, np.array(added_lines, np.int64), shrunk_regions - {NO_REGION}


def _find_move_sources(
    blame: BlameIndex, revision: FileRevision, regions: RegionMap, old_regions: RegionMap
) -> Iterator[tuple[int, RegionMap]]:
    """For each of `regions` that `revision` moved, yield the revision that last edited its moved lines."""
    origins_by_region: dict[int, list[int]] = {}
    for line, origin in batched(revision.cosmetic_edits, 2, strict=True):
        if 0 < -line <= len(regions) and regions[-line - 1] != NO_REGION and origin != UNKNOWN_ORIGIN:
            origins_by_region.setdefault(int(regions[-line - 1]), []).append(origin)
    for region, origins in origins_by_region.items():
        if 2 * len(origins) < np.count_nonzero(regions == region):
            continue
        # git may have paired the region with unrelated lines that it replaced.
        old_regions[old_regions == region] = NO_REGION
        source_id = get_revision_id(clear_cosmetic_flag(max(origins)))
        offsets = np.flatnonzero(
            np.isin(np.frombuffer(blame.get_blame(source_id).origins, np.int64), origins)
        )
        source_regions = np.full(offsets[-1] + 1, NO_REGION)
        source_regions[offsets[0] :] = region
        yield source_id, source_regions
