"""Parses mined commits again to get their changed symbols, with features and labels."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from foreshock.datasets.blamed_origins import BlamedOrigins
from foreshock.datasets.loader import DatasetLoader
from foreshock.history.changes import Change
from foreshock.history.line_origin import make_origin
from foreshock.models.rows import BoolArray, FeatureMatrix, FloatArray
from foreshock.progress import ProgressReporter
from foreshock.symbols.changed_symbols import ChangedSymbol, find_changed_symbols
from foreshock.symbols.features import extract_symbol_features


class SymbolSample(NamedTuple):
    """The feature rows of one commit, and whether each holds a defective line."""

    values: FeatureMatrix
    defective: BoolArray


class CommitSymbols(NamedTuple):
    """A commit, its changed symbols and a feature row for each."""

    change: Change
    edits: list[ChangedSymbol]
    values: FeatureMatrix

    def find_fix_times(self, blamed: BlamedOrigins) -> FloatArray:
        """Return for each symbol the timestamp of the first fix in `blamed` of one of its lines, or NaN."""
        origins = [
            make_origin(self.change.files[edit.file_index].revision_id, line)
            for edit in self.edits
            for line in edit.edited_lines
        ]
        starts = np.array(origins, np.int64)
        rows = np.repeat(np.arange(len(self.edits)), [len(edit.edited_lines) for edit in self.edits])
        fix_times = np.full(len(self.edits), np.nan)
        np.fmin.at(fix_times, rows, blamed.find_first_fixes(starts, starts + 1)[1])
        return fix_times


def iterate_commit_symbols(
    datasets: DatasetLoader, commit_indices: Sequence[int], reporter: ProgressReporter
) -> Iterator[CommitSymbols]:
    """Yield those of the commits at `commit_indices` that change code, in order."""
    walker = datasets.walker
    with (
        reporter.track("Parsing symbols", len(commit_indices)) as advance,
        closing(walker.reread_commits(commit_indices)) as changes,
    ):
        for change in changes:
            changed = find_changed_symbols(change, walker.objects)
            advance(1)
            if changed.symbols:
                yield CommitSymbols(change, changed.symbols, extract_symbol_features(change, changed, walker))


def sample_defective_commits(
    datasets: DatasetLoader, szz: str, max_commit_count: int, reporter: ProgressReporter
) -> list[SymbolSample]:
    """Return a sample for each of the last `max_commit_count` commits that the variant `szz` blames."""
    blamed = datasets.load_blamed_origins(szz, datasets.history.commit_count)
    commit_indices = blamed.list_commit_indices()[-max_commit_count:]
    return [
        SymbolSample(commit.values, ~np.isnan(commit.find_fix_times(blamed)))
        for commit in iterate_commit_symbols(datasets, commit_indices, reporter)
    ]
