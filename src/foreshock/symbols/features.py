"""Features of a changed symbol. They are computed from the diff and line blame on demand, and not stored."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import fsum

import numpy as np

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.features.declaration import MISSING_VALUE, Feature
from foreshock.features.line_extraction import MAX_LINE_BYTES
from foreshock.features.process.line_history import count_lines_by_commit
from foreshock.history.changes import Change
from foreshock.history.commit_order import get_days_between
from foreshock.history.walker import HistoryWalker
from foreshock.models.rows import FeatureMatrix
from foreshock.symbols.changed_symbols import ChangedSymbol, ChangedSymbols

_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_BRANCH = re.compile(rb"\b(?:if|elif|elsif|unless|case|when|switch)\b")
_ACCESSOR = re.compile(r"(?:get|set|is)[A-Z_]")


@dataclass(slots=True)
class _ChangeContext:
    """The totals over a change that the features of its symbols share."""

    line_counts: Counter[bytes]
    """Occurrences of each substantive added line."""
    identifier_counts: Counter[bytes]
    """The number of symbols that add each identifier."""
    test_identifiers: set[bytes]
    test_paths: str
    file_symbol_counts: Counter[int]
    file_character_counts: Counter[int]
    file_lines: dict[int, list[bytes]]


@dataclass(slots=True)
class SymbolContext:
    """The input of the symbol features."""

    edit: ChangedSymbol
    file: FileAnalysis
    change: _ChangeContext
    text: bytes
    """The substantive added lines, each truncated to `MAX_LINE_BYTES`."""
    identifiers: set[bytes]
    stripped_lines: list[bytes]
    indentations: list[int]
    origin_commit_count: int
    min_age_days: float

    @property
    def name(self) -> str:
        """The name without its scopes and its overload number."""
        return self.edit.symbol.name.rpartition(".")[2].partition("#")[0] if self.edit.symbol else ""

    @property
    def is_callable(self) -> bool:
        """Whether it is a symbol other than a class."""
        return self.edit.symbol is not None and self.edit.symbol.kind != "class"

    @property
    def body(self) -> bytes:
        """The whole text of a callable symbol."""
        if self.edit.symbol is None or not self.is_callable:
            return b""
        lines = self.change.file_lines[self.file.index]
        return b"\n".join(lines[self.edit.symbol.start_line - 1 : self.edit.symbol.end_line])


def _declare_feature(
    feature_id: str, description: str, compute: Callable[[SymbolContext], float]
) -> Feature[SymbolContext]:
    return Feature(feature_id, "symbol", description, compute)


def _declare_match_count(feature_id: str, description: str, pattern: bytes) -> Feature[SymbolContext]:
    find_matches = re.compile(pattern).findall
    return _declare_feature(
        feature_id, f"{description} in its added lines", lambda row: len(find_matches(row.text))
    )


SYMBOL_FEATURES = (
    _declare_feature(
        "added_characters", "Characters of added code", lambda row: sum(map(len, row.stripped_lines))
    ),
    _declare_feature("added_lines", "Lines of added code", lambda row: len(row.stripped_lines)),
    _declare_feature("deleted_lines", "Lines of deleted code", lambda row: len(row.edit.deleted_code)),
    _declare_feature("moved_lines", "Lines moved into it", lambda row: row.edit.moved_line_count),
    _declare_feature(
        "unique_characters",
        "Added characters, each line's divided by its occurrences in the change",
        lambda row: sum(len(line) / row.change.line_counts[line] for line in row.stripped_lines),
    ),
    _declare_feature(
        "max_line_length", "Its longest added line", lambda row: max(map(len, [b"", *row.stripped_lines]))
    ),
    _declare_feature(
        "identifiers", "Distinct identifiers in its added lines", lambda row: len(row.identifiers)
    ),
    _declare_feature(
        "new_identifiers",
        "Those that its deleted lines lack",
        lambda row: len(row.identifiers.difference(_IDENTIFIER.findall(b" ".join(row.edit.deleted_code)))),
    ),
    _declare_feature(
        "identifier_rarity",
        "Sum over its identifiers of 1 / the changed symbols that add it",
        lambda row: fsum(1 / row.change.identifier_counts[identifier] for identifier in row.identifiers),
    ),
    _declare_feature(
        "mean_indentation",
        "Mean columns of its added lines",
        lambda row: sum(row.indentations) / len(row.indentations),
    ),
    _declare_feature(
        "indentation_range", "Their range", lambda row: max(row.indentations) - min(row.indentations)
    ),
    _declare_match_count("branches", "Conditionals", _BRANCH.pattern),
    _declare_match_count("calls", "Calls", rb"\w\("),
    _declare_match_count("comparisons", "Comparisons and logic", rb"[=!<>]=|&&|\|\||\s[<>]\s"),
    _declare_match_count("arithmetic", "Arithmetic operators", rb"\s[-+*/%]\s|[-+*/]=|\+\+|<<|>>"),
    _declare_match_count("member_accesses", "Dots and arrows", rb"\.|->"),
    _declare_feature(
        "symbol_lines", "Its lines, less those of nested symbols", lambda row: row.edit.own_line_count
    ),
    _declare_feature(
        "symbol_branches", "Conditionals in all its lines", lambda row: len(_BRANCH.findall(row.body))
    ),
    _declare_feature("is_new", "1 if it has no earlier lines", lambda row: not row.edit.old_lines),
    _declare_feature("is_callable", "1 unless it is a class or the top level", lambda row: row.is_callable),
    _declare_feature(
        "is_top_level", "1 for the lines outside all symbols", lambda row: row.edit.symbol is None
    ),
    _declare_feature(
        "is_accessor", "1 if named as a getter or setter", lambda row: bool(_ACCESSOR.match(row.name))
    ),
    _declare_feature(
        "is_named_in_tests",
        "1 if added test code has its name",
        lambda row: row.name.encode() in row.change.test_identifiers,
    ),
    _declare_feature(
        "origin_commits", "Commits that wrote its earlier lines", lambda row: row.origin_commit_count
    ),
    _declare_feature("min_age_days", "Days since the last of them", lambda row: row.min_age_days),
    _declare_feature("is_production", "1 in production code", lambda row: row.file.role == "code"),
    _declare_feature("is_test", "1 in a test", lambda row: row.file.role == "test"),
    _declare_feature(
        "has_changed_test",
        "1 if the path of a changed test has its file's name",
        lambda row: row.file.path.rpartition("/")[2].partition(".")[0] in row.change.test_paths,
    ),
    _declare_feature(
        "file_lines",
        "Lines of its file, or 0 if that is not parsed",
        lambda row: len(row.change.file_lines.get(row.file.index, ())),
    ),
    _declare_feature(
        "file_symbols",
        "Changed symbols of its file",
        lambda row: row.change.file_symbol_counts[row.file.index],
    ),
    _declare_feature(
        "file_added_characters",
        "Characters of code added to its file",
        lambda row: row.change.file_character_counts[row.file.index],
    ),
)
RELATIVE_FEATURE_IDS = (
    "unique_characters",
    "identifier_rarity",
    "branches",
    "calls",
    "symbol_lines",
    "file_lines",
    "file_added_characters",
)
"""Each is also given relative to its maximum over the change's production code."""
SYMBOL_COLUMNS = (
    *(feature.id for feature in SYMBOL_FEATURES),
    *(f"relative_{feature_id}" for feature_id in RELATIVE_FEATURE_IDS),
)


