"""Selects, without reading any diff, the fixes and reverts that a change may undo."""

from collections import Counter

from foreshock.history.changes import Change, FileChange
from foreshock.history.line_origin import (
    get_commit_index,
    get_revision_commit_index,
    get_revision_id,
    is_cosmetic_origin,
)
from foreshock.history.walker import HistoryWalker
from foreshock.mining.hunk_keys import ANY_FILE, hash_line, make_hunk_key
from foreshock.store.history_store import StoredHistory

MAX_CANDIDATES = 10
MAX_CANDIDATE_FILES = 500


def list_file_ids(file: FileChange, walker: HistoryWalker) -> set[int]:
    """Return the id of `file`, and of each file that its deleted lines were moved from."""
    origins = filter(is_cosmetic_origin, map(file.get_origin, file.deleted_lines))
    revision_ids = {get_revision_id(origin) for origin in map(walker.blame.resolve_origin, origins) if origin}
    return {file.file_id, *(walker.blame.get_revision(revision_id).file_id for revision_id in revision_ids)}


def find_candidates(change: Change, walker: HistoryWalker, history: StoredHistory) -> list[int]:
    """Return the indices of the ancestors of `change` that it may undo, newest first.

    A merged commit's own merge group is left out, since a reviewer saw the net diff of the two.
    """
    commits, node = walker.commits, change.node
    is_merged = change.commit_index < history.commit_count
    match_counts = _count_matching_hunks(change, walker, history)
    ranked_indices = sorted(match_counts, key=lambda index: (match_counts[index], index), reverse=True)
    if not is_merged:
        ranked_indices += _list_unmerged_commits(change, walker)
    candidates = []
    for index in ranked_indices:
        if (
            commits[index].file_count <= MAX_CANDIDATE_FILES
            and not (is_merged and commits[index].mainline_index == node.mainline_index)
            and any(commits.is_ancestor(index, parent) for parent in node.parents)
        ):
            candidates.append(index)
            if len(candidates) == MAX_CANDIDATES:
                break
    return sorted(candidates, reverse=True)


def _count_matching_hunks(change: Change, walker: HistoryWalker, history: StoredHistory) -> Counter[int]:
    """Count, by commit index, the stored hunk keys of lines that `change` adds back or deletes."""
    restored_keys: set[int] = set()
    authors_by_key: dict[int, set[int]] = {}
    for file, file_change in zip(change.analysis.files, change.files, strict=True):
        if file.role == "docs":
            continue
        file_ids = (ANY_FILE, *list_file_ids(file_change, walker))
        line_hashes = {hash_line(code, False) for code in file.added_code.values()}
        restored_keys.update(make_hunk_key(file_id, hash_) for file_id in file_ids for hash_ in line_hashes)
        for line, code in file.deleted_code.items():
            commit_index = get_commit_index(walker.blame.resolve_origin(file_change.get_origin(line)))
            for file_id in file_ids:
                key = make_hunk_key(file_id, hash_line(code, True))
                authors_by_key.setdefault(key, set()).add(commit_index)
    matches = history.find_hunk_keys(restored_keys.union(authors_by_key), change.commit_index)
    return Counter(index for index, key in matches if key in restored_keys or index in authors_by_key[key])


def _list_unmerged_commits(change: Change, walker: HistoryWalker) -> list[int]:
    """Return the commits that the store lacks and that changed a file of `change`, newest first."""
    file_ids = {file.file_id for file in change.files}
    indices = {
        get_revision_commit_index(revision_id)
        for revision_id, (_, _, revision) in walker.blame.unsaved_revisions.items()
        if revision.file_id in file_ids
    }
    return sorted((index for index in indices if len(walker.commits[index].parents) == 1), reverse=True)
