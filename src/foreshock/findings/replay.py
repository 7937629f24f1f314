"""Runs the rules on past commits. The results are cached in the store directory."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np

from foreshock.datasets.blamed_origins import load_blamed_origins
from foreshock.datasets.export import escape_invalid_utf8
from foreshock.datasets.loader import DatasetLoader
from foreshock.findings.analysis import ChangeChecker
from foreshock.findings.citations import restore_citations, strip_citations
from foreshock.findings.records import Finding
from foreshock.findings.terraform.source_tree import CommitTree
from foreshock.history.changes import Change
from foreshock.history.line_origin import make_commit_origin
from foreshock.models.rows import FloatArray
from foreshock.progress import ProgressReporter

CACHE_FILE_NAME = "findings.msgpack"


class CommitFindings(msgspec.Struct, array_like=True):
    """The result of the rules on one past commit."""

    changes_code: bool
    """Whether the commit has a substantive edit outside tests, docs and generated files."""
    findings: list[Finding]


class _Cache(msgspec.Struct):
    fingerprint: str
    results: dict[str, CommitFindings]
    """By the ids of the commit and of its mainline commit, which together determine the history before it."""


def replay_rules(
    datasets: DatasetLoader, commit_indices: Sequence[int], store_directory: Path, reporter: ProgressReporter
) -> list[CommitFindings]:
    """Return the findings of the non-merge commits at `commit_indices`, each as of its own time."""
    walker, path = datasets.walker, store_directory / CACHE_FILE_NAME
    cache = _read_cache(path, f"{version('foreshock')} {datasets.config.fingerprint}")
    nodes = walker.commits
    keys = {index: nodes[index].id + nodes[nodes[index].mainline_index].id for index in commit_indices}
    if missing_indices := sorted(index for index, key in keys.items() if key not in cache.results):
        checker = ChangeChecker(walker, datasets.history, datasets.config)
        with (
            reporter.track("Checking past commits", len(missing_indices)) as advance_progress,
            closing(walker.reread_commits(missing_indices)) as changes,
        ):
            for change in changes:
                cache.results[keys[change.commit_index]] = _check_commit(checker, change, datasets)
                advance_progress(1)
        _write_cache(path, cache)
    results = [cache.results[keys[index]] for index in commit_indices]
    findings = restore_citations([result.findings for result in results], datasets.repository.objects)
    return [
        CommitFindings(result.changes_code, restored)
        for result, restored in zip(results, findings, strict=True)
    ]


def find_fix_times(datasets: DatasetLoader, commit_indices: Sequence[int]) -> FloatArray:
    """Return when the first fix that blames each of `commit_indices` landed, or NaN if none does."""
    history, indices = datasets.history, np.array(commit_indices, np.int64)
    blamed = load_blamed_origins(history, "default", history.commit_count, min(commit_indices, default=0))
    return blamed.find_first_fixes(make_commit_origin(indices), make_commit_origin(indices + 1))[1]


def _check_commit(checker: ChangeChecker, change: Change, datasets: DatasetLoader) -> CommitFindings:
    commit, objects = change.commit, datasets.repository.objects
    before = CommitTree(objects, commit.parents[0] if commit.parents else objects.get_empty_tree_id())
    findings = checker.find_findings(change, [commit.message], before, CommitTree(objects, commit.id))
    return CommitFindings(
        any(
            file.role in ("code", "data", "build") and (file.added_code or file.deleted_code)
            for file in change.analysis.files
        ),
        strip_citations(list(map(_escape_finding, findings)), datasets.history, objects),
    )


def _escape_finding(finding: Finding) -> Finding:
    block = finding.block and escape_invalid_utf8(finding.block)
    file, message = escape_invalid_utf8(finding.file), escape_invalid_utf8(finding.message)
    return replace(finding, file=file, block=block, message=message)


def _read_cache(path: Path, fingerprint: str) -> _Cache:
    with suppress(OSError, msgspec.DecodeError):
        cache = msgspec.msgpack.decode(path.read_bytes(), type=_Cache)
        if cache.fingerprint == fingerprint:
            return cache
    return _Cache(fingerprint, {})


def _write_cache(path: Path, cache: _Cache) -> None:
    """Replace the file at `path` atomically. Without a writable store, the next run replays again."""
    temporary_path = path.with_name(f"{path.name}.{uuid4().hex}")
    with suppress(OSError):
        temporary_path.write_bytes(msgspec.msgpack.encode(cache))
        temporary_path.replace(path)
