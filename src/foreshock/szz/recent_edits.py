"""Finds evidence in the last edits of a fixed file, which blame misses if their lines did not survive."""

from collections.abc import Iterator

from foreshock.history.blame import BlameIndex
from foreshock.history.changes import FileChange
from foreshock.history.file_blame import NO_REVISION
from foreshock.history.line_origin import get_revision_commit_index
from foreshock.szz.records import Evidence

MAX_REVISIONS = 8
MAX_TRACKED_HUNKS = 4
MAX_REVISION_HUNKS = 100
MAX_DISTANCE = 20


def find_recent_edits(file: FileChange, blame: BlameIndex) -> Iterator[tuple[int, Evidence, float]]:
    """Yield the commit index, kind and weight of the evidence in the revisions in `blame` before `file`."""
    offsets = file.hunk_ranges[: 3 * MAX_TRACKED_HUNKS : 3]
    revision_id = file.old_blame.revision_id
    for rank in range(1, MAX_REVISIONS + 1):
        if revision_id == NO_REVISION:
            return
        commit_index = get_revision_commit_index(revision_id)
        revision_id, hunk_ranges = blame.get_revision(revision_id).parents[0]
        yield commit_index, Evidence.RECENT_EDIT, 1 / rank
        if len(hunk_ranges) > 3 * MAX_REVISION_HUNKS:
            return
        for index, offset in enumerate(offsets):
            offsets[index], distance, is_deletion = _map_to_parent(offset, hunk_ranges)
            if distance < MAX_DISTANCE:
                yield commit_index, Evidence.NEARBY_EDIT, 3 / (3 + distance)
                if is_deletion:
                    yield commit_index, Evidence.NEARBY_DELETION, 3 / (3 + distance)


def _map_to_parent(offset: int, hunk_ranges: list[int]) -> tuple[int, int, bool]:
    """Return `offset` before `hunk_ranges`, its distance to the closest hunk, and whether that deletes."""
    shift, closest = 0, (MAX_DISTANCE, False)
    numbers = iter(hunk_ranges)
    for old_start, old_count, new_count in zip(numbers, numbers, numbers, strict=True):
        new_start = old_start + shift
        if offset < new_start:
            return offset - shift, *min(closest, (new_start - offset, old_count > new_count))
        if offset <= new_start + new_count:
            return old_start + min(offset - new_start, old_count), 0, old_count > new_count
        closest = offset - new_start - new_count, old_count > new_count
        shift += new_count - old_count
    return offset - shift, *closest
