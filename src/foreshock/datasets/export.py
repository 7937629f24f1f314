"""Exports features and labels as data frames."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from functools import cache

import numpy as np
import polars as pl

from foreshock.datasets.loader import DatasetLoader
from foreshock.errors import ForeshockError
from foreshock.git.records import decode_path, encode_path
from foreshock.history.line_origin import get_commit_index, get_line_number, get_revision_id
from foreshock.models.rows import FloatArray, Level

LINK_COLUMNS = {
    "fix": pl.String,
    "inducing": pl.String,
    "file": pl.String,
    "block": pl.String,
    "line": pl.Int64,
}


def export_rows(datasets: DatasetLoader, level: Level, cutoff: float = np.inf) -> pl.DataFrame:
    """Return the rows of `level` and their labels, as known at the timestamp `cutoff`."""
    dataset = datasets.get_dataset(level)
    rows, is_fixed = dataset.rows, dataset.fixed_at <= cutoff
    columns = {"commit": make_text_series(rows.commits), "landed_at": make_datetime_series(rows.landed_at)}
    if dataset.file is not None and dataset.block is not None:
        columns |= {"file": make_text_series(dataset.file), "block": make_text_series(dataset.block)}
        columns |= {"start_line": pl.Series(dataset.line), "end_line": pl.Series(dataset.end_line)}
    else:
        fix_indices = [index for index, _ in datasets.history.iterate_links()]
        columns["is_fix"] = pl.Series(np.isin(dataset.commit_index, fix_indices).astype(np.int8))
    columns["defective"] = pl.Series(is_fixed.astype(np.int8))
    columns["label_known_at"] = make_datetime_series(np.where(is_fixed, dataset.fixed_at, np.nan))
    features = pl.from_numpy(rows.values, schema=list(rows.columns), orient="row").fill_nan(None)
    counts = pl.col("lines_added", "lines_deleted", "churn", "fresh_lines", "fresh_characters").cast(pl.Int64)
    return pl.DataFrame(columns).hstack(features.with_columns(counts)).filter(rows.landed_at <= cutoff)


def export_links(datasets: DatasetLoader, cutoff: float = np.inf) -> pl.DataFrame:
    """Return a row for each line that a fix landed by the timestamp `cutoff` blames."""
    history, commits = datasets.history, datasets.walker.commits
    get_path = cache(history.get_path)
    blocks_by_revision: dict[int, list[tuple[int, int, str]]] = {}
    for _, rows in history.iterate_block_rows():
        for row in rows:
            block = row.start_line, row.end_line, decode_path(row.address)
            blocks_by_revision.setdefault(row.revision_id, []).append(block)

    def locate_origin(origin: int) -> tuple[str | None, str | None, int | None]:
        revision_id, line = get_revision_id(origin), get_line_number(origin)
        if not line:
            return None, None, None
        blocks = blocks_by_revision.get(revision_id, [])
        index = bisect_right(blocks, line, key=lambda block: block[0]) - 1
        address = escape_invalid_utf8(blocks[index][2]) if index >= 0 and line <= blocks[index][1] else None
        return escape_invalid_utf8(get_path(revision_id)), address, line

    records, timestamps = [], []
    for fix_index, links in reversed([*history.iterate_links()]):
        if links.landed_at > cutoff:
            continue
        for origin in np.frombuffer(links.origins_by_variant["default"], np.int64).tolist():
            records.append(
                (commits[fix_index].id, commits[get_commit_index(origin)].id, *locate_origin(origin))
            )
            timestamps.append(links.landed_at)
    frame = pl.DataFrame(records, schema=LINK_COLUMNS, orient="row")
    return frame.with_columns(label_known_at=make_datetime_series(np.array(timestamps, np.float64)))


def parse_cutoff(as_of: str | date | None) -> float:
    """Convert the date or time `as_of` to a timestamp. A date means its end, in UTC; None, infinity."""
    if as_of is None:
        return np.inf
    text = str(as_of)
    try:
        if len(text) > 10:
            cutoff = datetime.fromisoformat(text)
        else:
            cutoff = datetime.combine(date.fromisoformat(text), time.max)
    except ValueError as error:
        raise ForeshockError(f"cannot read the date {text!r}", "write it as 2024-03-31") from error
    return cutoff.replace(tzinfo=cutoff.tzinfo or UTC).timestamp()


def make_datetime_series(timestamps: FloatArray) -> pl.Series:
    return pl.Series(timestamps * 1000, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))


def make_text_series(texts: Iterable[str]) -> pl.Series:
    return pl.Series([escape_invalid_utf8(text) for text in texts], dtype=pl.String)


def escape_invalid_utf8(text: str) -> str:
    return text if text.isascii() else encode_path(text).decode(errors="backslashreplace")