def extract_symbol_features(change: Change, changed: ChangedSymbols, walker: HistoryWalker) -> FeatureMatrix:
    """Return a row of `SYMBOL_COLUMNS` for each symbol in `changed`. `walker` has the blame of `change`."""
    shared = _ChangeContext(
        line_counts=Counter(text for file in change.analysis.files for text in file.added_code.values()),
        identifier_counts=Counter(),
        test_identifiers=set(),
        test_paths="\n".join(file.path for file in change.analysis.files if file.role == "test"),
        file_symbol_counts=Counter(edit.file_index for edit in changed.symbols),
        file_character_counts=Counter(),
        file_lines=changed.file_lines,
    )
    rows = [_build_context(change, edit, shared, walker) for edit in changed.symbols]
    for row in rows:
        shared.identifier_counts.update(row.identifiers)
        shared.file_character_counts[row.file.index] += sum(map(len, row.stripped_lines))
        if row.file.role == "test":
            shared.test_identifiers |= row.identifiers
    values = np.array([[feature.compute(row) for feature in SYMBOL_FEATURES] for row in rows], np.float32)
    values = values.reshape(len(rows), len(SYMBOL_FEATURES))
    sizes = values[:, [SYMBOL_COLUMNS.index(feature_id) for feature_id in RELATIVE_FEATURE_IDS]] + 1
    production_sizes = sizes[values[:, SYMBOL_COLUMNS.index("is_production")] > 0]
    maximums = (production_sizes if len(production_sizes) else sizes).max(axis=0, initial=1)
    return np.hstack([values, sizes / maximums])


def _build_context(
    change: Change, edit: ChangedSymbol, shared: _ChangeContext, walker: HistoryWalker
) -> SymbolContext:
    file = change.analysis.files[edit.file_index]
    lines = [line[:MAX_LINE_BYTES].expandtabs(4) for line in edit.added_code.values()]
    text = b"\n".join(lines)
    origin_commits = count_lines_by_commit(map(change.files[file.index].get_origin, edit.old_lines), walker)
    min_age_days = MISSING_VALUE
    if origin_commits:
        min_age_days = get_days_between(walker.commits[max(origin_commits)].landed_at, change.node.landed_at)
    return SymbolContext(
        edit=edit,
        file=file,
        change=shared,
        text=text,
        identifiers=set(_IDENTIFIER.findall(text)),
        stripped_lines=[file.added_code[line] for line in edit.added_code],
        indentations=[len(line) - len(line.lstrip()) for line in lines] or [0],
        origin_commit_count=len(origin_commits),
        min_age_days=min_age_days,
    )
