"""Finds the origin of the files that a merge imports into a subdirectory."""

from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Commit, FileDiff, ParentFile


def add_subtree_parents(merge: Commit, diffs: list[FileDiff], objects: ObjectDatabase) -> None:
    """Add to each of `diffs` the identical file that a parent of `merge` has at a suffix of its path.

    git reports such a file as a rename only if the merge has no other file at its old path.
    """
    for parent_index, parent_id in enumerate(merge.parents[1:], 1):
        unpaired_diffs = [
            diff
            for diff in diffs
            if diff.blob
            and not diff.skip_reason
            and "/" in diff.path
            and all(parent.parent_index != parent_index for parent in diff.parent_files)
        ]
        blobs_by_path = objects.list_files(parent_id) if unpaired_diffs else {}
        for diff in unpaired_diffs:
            old_path = diff.path
            while old_path := old_path.partition("/")[2]:
                if diff.blob and blobs_by_path.get(old_path) == diff.blob:
                    diff.parent_files.append(ParentFile(parent_index, old_path, diff.blob, []))
                    break
