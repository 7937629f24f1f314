"""The table that `--predictions` writes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foreshock.evaluation.runner import EvaluationData, ModelRuns
from foreshock.evaluation.test_set import TestSet, concatenate_predictions


def build_prediction_table(
    data: EvaluationData, test_set: TestSet, model_runs: Sequence[ModelRuns], size_feature: str
) -> pl.DataFrame:
    """Build a row for each model in `model_runs` and each row of `data` in `test_set`.

    The column `size` holds `size_feature`. Only the first run is included: a mean over runs would be an
    ensemble, which scores better than the model.
    """
    indices, commit_indices, sizes = test_set.row_indices, test_set.commit_indices, test_set.sizes
    lines_added = (
        np.bincount(commit_indices)[commit_indices] if test_set.is_line_level else sizes["lines_added"]
    )
    shared_columns = pl.DataFrame(
        {
            "fold": pl.Series(list(test_set.folds), dtype=pl.String).gather(test_set.fold_indices),
            "commit": _to_series(data.rows.commits[indices]),
            **{name: _to_series(column[indices]) for name, column in data.location_columns.items()},
            "landed_at": pl.Series(data.rows.landed_at[indices] * 1000)
            .cast(pl.Int64, strict=False)
            .cast(pl.Datetime("ms", "UTC")),
            "defective": pl.Series(data.defective[indices], dtype=pl.Int8).set(
                pl.Series(~test_set.is_labeled), None
            ),
            "reviewable": pl.Series(test_set.is_reviewable, dtype=pl.Int8),
            "lines_added": lines_added.astype(np.int64),
            **({} if test_set.is_line_level else {"churn": sizes["churn"].astype(np.int64)}),
            "size": sizes[size_feature],
        }
    )
    tables = []
    for model in model_runs:
        first_run = concatenate_predictions(model.runs[0])
        table = shared_columns.select(
            pl.lit(model.spec.name).alias("model"),
            pl.all(),
            risk=pl.Series(first_run.risk),
            flagged=pl.Series(first_run.flagged, dtype=pl.Int8),
        )
        if first_run.percentile is not None:
            table = table.with_columns(percentile=pl.Series(first_run.percentile))
        tables.append(table.with_columns(fold=pl.lit(model.trained_on)) if model.trained_on else table)
    return pl.concat(tables)


def select_reviewable_rows(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `predictions` in the reviewable population."""
    return predictions.filter(reviewable=1)


def _to_series(column: NDArray[Any]) -> pl.Series:
    if column.dtype != object:
        return pl.Series(column)
    # Polars requires valid Unicode, and a path may contain surrogate escapes.
    return pl.Series([text.encode(errors="backslashreplace").decode() for text in column], dtype=pl.String)
