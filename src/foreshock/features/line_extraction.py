"""Extracts the features of a commit's substantive added lines."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.features.declaration import MISSING_VALUE
from foreshock.features.line_features import LINE_FEATURES, LineContext
from foreshock.features.records import FileRow
from foreshock.features.registry import COLUMNS, FEATURES
from foreshock.features.row_layout import RowLayout
from foreshock.history.changes import Change
from foreshock.history.commit_order import get_days_between
from foreshock.history.line_origin import get_commit_index
from foreshock.history.walker import HistoryWalker

MAX_SCORED_LINES = 5_000
"""Above this many lines in a commit, its largest files are ranked as files and not by line."""
MAX_LINE_BYTES = 400
"""The features of a longer line, except its length, use only this prefix."""

_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_LINE_LAYOUT = RowLayout("line", line=LINE_FEATURES, file=FEATURES["file"])


class LineFeatures(NamedTuple):
    """The index of the file, the line number and the feature values of each line."""

    file_indices: list[int]
    line_numbers: list[int]
    values: NDArray[np.float32]


def extract_line_features(
    change: Change, files: Sequence[FileAnalysis], file_rows: Sequence[FileRow], walker: HistoryWalker
) -> LineFeatures:
    """Return the features of at most `MAX_SCORED_LINES` substantive added lines of `change`.

    `files` is the diff analysis of `change.files`. Lines inherit features from `file_rows`, and `walker`
    supplies the times of earlier commits.
    """
    values_by_revision = {row.revision_id: np.frombuffer(row.values, np.float32) for row in file_rows}
    file_values = {
        index: values_by_revision[file.revision_id]
        for index, file in enumerate(change.files)
        if files[index].added_code and file.revision_id in values_by_revision
    }
    indices_by_size = sorted(file_values, key=lambda index: len(files[index].added_code))
    line_totals = accumulate(len(files[index].added_code) for index in indices_by_size)
    file_indices = sorted(
        index for index, total in zip(indices_by_size, line_totals, strict=True) if total <= MAX_SCORED_LINES
    )
    occurrences = Counter(text for index in file_indices for text in files[index].added_code.values())
    lines = [
        line
        for index in file_indices
        for line in _build_line_contexts(change, files[index], occurrences, walker)
    ]
    identifier_counts = Counter(identifier for line in lines for identifier in set(line.identifiers))
    for line in lines:
        line.rarity = sum([1 / identifier_counts[identifier] for identifier in line.identifiers])
    inputs = np.empty((len(lines), len(LINE_FEATURES) + len(COLUMNS["file"])), np.float32)
    if lines:
        for index, feature in enumerate(LINE_FEATURES):
            inputs[:, index] = list(map(feature.compute, lines))
        inputs[:, len(LINE_FEATURES) :] = [file_values[line.file_index] for line in lines]
    return LineFeatures(
        [line.file_index for line in lines],
        [line.number for line in lines],
        inputs.take(_LINE_LAYOUT.input_indices, axis=1),
    )


def _build_line_contexts(
    change: Change, file: FileAnalysis, occurrences: Mapping[bytes, int], walker: HistoryWalker
) -> Iterator[LineContext]:
    origins = change.files[file.index].old_blame.origins
    for hunk in file.diff.hunks:
        age_days = MISSING_VALUE
        # The first line that the hunk deletes or, for a pure insertion, the line before it.
        old_line = hunk.old_start + (hunk.old_count > 0)
        if old_line and (origin := origins[old_line - 1]):
            age_days = get_days_between(
                walker.commits[get_commit_index(origin)].landed_at, change.node.landed_at
            )
        deleted_identifiers = set(_IDENTIFIER.findall(hunk.deleted))
        for line_number, text in enumerate(hunk.added.split(b"\n"), hunk.new_start + 1):
            if hunk.new_count and (stripped_text := file.added_code.get(line_number)):
                identifiers = _IDENTIFIER.findall(text[:MAX_LINE_BYTES])
                new_count = sum([identifier not in deleted_identifiers for identifier in identifiers])
                yield LineContext(
                    file_index=file.index,
                    number=line_number,
                    text=text[:MAX_LINE_BYTES],
                    stripped_text=stripped_text[:MAX_LINE_BYTES],
                    character_count=len(stripped_text),
                    identifiers=identifiers,
                    hunk=hunk,
                    hunk_age_days=age_days,
                    file_line_count=len(origins) + file.lines_added,
                    occurrence_count=occurrences[stripped_text],
                    novelty=new_count / max(len(identifiers), 1),
                )
