"""Lists the fixes and reverts that a file, block or symbol has had."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from foreshock.errors import ForeshockError
from foreshock.git.object_database import MAX_FILE_BYTES
from foreshock.git.repository import shorten_ref
from foreshock.history.line_origin import get_commit_index, get_revision_commit_index
from foreshock.history.region_history import build_region_map, iterate_file_edits, iterate_region_edits
from foreshock.history.walker import HistoryWalker
from foreshock.io.dates import format_date
from foreshock.languages.registry import is_terraform
from foreshock.languages.units import Unit, list_units
from foreshock.mining.hunk_keys import is_revert
from foreshock.reporting.explain_records import CommitReference, LocationHistory, PastFix
from foreshock.session.snapshot import HistorySnapshot
from foreshock.store.history_store import StoredHistory

MAX_REVISIONS = 100_000
_LINE_SUFFIX = re.compile(r"(.+?):(\d{1,9})(?:[:-]\d+)?", re.DOTALL)


def explain_location(snapshot: HistorySnapshot, location: str, directory: Path) -> LocationHistory:
    """Return the fix history of `location`, `PATH` or `PATH:LINE`, among the ancestors of HEAD in `snapshot`.

    The path is relative to `directory` or to the repository's root. The line is one of the work tree's file.
    """
    repository, context = snapshot.repository, snapshot.context
    head = (repository.root and repository.find_commit("HEAD")) or context.tip
    blobs = repository.objects.list_files(head)
    path, line = _resolve_location(location, directory, repository.root, blobs)
    walker = HistoryWalker(repository.objects, snapshot.history, context.mining_config.metadata)
    for _ in walker.walk_unmerged_branch(head, context.tip):
        pass
    head_index = walker.commits.find_commit_index(head)
    assert head_index is not None
    revision_id = walker.blame.find_blame(head_index, path, blobs[path]).revision_id
    unit, notes = None, []
    if line is not None:
        content = repository.objects.read_blob(blobs[path])
        unit = _find_unit(path, _read_work_tree_file(repository.root, path) or content, line)
        if unit is None:
            notes.append(f"Line {line} is in no block or symbol, so this is the history of the whole file.")
    if unit is None:
        revision_ids = list(iterate_file_edits(walker.blame, revision_id, MAX_REVISIONS))
    else:
        ranges = [
            (old.start_line, old.end_line) for old in list_units(path, content) if old.name == unit.name
        ]
        edits = iterate_region_edits(walker.blame, revision_id, build_region_map(ranges), MAX_REVISIONS)
        revision_ids = [edit.revision_id for edit in edits]
        notes += [] if ranges else ["It has no history, because HEAD has nothing of that name in this file."]
    indices = {get_revision_commit_index(revision_id) for revision_id in revision_ids}
    mined_indices = sorted(
        (index for index in indices if index < snapshot.history.commit_count), reverse=True
    )
    if unmerged_count := len(indices) - len(mined_indices):
        changes = "1 change" if unmerged_count == 1 else f"{unmerged_count:,} changes"
        notes.append(f"This leaves out {changes} not yet merged into {shorten_ref(context.ref)}.")
    fixes, reverts = _list_fixes(snapshot.history, walker, mined_indices)
    return LocationHistory(
        file=path,
        block=unit.name if unit and is_terraform(path) else None,
        symbol=unit.name if unit and not is_terraform(path) else None,
        start_line=unit.start_line if unit else None,
        end_line=unit.end_line if unit else None,
        change_count=len(mined_indices),
        fixes=tuple(fixes),
        reverts=tuple(reverts),
        notes=tuple(notes),
    )


def _resolve_location(
    location: str, directory: Path, root: Path | None, blobs: Mapping[str, str]
) -> tuple[str, int | None]:
    """Return the key of `blobs` and the line that `location` names. A file may have a colon in its name."""
    candidates: list[tuple[str, int | None]] = [(location, None)]
    if match := _LINE_SUFFIX.fullmatch(location):
        candidates.append((match[1], int(match[2])))
    for text, line in candidates:
        absolute_path = Path(os.path.realpath(directory / text)) if "\0" not in text else None
        is_inside = root is not None and absolute_path is not None and absolute_path.is_relative_to(root)
        relative_path = os.path.relpath(absolute_path or "", root) if is_inside else ""
        for path in (relative_path, os.path.normpath(text)):
            if (posix_path := Path(path).as_posix()) in blobs:
                return posix_path, line
    matches = get_close_matches(text, blobs, n=1)
    raise ForeshockError(
        f"{text!r} is not a committed file of this repository",
        f"did you mean {matches[0]!r}?"
        if matches
        else "name a file that HEAD contains, as PATH or PATH:LINE",
    )


def _read_work_tree_file(root: Path | None, path: str) -> bytes | None:
    """Return the content of `path` under `root`, unless it is absent, too large or behind a symbolic link."""
    if root is None or (file := root / path).resolve() != file or not file.is_file():
        return None
    return file.read_bytes() if file.stat().st_size <= MAX_FILE_BYTES else None


def _find_unit(path: str, content: bytes, line: int) -> Unit | None:
    line_count = content.removesuffix(b"\n").count(b"\n") + 1
    if not 1 <= line <= line_count:
        raise ForeshockError(f"{path} has no line {line}", f"give a line from 1 to {line_count}")
    enclosing = [unit for unit in list_units(path, content) if unit.start_line <= line <= unit.end_line]
    return enclosing[-1] if enclosing else None


def _list_fixes(
    history: StoredHistory, walker: HistoryWalker, commit_indices: list[int]
) -> tuple[list[PastFix], list[PastFix]]:
    """Return the fixes and the reverts among `commit_indices`."""
    causes_by_fix: dict[int, list[int]] = {}
    for index in commit_indices:
        for _, links in history.iterate_links(index + 1, index):
            origins = np.frombuffer(links.origins_by_variant["default"], np.int64)
            causes_by_fix[index] = np.unique(get_commit_index(origins))[::-1].tolist()
    indices = list({*commit_indices, *(cause for causes in causes_by_fix.values() for cause in causes)})
    commits = dict(
        zip(indices, walker.objects.read_commits([walker.commits[i].id for i in indices]), strict=True)
    )

    def describe_commit(index: int) -> tuple[str, str, str]:
        return commits[index].id, format_date(walker.commits[index].landed_at), commits[index].subject

    fixes: list[PastFix] = []
    reverts: list[PastFix] = []
    for index in commit_indices:
        causes = tuple(CommitReference(*describe_commit(cause)) for cause in causes_by_fix.get(index, ()))
        if is_revert(commits[index].message):
            reverts.append(PastFix(*describe_commit(index), causes))
        elif index in causes_by_fix:
            fixes.append(PastFix(*describe_commit(index), causes))
    return fixes, reverts
