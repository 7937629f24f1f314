"""Parses CSV files, accepting the delimiters, title rows and number formats of spreadsheet exports."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from foreshock.errors import ForeshockError

MAX_BYTES = 512 << 20
MAX_TITLE_ROWS = 30
_SEPARATORS = ",;\t|"
_BOOLEAN_VALUES = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "f"), False
)
_MISSING_VALUES = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-"))
_HEADING_SUFFIX = re.compile(r"[(\[].*|\b(?:utc|gmt)\b.*", re.I)

ColumnAliases = Mapping[str, Sequence[str]]
"""The normalized headings of each column in order of preference."""


class MissingColumnError(ForeshockError):
    """No line of a table has all the required headings."""


@dataclass(frozen=True, slots=True)
class CsvRow:
    """A data row that starts at `line_number` of the file `source`. Errors include both."""

    source: str
    line_number: int
    cells: Sequence[str]
    column_indices: Mapping[str, Sequence[int]]
    has_decimal_commas: bool
    """Whether any cell of the table has a decimal comma, as in 2,5, which makes 1.300 ambiguous."""

    def get_text(self, column: str) -> str:
        """Return the normalized, stripped cell in `column`, or "" if the row has no such cell."""
        return next(iter(self.list_texts(column)), "")

    def list_texts(self, column: str) -> list[str]:
        """Return the normalized, stripped cells under every heading of `column`, which may be repeated."""
        indices = self.column_indices.get(column, ())
        return [normalize("NFKC", self.cells[index]).strip() for index in indices if index < len(self.cells)]

    def is_missing(self, column: str) -> bool:
        """Return whether the cell in `column` is empty or marks a missing value, as `NA` does."""
        return self.get_text(column).lower() in _MISSING_VALUES

    def get_flag(self, column: str) -> bool | None:
        """Parse the cell in `column` as a boolean. Return None for a missing value."""
        value = self.get_text(column).lower()
        if value in _MISSING_VALUES:
            return None
        flag = _BOOLEAN_VALUES.get(re.sub(r"(?<=^[01])([.,]0+)?(e\+?0+)?$", "", value))
        if flag is None:
            raise self.make_error(column, "is neither true nor false", "write 1 or 0")
        return flag

    def get_number(self, column: str) -> float | None:
        """Parse the cell in `column` as a finite number. Return None for a missing value."""
        value = self.get_text(column).lower()
        if value in _MISSING_VALUES:
            return None
        if value in ("true", "false", "yes", "no"):
            return float(_BOOLEAN_VALUES[value])
        thousands_match = re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", value)
        if thousands_match and (thousands_match[1] == "," or self.has_decimal_commas):
            raise self.make_error(column, "could be thousands or a decimal", "write numbers as 1234.5")
        try:
            number = float(value.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.make_error(column, "is not a number", "write numbers as 1234.5")
        return number

    def get_commit_id(self, column: str = "commit") -> str:
        """Return the full or abbreviated commit id in `column`, in lowercase."""
        value = self.get_text(column).lower()
        if not re.fullmatch("[0-9a-f]{4,64}", value):
            hint = "use one id per row; in a spreadsheet, format the column as text"
            raise self.make_error(column, "is not a commit id", hint)
        return value

    def make_error(self, column: str, message: str, hint: str = "") -> ForeshockError:
        """Return an error with the location and value of the cell in `column`, `message` and `hint`."""
        value = self.get_text(column)[:80]
        return ForeshockError(f"{self.source}, line {self.line_number}: {column} {value!r} {message}", hint)


@dataclass(frozen=True, slots=True)
class CsvTable:
    """The column names and data rows of the file `source`."""

    source: str
    columns: tuple[str, ...]
    """The column names in snake case."""
    rows: Sequence[CsvRow]


def read_csv_file(path: Path, required: Sequence[str], aliases: ColumnAliases | None = None) -> CsvTable:
    """Read the file `path`, and parse it with `parse_csv` using `required` and `aliases`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ForeshockError(f"cannot read {path}: {error.strerror}", "check the path") from error
    return parse_csv(content, str(path), required, aliases)


