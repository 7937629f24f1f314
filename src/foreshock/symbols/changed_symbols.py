"""Assigns each changed line of a change to its innermost symbol."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Hunk
from foreshock.history.changes import Change
from foreshock.languages.symbols import Symbol, SymbolTable, extract_symbols, supports_symbols

MAX_PARSED_FILES = 200
"""In a larger change, only this many files are parsed: production code first, then by added lines."""


@dataclass(slots=True, eq=False)
class ChangedSymbol:
    """The edits to one symbol or, if `symbol` is None, to the lines of a file outside all symbols."""

    file_index: int
    symbol: Symbol | None
    added_code: dict[int, bytes] = field(default_factory=dict)
    """The substantive added lines by number, as they are in the file."""
    deleted_code: list[bytes] = field(default_factory=list)
    moved_line_count: int = 0
    hunks: list[Hunk] = field(default_factory=list)
    edited_lines: list[int] = field(default_factory=list)
    """The new number of each added or moved line, and of the line at each deletion."""
    own_line_count: int = 0
    old_lines: list[int] = field(default_factory=list)
    """The old numbers of the symbol's own lines, both kept and deleted. Empty for a new symbol."""


@dataclass(frozen=True)
class ChangedSymbols:
    """The changed symbols of a change, in file order, and the lines of each parsed file by file index."""

    symbols: list[ChangedSymbol]
    file_lines: dict[int, list[bytes]]
    errors: dict[str, str]
    """The reason why each file that could have symbols has none, by path."""


def find_changed_symbols(change: Change, objects: ObjectDatabase) -> ChangedSymbols:
    """Parse the new version of the files of `change`, read from `objects`, and group their edits by symbol.

    An edit to comments or whitespace changes no symbol.
    """
    files = [
        file
        for file in change.analysis.files
        if file.is_read and file.diff.blob and (file.added_code or file.moved_in_code or file.deleted_code)
    ]
    candidates = [file for file in files if supports_symbols(file.path)]
    candidates.sort(key=lambda file: (file.role != "code", -len(file.added_code)))
    contents = {file.index: objects.read_blob(file.diff.blob or "") for file in candidates[:MAX_PARSED_FILES]}
    errors = {
        file.path: f"past the limit of {MAX_PARSED_FILES} parsed files"
        for file in candidates[MAX_PARSED_FILES:]
    }
    file_lines = {index: content.split(b"\n") for index, content in contents.items()}
    symbols = []
    for file in files:
        content = contents.get(file.index, b"")
        table = extract_symbols(file.path, content) if content else SymbolTable()
        if table.error:
            errors[file.path] = table.error
        symbols += _group_edits(file, table, file_lines.get(file.index, []))
    return ChangedSymbols(symbols, file_lines, errors)


def _group_edits(file: FileAnalysis, table: SymbolTable, lines: list[bytes]) -> list[ChangedSymbol]:
    edits: dict[Symbol | None, ChangedSymbol] = {}
    deleted_lines: dict[Symbol | None, list[int]] = {}

    def record_edit(symbol: Symbol | None, hunk: Hunk, line: int) -> ChangedSymbol:
        if symbol not in edits:
            edits[symbol] = ChangedSymbol(file.index, symbol)
        edit = edits[symbol]
        if not edit.hunks or edit.hunks[-1] is not hunk:
            edit.hunks.append(hunk)
        edit.edited_lines.append(max(line, 1))
        return edit

    for hunk in file.diff.hunks:
        for line, text in enumerate(hunk.added.split(b"\n")[: hunk.new_count], hunk.new_start + 1):
            if line in file.added_code:
                record_edit(table.find_symbol(line), hunk, line).added_code[line] = text
            elif line in file.moved_in_code:
                record_edit(table.find_symbol(line), hunk, line).moved_line_count += 1
        for old_line, text, symbol, line in _locate_deleted_lines(hunk, table, lines):
            deleted_lines.setdefault(symbol, []).append(old_line)
            if old_line in file.deleted_code:
                record_edit(symbol, hunk, line).deleted_code.append(text)
    for symbol, edit in edits.items():
        own_lines = table.list_own_lines(symbol) if symbol else []
        edit.own_line_count = len(own_lines)
        edit.old_lines = sorted(
            [*_map_kept_lines(own_lines, file.diff.hunks), *deleted_lines.get(symbol, ())]
        )
    return list(edits.values())


def _locate_deleted_lines(
    hunk: Hunk, table: SymbolTable, lines: list[bytes]
) -> Iterator[tuple[int, bytes, Symbol | None, int]]:
    """Yield the old number, text, symbol and new position of each line that `hunk` deletes.

    Replaced lines are spread evenly over their replacement, so the old version needs no parse.
    """
    texts = hunk.deleted.split(b"\n")[: hunk.old_count]
    enclosing = None if hunk.new_count else _find_symbol_at_deletion(hunk.new_start, texts, table, lines)
    for offset, text in enumerate(texts):
        line = hunk.new_start + (hunk.new_count > 0) + offset * hunk.new_count // hunk.old_count
        yield (
            hunk.old_start + offset + 1,
            text,
            table.find_symbol(line) if hunk.new_count else enclosing,
            line,
        )


def _find_symbol_at_deletion(
    previous_line: int, texts: list[bytes], table: SymbolTable, lines: list[bytes]
) -> Symbol | None:
    """Return the symbol from which `texts` were deleted, after `previous_line` of the new `lines`."""
    symbol = table.find_symbol(previous_line)
    if symbol is None or symbol.end_line > previous_line:
        return symbol
    # Without a closing delimiter, only indentation tells whether the lines were the end of the symbol.
    first_text = next(filter(bytes.strip, texts), b"")
    if _get_indentation(first_text) > _get_indentation(lines[symbol.start_line - 1]):
        return symbol
    enclosing = (
        other for other in reversed(table.symbols) if other.start_line <= previous_line < other.end_line
    )
    return next(enclosing, None)


def _get_indentation(text: bytes) -> int:
    return len(text) - len(text.lstrip())


def _map_kept_lines(new_lines: list[int], hunks: list[Hunk]) -> Iterator[int]:
    """Yield the old number of each of `new_lines` that none of `hunks` adds."""
    for line in new_lines:
        index = bisect_right(hunks, line - 1, key=lambda hunk: hunk.new_start) - 1
        hunk = hunks[index] if index >= 0 else Hunk(0, 0, 0, 0)
        if (distance := line - hunk.new_start - hunk.new_count) > 0:
            yield hunk.old_start + hunk.old_count + distance
