"""Runs git to diff a list of commits, two commits, or the index."""

import mmap
import os
import shutil
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile

from foreshock.errors import ForeshockError
from foreshock.git.command import GitError, GitRunner, encode_lines
from foreshock.git.diff_parser import (
    DiffOutput,
    RawRecord,
    parse_file_diffs,
    parse_raw_records,
    split_commits,
)
from foreshock.git.object_database import REFETCH_HINT, ObjectDatabase, ParentMap
from foreshock.git.records import DiffSkipReason, FileDiff

DIFF_BATCH_SIZE = 512
"""Commits per git process. Each new process must refill git's delta cache."""
LISTING_BATCH_SIZE = 100
"""Commits per search for missing blobs. A merge's diff against one parent can list the whole tree."""
BLOBLESS_SAMPLE_SIZE = 100
RAW_OPTIONS = ("-r", "-z", "--raw", "--no-abbrev")
PATCH_OPTIONS = (*RAW_OPTIONS, "-p", "--full-index")
RENAME_OPTIONS = ("-M", "-l1000")
COMBINED_OPTIONS = ("-c", "--combined-all-paths")
DIFF_TREE_ARGUMENTS = ("diff-tree", "--stdin", "--root", "--always")


def stream_diffs(objects: ObjectDatabase, ids: Sequence[str], graph: ParentMap) -> Generator[list[FileDiff]]:
    """Yield the file diffs of each commit in `ids`, in order. `graph` maps each id to its parents.

    git diffs the next batch while the caller consumes the current one. Close the generator to stop git.
    """
    batches = list(batched(ids, DIFF_BATCH_SIZE, strict=False))
    running: deque[_DiffProcess] = deque()
    try:
        for index, batch in enumerate(batches):
            for upcoming_batch in batches[index + len(running) : index + 2]:
                non_merge_ids = [commit_id for commit_id in upcoming_batch if len(graph[commit_id]) < 2]
                running.append(_DiffProcess(objects, non_merge_ids, graph, merges=False, finds_renames=True))
            diffs = running[0].read_diffs()
            # Merges need other options. Diffing them afterward keeps one delta cache in memory, not two.
            merge_ids = [commit_id for commit_id in batch if len(graph[commit_id]) > 1]
            merge_diffs = _diff_merges(objects, merge_ids, graph)
            for commit_id in batch:
                yield merge_diffs[commit_id] if commit_id in merge_diffs else next(diffs)
            running.popleft().close()
    finally:
        for process in running:
            process.close()


def diff_commits(objects: ObjectDatabase, base: str | None, head: str) -> list[FileDiff]:
    """Return the file diffs from the commit `base` (the empty tree if None) to the commit `head`."""
    return _run_diff(objects, objects.git, "diff-tree", base or objects.get_empty_tree_id(), head)


def diff_staged(objects: ObjectDatabase, index_file: Path, head: str | None) -> list[FileDiff]:
    """Return the file diffs from the commit `head` (the empty tree if None) to `index_file`."""
    # git reads a split index's shared file from its git directory, so each call gets a separate one.
    with ObjectDatabase(objects.spec) as private_objects:
        for shared_index in index_file.parent.glob("sharedindex.*"):
            shutil.copy(shared_index, private_objects.git_directory)
        environment = {**private_objects.git.environment, "GIT_INDEX_FILE": str(index_file)}
        git = replace(private_objects.git, environment=environment)
        base = head or objects.get_empty_tree_id()
        return _run_diff(objects, git, "diff-index", "--cached", "--ita-invisible-in-index", base)


def list_changed_files(
    objects: ObjectDatabase, ids: Sequence[str], merges: bool = False
) -> list[list[RawRecord]]:
    """Return the raw records of each commit in `ids`, without reading blobs or detecting renames.

    An id may be followed by a space and the parent to compare with. `merges` selects the combined diff.
    """
    options = (*RAW_OPTIONS, *COMBINED_OPTIONS) if merges else RAW_OPTIONS
    try:
        output = objects.git.run(*DIFF_TREE_ARGUMENTS, *options, stdin=encode_lines(ids))
    except GitError:
        if objects.is_blobless():
            raise _make_blobless_error() from None
        raise
    return [records for records, _ in split_commits(output, [line.partition(" ")[0] for line in ids])]


