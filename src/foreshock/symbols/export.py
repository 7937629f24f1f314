"""Exports the changed symbols of every commit as a data frame."""

import numpy as np
import polars as pl

from foreshock.datasets.export import make_datetime_series, make_text_series
from foreshock.datasets.loader import DatasetLoader
from foreshock.progress import ProgressReporter
from foreshock.symbols.dataset import iterate_commit_symbols
from foreshock.symbols.features import SYMBOL_COLUMNS
from foreshock.symbols.ranker import load_ranker, predict_shares


def export_symbols(datasets: DatasetLoader, cutoff: float, reporter: ProgressReporter) -> pl.DataFrame:
    """Return a row for each changed symbol and its label, as known at the timestamp `cutoff`."""
    history, ranker = datasets.history, load_ranker(datasets.root_commit_ids)
    blamed = datasets.load_blamed_origins("default", history.commit_count)
    commit_indices = [index for index, row in history.iterate_commit_rows() if row.node.landed_at <= cutoff]
    nodes, paths, symbols, numeric_rows = [], [], [], [np.empty((0, 2 + len(SYMBOL_COLUMNS)))]
    for commit in iterate_commit_symbols(datasets, commit_indices[::-1], reporter):
        rows = np.column_stack(
            [commit.find_fix_times(blamed), predict_shares(ranker, commit.values), commit.values]
        )
        numeric_rows.append(rows[[edit.symbol is not None for edit in commit.edits]])
        for edit in commit.edits:
            if edit.symbol:
                nodes.append(commit.change.node)
                paths.append(commit.change.files[edit.file_index].path)
                symbols.append(edit.symbol)
    numbers = np.vstack(numeric_rows)
    is_fixed = numbers[:, 0] <= cutoff
    columns = {
        "commit": make_text_series(node.id for node in nodes),
        "landed_at": make_datetime_series(np.array([node.landed_at for node in nodes], np.float64)),
        "file": make_text_series(paths),
        "symbol": make_text_series(symbol.name for symbol in symbols),
        "kind": make_text_series(symbol.kind for symbol in symbols),
        "start_line": pl.Series([symbol.start_line for symbol in symbols], dtype=pl.Int64),
        "end_line": pl.Series([symbol.end_line for symbol in symbols], dtype=pl.Int64),
        "defective": pl.Series(is_fixed.astype(np.int8)),
        "label_known_at": make_datetime_series(np.where(is_fixed, numbers[:, 0], np.nan)),
    }
    features = pl.from_numpy(
        numbers[:, 1:].astype(np.float32), schema=["share", *SYMBOL_COLUMNS], orient="row"
    )
    return pl.DataFrame(columns).hstack(features.fill_nan(None)).drop("is_top_level")
