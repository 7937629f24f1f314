"""Reads the CSV inputs of `evaluate`: labels by commit, and extra features by commit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.io.csv_reader import CsvRow, read_csv_file

SplitSetting = Literal["given", "cv", "short", "long"]
SPLIT_SETTINGS: tuple[SplitSetting, ...] = get_args(SplitSetting)
COLUMN_ALIASES = {
    "commit": ("commit", "commit_id", "commit_hash", "commit_sha", "sha", "hash"),
    "buggy": ("buggy", "defective", "is_buggy", "bug", "label"),
}
IS_TEST_SPLIT = {
    "train": False,
    "training": False,
    "valid": False,
    "validation": False,
    "test": True,
    "testing": True,
}
METADATA_COLUMNS = ("", "commit", "split", "period", "repo", "repository", "project", "landed_at")
NON_FEATURE_COLUMNS = frozenset(("buggy", *COLUMN_ALIASES["buggy"], *METADATA_COLUMNS))
"""A feature file is often also the label file. These columns would leak the label or the date."""
MAX_FLOAT32 = float(np.finfo(np.float32).max)


class LabelRow(NamedTuple):
    """A parsed `row` of a label file. `defective` is None if its label is empty."""

    row: CsvRow
    commit: str
    """The id as written, which may be abbreviated."""
    defective: bool | None
    partition: float
    """The period; for `given`, 1 on a test row and 0 on a training row; for `cv`, 0."""


@dataclass(frozen=True)
class LabelFile:
    """The `labels` of the file `name`, partitioned according to `setting`."""

    name: str
    setting: SplitSetting
    labels: Sequence[LabelRow]


@dataclass(frozen=True)
class FeatureFile:
    """The `rows` of the file `name`. `columns` lists its numeric features, `ignored` the other columns."""

    name: str
    columns: tuple[str, ...]
    ignored: tuple[str, ...]
    rows: Sequence[CsvRow]

    def parse_values(self, row: CsvRow) -> list[float]:
        """Parse the features of `row`, clamped to the float32 range. An empty cell becomes NaN."""
        numbers = (row.get_number(column) for column in self.columns)
        return [
            math.nan if number is None else max(-MAX_FLOAT32, min(number, MAX_FLOAT32)) for number in numbers
        ]


def read_labels(path: Path, setting: str | None = None) -> LabelFile:
    """Read the label file at `path`.

    `setting` defaults to `given` if it has a `split` column, to `long` if it has `period`, and else to `cv`.
    """
    table = read_csv_file(path, ("commit", "buggy"), COLUMN_ALIASES)
    if setting is None:
        setting = "given" if "split" in table.columns else "long" if "period" in table.columns else "cv"
    if setting not in SPLIT_SETTINGS:
        raise make_unknown_name_error("setting", setting, SPLIT_SETTINGS)
    column = {"given": "split", "cv": None}.get(setting, "period")
    if column and column not in table.columns:
        raise ForeshockError(
            f"{path} has no column {column!r}, which --setting {setting} needs", "add it, or use --setting cv"
        )
    if not table.rows:
        raise ForeshockError(f"{path} has no rows under its header", "add a row for each labelled commit")
    labels = [
        LabelRow(row, row.get_commit_id(), row.get_flag("buggy"), _parse_partition(row, column))
        for row in table.rows
    ]
    return LabelFile(path.name, setting, labels)


def _parse_partition(row: CsvRow, column: str | None) -> float:
    if column is None:
        return 0
    is_split = column == "split"
    partition = IS_TEST_SPLIT.get(row.get_text(column).lower()) if is_split else row.get_number(column)
    if partition is None:
        raise row.make_error(column, "is neither train nor test" if is_split else "is not a number")
    return float(partition)


def read_features(path: Path) -> FeatureFile:
    """Read the feature file at `path`. A column is a feature if it contains a number and is not metadata."""
    table = read_csv_file(path, ("commit",), COLUMN_ALIASES)
    candidates = [
        name for name in table.columns if name not in NON_FEATURE_COLUMNS and not name.startswith("label_")
    ]
    columns = tuple(name for name in candidates if any(_is_number(row, name) for row in table.rows))
    if not columns:
        raise ForeshockError(f"{path} has no column of numbers", "add a numeric column for each feature")
    ignored = tuple(name for name in table.columns if name not in (*columns, "commit"))
    return FeatureFile(path.name, columns, ignored, table.rows)


def _is_number(row: CsvRow, column: str) -> bool:
    try:
        return row.get_number(column) is not None
    except ForeshockError:
        return False
