"""Incremental blame: the origin of each line of every file revision."""

from bisect import bisect_left
from functools import lru_cache

from cachetools import LRUCache

from foreshock.history.commit_graph import CommitGraph
from foreshock.history.file_blame import (
    EMPTY_BLAME,
    NO_REVISION,
    FileBlame,
    apply_revision,
    compress_origins,
    decompress_origins,
)
from foreshock.history.line_origin import (
    COSMETIC_FLAG,
    clear_cosmetic_flag,
    compute_revision_key,
    get_line_number,
    get_revision_commit_index,
    get_revision_id,
    make_revision_id,
)
from foreshock.history.records import FileRevision, HistoryReader

__all__ = ["EMPTY_BLAME", "NO_REVISION", "BlameIndex", "FileBlame"]

SNAPSHOT_INTERVAL = 24
MAX_CACHED_LINES = 5_000_000
ENTRY_OVERHEAD_LINES = 50
MAX_IDENTICAL_REVISIONS = 64
MAX_INDEXED_KEYS = 200_000


class BlameIndex:
    """The blame of the stored file revisions, and of those added in memory."""

    def __init__(self, history: HistoryReader, commits: CommitGraph) -> None:
        self._history, self._commits = history, commits
        self.unsaved_revisions: dict[int, tuple[int, str, FileRevision]] = {}
        """The key, path and record of each revision that the store lacks, by revision id."""
        self._added_ids_by_key: dict[int, list[int]] = {}
        self._first_added_id = make_revision_id(history.commit_count, 0)
        """`_added_ids_by_key` has every revision from this id on, so the store is read only below it."""
        self._blames: LRUCache[int, FileBlame] = LRUCache(
            MAX_CACHED_LINES,
            getsizeof=lambda blame: min(len(blame.origins) + ENTRY_OVERHEAD_LINES, MAX_CACHED_LINES),
        )
        self._get_cosmetic_edits = lru_cache(maxsize=4096)(self._read_cosmetic_edits)

    def find_blame(self, commit_index: int, path: str, blob: str) -> FileBlame:
        """Return the blame of the file with the content `blob` at `path` in the commit at `commit_index`."""
        key, stop = compute_revision_key(path, blob), make_revision_id(commit_index + 1, 0)
        added_ids = self._added_ids_by_key.get(key, [])
        added_count = bisect_left(added_ids, stop)
        revision_ids = added_ids[max(added_count - MAX_IDENTICAL_REVISIONS, 0) : added_count]
        if stored_stop := min(stop, self._first_added_id):
            revision_ids[:0] = self._history.find_revisions(key, stored_stop, MAX_IDENTICAL_REVISIONS)
        if len(revision_ids) > 1:
            revision_ids = self._select_current_revision(
                revision_ids[-MAX_IDENTICAL_REVISIONS:], commit_index
            )
        return self.get_blame(revision_ids[0]) if revision_ids else EMPTY_BLAME

    def get_blame(self, revision_id: int) -> FileBlame:
        """Return the blame of `revision_id`, rebuilding it from the last snapshot on a cache miss."""
        if revision_id == NO_REVISION:
            return EMPTY_BLAME
        try:
            return self._blames[revision_id]
        except KeyError:
            revision = self.get_revision(revision_id)
        if revision.snapshot:
            blame = FileBlame(revision_id, revision.file_id, decompress_origins(revision.snapshot), 0)
        else:
            blame = self._build_blame(revision_id, revision)
        self._blames[revision_id] = blame
        return blame

    def get_path(self, revision_id: int) -> str:
        """Return the path of the file revision `revision_id`, whether or not it is saved."""
        unsaved = self.unsaved_revisions.get(revision_id)
        return unsaved[1] if unsaved else self._history.get_path(revision_id)

    def add_revision(self, revision_id: int, path: str, blob: str, revision: FileRevision) -> None:
        """Add `revision`, which has the content `blob` at `path`, under `revision_id`."""
        blame = self._build_blame(revision_id, revision)
        if blame.delta_depth >= SNAPSHOT_INTERVAL:
            revision.snapshot = compress_origins(blame.origins)
            blame = blame._replace(delta_depth=0)
        key = compute_revision_key(path, blob)
        self.unsaved_revisions[revision_id] = key, path, revision
        self._added_ids_by_key.setdefault(key, []).append(revision_id)
        self._blames[revision_id] = blame

    def mark_saved(self) -> None:
        """Record that the store now has every added revision."""
        self.unsaved_revisions.clear()
        if len(self._added_ids_by_key) > MAX_INDEXED_KEYS:
            self._added_ids_by_key.clear()
            self._first_added_id = make_revision_id(self._history.commit_count, 0)

    def resolve_origin(self, origin: int, *, follow_moves: bool = True) -> int:
        """Follow `origin` back through formatting-only edits, and through moves if `follow_moves` is true."""
        while origin & COSMETIC_FLAG:
            edits, line = self._get_cosmetic_edits(get_revision_id(origin)), get_line_number(origin)
            earlier_origin = edits.get(line, edits.get(-line) if follow_moves else None)
            if earlier_origin is None or earlier_origin >= origin:
                return clear_cosmetic_flag(origin)
            origin = earlier_origin
        return origin

    def _select_current_revision(self, revision_ids: list[int], commit_index: int) -> list[int]:
        """Reduce the identical `revision_ids` to the one, if any, that the commit at `commit_index` has.

        Reverts and cherry-picks give a path the same content twice. The current revision is an ancestor
        that no other has superseded. Where two meet in a merge, the first parent's wins, as in `git blame`.
        """
        commits = self._commits
        is_ancestor = commits.is_ancestor
        ids_by_commit: dict[int, int] = {}
        for revision_id in reversed(revision_ids):
            index = get_revision_commit_index(revision_id)
            is_superseded = any(is_ancestor(index, later_index) for later_index in ids_by_commit)
            if not is_superseded and is_ancestor(index, commit_index):
                ids_by_commit[index] = revision_id
        indices = list(ids_by_commit)
        while len(indices) > 1:
            if commits[commit_index].last_mainline_ancestor == commit_index:
                commit_index = min(commit_index, commits[indices[0]].mainline_index)
            for parent in commits[commit_index].parents:
                if reachable_indices := [index for index in indices if is_ancestor(index, parent)]:
                    indices, commit_index = reachable_indices, parent
                    break
        return [ids_by_commit[index] for index in indices]

    def _read_cosmetic_edits(self, revision_id: int) -> dict[int, int]:
        edits = self.get_revision(revision_id).cosmetic_edits
        return dict(zip(edits[::2], edits[1::2], strict=True))

    def get_revision(self, revision_id: int) -> FileRevision:
        """Return the record of the file revision `revision_id`, whether or not it is saved."""
        unsaved = self.unsaved_revisions.get(revision_id)
        return unsaved[2] if unsaved else self._history.get_revision(revision_id)

    def _build_blame(self, revision_id: int, revision: FileRevision) -> FileBlame:
        parents = [self.get_blame(parent_id) for parent_id, _ in revision.parents]
        return apply_revision(revision_id, revision, parents)
