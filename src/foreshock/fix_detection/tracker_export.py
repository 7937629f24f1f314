"""Parses an issue tracker's CSV export: which keys are bugs, and when each was reported."""

import re
from collections import defaultdict
from collections.abc import Sequence

from foreshock.config.settings import TrackerColumns
from foreshock.errors import ForeshockError
from foreshock.fix_detection.issue_tracker import Issue, IssueTracker
from foreshock.io.csv_reader import CsvRow, CsvTable, MissingColumnError, normalize_heading, parse_csv

_COLUMN_ALIASES = {
    "key": ("issue_key", "issue", "ticket", "number", "iid", "bug_id", "id", "issue_id", "work_item_id"),
    "type": ("issue_type", "issuetype", "work_item_type", "work_type", "tracker", "kind"),
    "labels": ("label", "tags"),
    "created": (
        *("created_at", "createdat", "created_date", "created_on", "created_time", "date_created"),
        *("creation_date", "creation_time", "opened", "opened_at", "reported"),
    ),
}
_BUG_NOUN = r"(?:bug(?:fix)?|defect|regression|incident|fault|vulnerability|crash|fehler)s?"
# The noun is the head of the label: "type_bug" and "bug report" match, "fault-tolerance" does not.
_BUG_LABEL = re.compile(
    rf"(?:^|_){_BUG_NOUN}(?:_(?:report|fix|confirmed|critical|major|minor|[ps]?\d))*$|^{_BUG_NOUN}__"
)
_NEGATION = re.compile(r"(?:^|_)(?:not|no|non|kein|invalid)_")
_NEW_WORK_TYPE = re.compile("story|epic|feature|improvement|enhancement", re.I)
_LABEL_SEPARATOR = re.compile(r"[,;|\n]")
_NUMERIC_DATE = re.compile(r"(\d\d?)[-./] ?(\d\d?)[-./] ?\d")
_COLUMNS_HINT = "name the headings under [fixes.tracker_columns] in foreshock.toml (key, type, created)"
_DATE_HINT = "write dates as 2024-01-31"


def parse_tracker_export(content: bytes, source: str, columns: TrackerColumns | None = None) -> IssueTracker:
    """Parse CSV `content` with the columns key, type or labels and, optionally, created.

    `source` is the file name for messages. `columns` overrides the recognized headings and bug types.
    """
    columns = columns or TrackerColumns()
    table = _parse_table(content, source, columns)
    rows_by_key: dict[str, list[CsvRow]] = defaultdict(list)
    for row in table.rows:
        # A footer row or an unlabeled issue has no type, and a spreadsheet saves the id 12 as 12.0.
        if _list_labels(row, "type") or _list_labels(row, "labels"):
            rows_by_key[re.sub(r"^#?(\d+)(?:[.,]0+)?$", r"\1", row.get_text("key"))].append(row)
    rows_by_key.pop("", None)
    bug_types = frozenset(map(normalize_heading, columns.bug_types))
    bug_keys = {key for key, rows in rows_by_key.items() if any(_is_bug(row, bug_types) for row in rows)}
    if not bug_keys:
        labels = {label[:40] for row in table.rows for label in _list_labels(row, "type")}
        raise ForeshockError(
            f"{source} contains no bug (issue types: {', '.join(map(repr, sorted(labels)[:8])) or 'none'})",
            "list the types of bug reports as bug_types under [fixes.tracker_columns] in foreshock.toml",
        )
    dated_rows = {
        key: row for key, rows in rows_by_key.items() for row in rows[::-1] if not row.is_missing("created")
    }
    timestamps = _parse_creation_times(
        {key: row for key, row in dated_rows.items() if key in bug_keys}, list(dated_rows.values())
    )
    issues = (Issue(key, key in bug_keys, timestamps.get(key)) for key in rows_by_key)
    return IssueTracker(issues, _list_column_warnings(table))


def _parse_table(content: bytes, source: str, columns: TrackerColumns) -> CsvTable:
    configured = {"key": columns.key, "type": columns.type, "created": columns.created}
    aliases = {name: (name, *alternatives) for name, alternatives in _COLUMN_ALIASES.items()}
    aliases["type"] += aliases["labels"]
    aliases |= {name: (normalize_heading(heading),) for name, heading in configured.items() if heading}
    required = ("key", "type", "created") if columns.created else ("key", "type")
    try:
        return parse_csv(content, source, required, aliases, repeatable=("type",))
    except MissingColumnError as error:
        raise ForeshockError(error.cause, _COLUMNS_HINT) from error


def _list_column_warnings(table: CsvTable) -> list[str]:
    unused_columns = [name for name in table.columns if name not in _COLUMN_ALIASES]
    if "created" in table.columns or not unused_columns:
        return []
    return [
        f"{table.source} has no recognized column of creation dates, so commits made after a bug report can"
        f" be blamed. Its unused columns are {', '.join(unused_columns[:20])}."
        " Set `created` under [fixes.tracker_columns]."
    ]


def _list_labels(row: CsvRow, column: str) -> list[str]:
    labels = (label.strip() for cell in row.list_texts(column) for label in _LABEL_SEPARATOR.split(cell))
    return list(filter(None, labels))


def _is_bug(row: CsvRow, bug_types: frozenset[str]) -> bool:
    """Return whether the type or a label of `row` is in `bug_types` or, without those, means bug."""
    labels = _list_labels(row, "type")
    if not _NEW_WORK_TYPE.search(row.get_text("type")):
        labels += _list_labels(row, "labels")
    if bug_types:
        return not bug_types.isdisjoint(map(normalize_heading, labels))
    # A double underscore stands for the separator of a scope, as in "bug::ui" and "Bug (production)".
    names = ("__".join(map(normalize_heading, re.split(r"[:/(]+| - ", label))) for label in labels)
    return any(_BUG_LABEL.search(name) and not _NEGATION.search(name) for name in names)


def _parse_creation_times(rows_by_key: dict[str, CsvRow], dated_rows: Sequence[CsvRow]) -> dict[str, int]:
    """Return the creation timestamp of each of `rows_by_key`, in the date order of `dated_rows`."""
    if not rows_by_key:
        return {}
    from dateparser.date import DateDataParser

    parser = DateDataParser(
        settings={
            "DATE_ORDER": _find_date_order(dated_rows),
            "TIMEZONE": "UTC",
            "RETURN_AS_TIMEZONE_AWARE": True,
            "STRICT_PARSING": True,
            "PARSERS": ["absolute-time"],
        }
    )
    timestamps = {}
    for key, row in rows_by_key.items():
        created = parser.get_date_data(row.get_text("created")[:100]).date_obj
        if created is None:
            raise row.make_error("created", "is not a date", _DATE_HINT)
        timestamps[key] = int(created.timestamp())
    return timestamps


def _find_date_order(rows: Sequence[CsvRow]) -> str:
    """Return the order of the numeric dates in `rows`. A date such as 31/01 disambiguates 01/02."""
    order, ambiguous_row = None, None
    for row in rows:
        match = _NUMERIC_DATE.match(row.get_text("created"))
        first, second = map(int, match.groups()) if match else (0, 0)
        if max(first, second) > 12 or (match and "." in match[0]):
            row_order = "MDY" if second > 12 else "DMY"
            if order not in (None, row_order):
                raise row.make_error(
                    "created", "is not a date in the order of the preceding rows", _DATE_HINT
                )
            order = row_order
        elif first != second:
            ambiguous_row = ambiguous_row or row
    if ambiguous_row and not order:
        raise ambiguous_row.make_error(
            "created", "is ambiguous: it could start with the day or the month", _DATE_HINT
        )
    return order or "DMY"