def parse_csv(
    content: bytes,
    source: str,
    required: Sequence[str],
    aliases: ColumnAliases | None = None,
    repeatable: Sequence[str] = (),
) -> CsvTable:
    """Parse `content`. Its header is the first line that contains all the `required` columns.

    `aliases` maps a column name to its alternative names. `source` is the file name for error messages.
    A required column may occur more than once only if it is in `repeatable`.
    """
    if len(content) > MAX_BYTES:
        raise ForeshockError(f"{source} is larger than {MAX_BYTES >> 20} MiB", "export fewer columns")
    if b"\0" in content[:4096]:
        raise ForeshockError(f"{source} is not UTF-8 text", "save the sheet as CSV UTF-8")
    # An issue's description can exceed the default field size limit.
    csv.field_size_limit(MAX_BYTES)
    # Invalid UTF-8 in a column that is not read is harmless.
    text = content.decode("utf-8-sig", errors="replace")
    lines = io.StringIO(text, newline=None)
    header = _find_header(lines, source, required, aliases or {})
    column_indices: dict[str, list[int]] = {}
    for index, name in enumerate(header.names):
        column_indices.setdefault(name, []).append(index)
    if duplicates := [name for name in required if len(column_indices[name]) > 1 and name not in repeatable]:
        raise ForeshockError(
            f"{source}, line {header.line_number}: two columns are named {duplicates[0]!r}",
            "remove the duplicate",
        )
    has_decimal_commas = header.separator != "," and bool(
        re.search(r'(?m)(?:^|[;\t|"])-?\d+,\d+(?:[;\t|"\r]|$)', text)
    )
    rows = []
    for line_number, cells in _read_records(lines, header, source):
        if not any(map(str.strip, cells)) or cells == header.cells:
            continue
        if any(map(str.strip, cells[len(header.names) :])):
            raise ForeshockError(
                f"{source}, line {line_number}: {len(cells)} cells under {len(header.names)} headings",
                f"put quotes around cells that contain {header.separator!r}",
            )
        rows.append(CsvRow(source, line_number, cells, column_indices, has_decimal_commas))
    return CsvTable(source, tuple(filter(None, dict.fromkeys(header.names))), rows)


class _CsvHeader(NamedTuple):
    line_number: int
    separator: str
    cells: list[str]
    names: list[str]


def _find_header(
    lines: Iterator[str], source: str, required: Sequence[str], aliases: ColumnAliases
) -> _CsvHeader:
    """Consume `lines` through the header, which is the first with all the `required` columns."""
    missing = list(required)
    headings: list[str] = []
    for line_number, text in enumerate(islice(lines, MAX_TITLE_ROWS), 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            names = _normalize_column_names(cells, aliases)
            missing_in_line = [name for name in required if name not in names]
            if not missing_in_line:
                return _CsvHeader(line_number, separator, cells, names)
            nonempty_cells = [cell.strip()[:40] for cell in cells if cell.strip()]
            if (-len(missing_in_line), len(nonempty_cells)) > (-len(missing), len(headings)):
                missing, headings = missing_in_line, nonempty_cells
    raise MissingColumnError(
        f"{source} has no column {missing[0]!r} (headings: {', '.join(map(repr, headings[:40])) or 'none'})",
        f"it needs a header row with {', '.join(required)}",
    )


def normalize_heading(heading: str) -> str:
    """Return the words of `heading` in snake case."""
    return "_".join(re.findall(r"[^\W_]+", normalize("NFKC", heading).lower()))


def _normalize_column_names(cells: Sequence[str], aliases: ColumnAliases) -> list[str]:
    """Return the column name of each of `cells`. An alias also matches before a suffix such as "(UTC)"."""
    headings = list(map(normalize_heading, cells))
    stems = [normalize_heading(_HEADING_SUFFIX.sub("", cell)) for cell in cells]
    names_by_index: dict[int, str] = {}
    for name, alternatives in aliases.items():
        for alias, candidates in product(alternatives, (headings, stems)):
            indices = {
                index for index, text in enumerate(candidates) if text == alias
            } - names_by_index.keys()
            if indices:
                names_by_index |= dict.fromkeys(indices, name)
                break
    return [
        names_by_index.get(index, "" if heading in names_by_index.values() else heading)
        for index, heading in enumerate(headings)
    ]


def _read_records(lines: Iterator[str], header: _CsvHeader, source: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the starting line number and the cells of each record in `lines`."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line_number = header.line_number + 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = header.line_number + reader.line_num + 1
    except csv.Error as error:
        raise ForeshockError(
            f"{source}, line {line_number}: {error}", "check for an unbalanced quotation mark"
        ) from error