def get_patch_options(merges: bool, finds_renames: bool = True) -> tuple[str, ...]:
    """Return git's patch options for merge commits if `merges`, and with `-M` if `finds_renames`."""
    options = (*PATCH_OPTIONS, *RENAME_OPTIONS) if finds_renames else PATCH_OPTIONS
    # Without context, a combined diff omits lines inside a hunk, and their line numbers are lost.
    return (*options, *COMBINED_OPTIONS, "-U1") if merges else (*options, "-U0")


def parse_diffs(output: DiffOutput, ids: Sequence[str]) -> Iterator[list[FileDiff]]:
    """Yield the file diffs of each commit in `ids` from `output`. Raise `GitError` if it is malformed."""
    try:
        for records, patch in split_commits(output, ids):
            yield parse_file_diffs(records, patch)
    except ValueError as error:
        raise GitError("diff-tree", f"truncated or malformed output ({error})".encode(), 0) from error


class _DiffProcess:
    """A `git diff-tree` process for `ids`. It writes to a temporary file, so it never blocks on a pipe."""

    def __init__(
        self, objects: ObjectDatabase, ids: Sequence[str], graph: ParentMap, merges: bool, finds_renames: bool
    ) -> None:
        self._objects, self._ids, self._graph, self._merges = objects, ids, graph, merges
        self._finds_renames = finds_renames
        self._arguments = (*DIFF_TREE_ARGUMENTS, *get_patch_options(merges, finds_renames))
        with ExitStack() as stack:
            stdin, self._stdout, self._stderr = (stack.enter_context(TemporaryFile()) for _ in range(3))
            stdin.write(encode_lines(ids))
            stdin.seek(0)
            self._process = objects.git.start_process(
                *self._arguments, stdin=stdin, stdout=self._stdout, stderr=self._stderr
            )
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._resources.close()

    def read_diffs(self) -> Iterator[list[FileDiff]]:
        """Wait for git to exit, and return an iterator over each commit's file diffs."""
        if self._process.wait():
            return self._retry_without_missing_blobs()
        descriptor = self._stdout.fileno()
        if not os.fstat(descriptor).st_size:  # An empty file cannot be memory-mapped.
            return parse_diffs(b"", self._ids)
        output = self._resources.enter_context(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
        return parse_diffs(output, self._ids)

    def _retry_without_missing_blobs(self) -> Iterator[list[FileDiff]]:
        """Diff the commits again after git failed. Checking for missing blobs first would slow all clones."""
        incomplete_records, missing_blobs = _find_incomplete_records(self._objects, self._ids, self._graph)
        if not missing_blobs:
            self._stderr.seek(0)
            raise GitError("diff-tree", self._stderr.read(), self._process.returncode)
        _reject_blobless_clone(self._objects, self._ids[-1])
        complete_ids = [commit_id for commit_id in self._ids if commit_id not in incomplete_records]
        retry = _DiffProcess(self._objects, complete_ids, self._graph, self._merges, self._finds_renames)
        complete_diffs = self._resources.enter_context(closing(retry)).read_diffs()
        for commit_id in self._ids:
            if commit_id in incomplete_records:
                yield self._diff_incomplete_commit(commit_id, incomplete_records[commit_id], missing_blobs)
            else:
                yield next(complete_diffs)

    def _diff_incomplete_commit(
        self, commit_id: str, incomplete_records: list[RawRecord], missing_blobs: set[str]
    ) -> list[FileDiff]:
        def diff_paths(*pathspecs: str) -> list[FileDiff]:
            output = self._objects.git.run(*self._arguments, *pathspecs, stdin=encode_lines([commit_id]))
            return next(parse_diffs(output, [commit_id]))

        # git may not need the blob, and the result must not depend on the other commits in the batch.
        with suppress(GitError):
            return diff_paths()
        skipped_paths = {record.result.path for record in incomplete_records}
        (records,) = list_changed_files(self._objects, [commit_id], self._merges)
        return diff_paths(*_build_exclude_pathspecs(incomplete_records)) + [
            _build_skipped_diff(record, missing_blobs)
            for record in records
            if record.result.path in skipped_paths
        ]


def _diff_merges(objects: ObjectDatabase, ids: Sequence[str], graph: ParentMap) -> dict[str, list[FileDiff]]:
    """Return the file diffs of each merge in `ids`, as with rename detection.

    That option compares the whole tree with each parent. It can only affect a file that the merge or one of
    its parents lacks, so only merges with such a file are diffed with it.
    """
    diffs_by_id: dict[str, list[FileDiff]] = {}
    for finds_renames in (False, True):
        if ids:
            with closing(_DiffProcess(objects, ids, graph, True, finds_renames)) as process:
                diffs_by_id.update(zip(ids, process.read_diffs(), strict=True))
        ids = [
            commit_id
            for commit_id in ids
            if any(
                diff.blob is None or len(diff.parent_files) < len(graph[commit_id])
                for diff in diffs_by_id[commit_id]
            )
        ]
    return diffs_by_id


def _run_diff(objects: ObjectDatabase, git: GitRunner, command: str, *arguments: str) -> list[FileDiff]:
    """Run the diff subcommand `command` with `arguments`, skipping the files whose blobs are missing."""
    records, _ = parse_raw_records(git.run(command, *RAW_OPTIONS, *arguments), 0)
    if not records:
        return []
    if any(record.status == "U" for record in records):
        raise ForeshockError("the index has unresolved conflicts", "resolve them and `git add` the files")
    missing_blobs = objects.find_missing(_collect_blob_ids([records]))
    incomplete_records = [record for record in records if record.blob_ids & missing_blobs]
    pathspecs = _build_exclude_pathspecs(incomplete_records)
    output = git.run(command, *get_patch_options(merges=False), *arguments, *pathspecs)
    records, offset = parse_raw_records(output, 0)
    skipped_diffs = [_build_skipped_diff(record, missing_blobs) for record in incomplete_records]
    return parse_file_diffs(records, output[offset + 1 : -1]) + skipped_diffs


def _find_incomplete_records(
    objects: ObjectDatabase, ids: Sequence[str], graph: ParentMap
) -> tuple[dict[str, list[RawRecord]], set[str]]:
    """Return the records of the commits `ids` that reference a missing blob, by commit, and those blobs."""
    incomplete_records: dict[str, list[RawRecord]] = {}
    missing_blobs: set[str] = set()
    for batch in batched(ids, LISTING_BATCH_SIZE, strict=False):
        # Rename detection in a merge reads files that the combined diff omits, so compare with each parent.
        pairs = [(commit_id, parent_id) for commit_id in batch for parent_id in graph[commit_id] or ("",)]
        listings = list_changed_files(objects, [" ".join(pair).strip() for pair in pairs])
        missing_blobs |= objects.find_missing(_collect_blob_ids(listings))
        for (commit_id, _), records in zip(pairs, listings, strict=True):
            for record in records:
                if record.blob_ids & missing_blobs:
                    incomplete_records.setdefault(commit_id, []).append(record)
    return incomplete_records, missing_blobs


def _collect_blob_ids(listings: Iterable[list[RawRecord]]) -> set[str]:
    return {blob_id for records in listings for record in records for blob_id in record.blob_ids}


def _build_skipped_diff(record: RawRecord, missing_blobs: set[str]) -> FileDiff:
    blob_ids = tuple(sorted(record.blob_ids & missing_blobs))
    return replace(record.to_file_diff(), skip_reason=DiffSkipReason.MISSING_BLOB, missing_blobs=blob_ids)


def _build_exclude_pathspecs(records: list[RawRecord]) -> list[str]:
    return ["--", *(f":(exclude,literal){record.result.path}" for record in records)]


def _reject_blobless_clone(objects: ObjectDatabase, commit_id: str) -> None:
    """Raise if the clone is blobless, or if most blobs of the commits before `commit_id` are missing."""
    if objects.is_blobless():
        raise _make_blobless_error()
    sample = objects.git.run("rev-list", "--no-merges", f"-{BLOBLESS_SAMPLE_SIZE}", commit_id)
    blob_ids = _collect_blob_ids(list_changed_files(objects, sample.decode().split()))
    if len(objects.find_missing(blob_ids)) > max(len(blob_ids) / 2, 4):
        raise _make_blobless_error()


def _make_blobless_error() -> ForeshockError:
    return ForeshockError("most blobs are missing from this partial clone", REFETCH_HINT)
