"""Gives a change and its riskiest files, blocks and symbols their reasons."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foreshock.history.changes import Change, FileChange
from foreshock.history.region_history import NO_REGION, iterate_file_edits, iterate_region_edits
from foreshock.history.walker import HistoryWalker
from foreshock.scoring.reasons.edits import describe_block_edit, describe_change_size, describe_size
from foreshock.scoring.reasons.past_fixes import FixEvidence
from foreshock.scoring.records import Assessment, BlockRisk, FileRisk, Reason, SymbolRisk
from foreshock.store.history_store import StoredHistory
from foreshock.symbols.changed_symbols import ChangedSymbol

MAX_REASONS = 3
MAX_EXPLAINED_LOCATIONS = 10
"""Only the files of this many locations to review have their history read."""
MAX_REVISIONS = 100

LocationKey = tuple[str, str, int]
"""A path, and the name and first line of a block or symbol in it. A whole file has `""` and 0."""


class _EditedUnit(NamedTuple):
    """A changed block or symbol, whose `old_lines` and `deleted_lines` are lines of `old_file`."""

    key: LocationKey
    old_file: FileChange
    old_lines: list[int]
    deleted_lines: list[int]
    edit_reasons: list[Reason]


def list_change_reasons(change: Change, walker: HistoryWalker, history: StoredHistory) -> list[Reason]:
    """Return the reasons of the whole of `change`, whose blame `walker` has."""
    files = [file for file in change.files if file.is_read and file.role == "code"]
    return [*describe_change_size(files), *FixEvidence(history, walker, change).describe_replaced_fix(files)]


def add_location_reasons(
    assessment: Assessment,
    change: Change,
    symbols: list[ChangedSymbol],
    walker: HistoryWalker,
    history: StoredHistory,
) -> Assessment:
    """Return `assessment` with the reasons of the locations of its net diff `change`, and of `symbols`."""
    evidence = FixEvidence(history, walker, change)
    explained_paths = {location.file for location in assessment.places(MAX_EXPLAINED_LOCATIONS)}
    # A fix that edits a test or a changelog does not repair it.
    traced_paths = {file.path for file in change.files if file.role == "code"} & explained_paths
    reasons: dict[LocationKey, list[Reason]] = defaultdict(list)
    units = [*_iterate_blocks(change), *_iterate_symbols(change, symbols)]
    revision_ids = _trace_units([unit for unit in units if unit.key[0] in traced_paths], walker)
    for unit in units:
        if unit.key[0] in traced_paths:
            reasons[unit.key] += _drop_repeated_citation(
                evidence.describe_replaced_lines(unit.old_file, unit.deleted_lines),
                evidence.describe_fixes(revision_ids[unit.key]),
            )
        reasons[unit.key] += unit.edit_reasons
    for file in change.files:
        key = file.path, "", 0
        if file.path in traced_paths:
            edits = list(iterate_file_edits(walker.blame, file.old_blame.revision_id, MAX_REVISIONS))
            reasons[key] += _drop_repeated_citation(
                evidence.describe_replaced_lines(file, file.deleted_lines), evidence.describe_fixes(edits)
            )
        if file.role == "code":
            reasons[key] += describe_size(file.added_line_count, is_new=file.old_path is None)

    def add_reasons[Risk: (FileRisk, BlockRisk, SymbolRisk)](risk: Risk, name: str, line: int) -> Risk:
        return replace(risk, reasons=join_reasons(risk.reasons, reasons.get((risk.file, name, line), ())))

    return replace(
        assessment,
        files=tuple(add_reasons(file, "", 0) for file in assessment.files),
        blocks=tuple(add_reasons(block, block.block, block.start_line) for block in assessment.blocks),
        symbols=tuple(add_reasons(symbol, symbol.symbol, symbol.start_line) for symbol in assessment.symbols),
    )


def join_reasons(model_reasons: Iterable[Reason], reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    """Return up to `MAX_REASONS` of `model_reasons` and `reasons`, in that order."""
    return (*model_reasons, *reasons)[:MAX_REASONS]


def _drop_repeated_citation(line_reasons: list[Reason], fix_reasons: list[Reason]) -> list[Reason]:
    """Join the two lists. A sole fix of the location adds nothing if `line_reasons` cites it too."""
    cited_ids = {reason.related_commit for reason in line_reasons}
    return line_reasons + [
        reason for reason in fix_reasons if reason.feature != "fix" or reason.related_commit not in cited_ids
    ]


def _iterate_blocks(change: Change) -> Iterator[_EditedUnit]:
    for file in change.analysis.files:
        for edit in file.block_edits:
            before = edit.before
            yield _EditedUnit(
                (file.path, edit.after.address, edit.after.start_line),
                change.files[file.index if edit.before_file_index is None else edit.before_file_index],
                list(range(before.start_line, before.end_line + 1)) if before else [],
                edit.deleted_lines,
                describe_block_edit(edit) + describe_size(len(edit.added_lines), is_new=before is None),
            )


def _iterate_symbols(change: Change, symbols: list[ChangedSymbol]) -> Iterator[_EditedUnit]:
    for edit in symbols:
        if (symbol := edit.symbol) is None:
            continue
        file, analysis = change.files[edit.file_index], change.analysis.files[edit.file_index]
        # git may pair a new symbol with the unrelated lines that it replaces.
        is_mostly_new = 2 * (len(edit.added_code) + edit.moved_line_count) > edit.own_line_count
        old_lines = [] if is_mostly_new and symbol.start_line in edit.edited_lines else edit.old_lines
        # The history of a class's own lines would omit the fixes of its methods.
        is_container = 2 * edit.own_line_count <= symbol.end_line - symbol.start_line
        is_new = not edit.old_lines and not edit.moved_line_count
        yield _EditedUnit(
            (file.path, symbol.name, symbol.start_line),
            file,
            [] if is_container else old_lines,
            [line for line in old_lines if line in analysis.deleted_code],
            describe_size(len(edit.added_code), is_new) if file.role == "code" and not is_container else [],
        )


def _trace_units(units: list[_EditedUnit], walker: HistoryWalker) -> dict[LocationKey, list[int]]:
    """Return the file revisions that edited each of `units`, newest first, reading each file's once."""
    units_by_revision: dict[int, list[_EditedUnit]] = defaultdict(list)
    for unit in units:
        if unit.old_lines:
            units_by_revision[unit.old_file.old_blame.revision_id].append(unit)
    revision_ids: dict[LocationKey, list[int]] = defaultdict(list)
    for revision_id, file_units in units_by_revision.items():
        regions = np.full(max(unit.old_lines[-1] for unit in file_units), NO_REGION)
        for region, unit in enumerate(file_units):
            regions[np.array(unit.old_lines) - 1] = region
        for edit in iterate_region_edits(walker.blame, revision_id, regions, MAX_REVISIONS):
            revision_ids[file_units[edit.region].key].append(edit.revision_id)
    return revision_ids
