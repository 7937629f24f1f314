"""Backtests one mined repository, and builds the tables, training sample and summary of its result."""

from dataclasses import replace
from io import BytesIO

import polars as pl

from foreshock.datasets.export import export_links, export_rows
from foreshock.evaluation.backtest_runner import run_backtest
from foreshock.evaluation.results import EvaluationResult
from foreshock.fleet.messages import JobResult, ResultManifest, TableName, encode_sample
from foreshock.fleet.records import RepositorySummary
from foreshock.fleet.repository_specs import RepositorySpec
from foreshock.models.serialization import serialize_state
from foreshock.reporting.report import get_latest_model, list_levels, list_warnings, select_recent_commits
from foreshock.session.snapshot import HistorySnapshot
from foreshock.training.pool_samples import sample_repository

PREDICTIONS_SCHEMA = pl.Schema(
    {
        "level": pl.String(),
        "commit": pl.String(),
        "file": pl.String(),
        "block": pl.String(),
        "landed_at": pl.Datetime("ms", "UTC"),
        "defective": pl.Int8(),
        "reviewable": pl.Int8(),
        "risk": pl.Float64(),
        "percentile": pl.Float64(),
        "size": pl.Float64(),
    }
)


def analyze_repository(
    snapshot: HistorySnapshot, repository: RepositorySpec, fingerprint: str, host: str
) -> JobResult:
    """Backtest and export `snapshot` of `repository`. The manifest records `fingerprint` and `host`."""
    datasets = snapshot.datasets
    results = {level: run_backtest(snapshot, level=level) for level in list_levels(datasets)}
    frames = [result.predictions.with_columns(level=pl.lit(level)) for level, result in results.items()]
    predictions = pl.concat([PREDICTIONS_SCHEMA.to_frame(), *frames], how="diagonal_relaxed")
    tables: dict[TableName, pl.DataFrame] = {
        "commits": export_rows(datasets, "commit"),
        "blocks": export_rows(datasets, "block"),
        "links": export_links(datasets),
        "predictions": predictions.select(PREDICTIONS_SCHEMA.names()).cast(PREDICTIONS_SCHEMA),
    }
    sample = sample_repository(datasets)
    defect_count = max(
        int(training_set.defective.sum())
        for name, training_set in sample.training_sets.items()
        if name not in ("file", "line")
    )
    summary = _summarize_repository(snapshot, repository.name, results.get("commit"), results.get("block"))
    repository_key = pl.lit(repository.key).alias("repository")
    return JobResult(
        ResultManifest(summary, fingerprint, host, defect_count),
        {name: _encode_parquet(table.select(repository_key, pl.all())) for name, table in tables.items()},
        serialize_state(encode_sample(sample)),
    )


def _summarize_repository(
    snapshot: HistorySnapshot,
    name: str,
    commit_result: EvaluationResult | None,
    block_result: EvaluationResult | None,
) -> RepositorySummary:
    dataset = snapshot.datasets.get_dataset("commit")
    recent_rows = dataset.rows.take(select_recent_commits(dataset))
    recent_risks = get_latest_model(snapshot, "commit").model.predict(recent_rows)
    summary = RepositorySummary(
        repository=name,
        status="updated",
        warning=" ".join(list_warnings(snapshot)) or None,
        tip=snapshot.context.tip,
        commits=snapshot.history.commit_count,
        new_commits=snapshot.new_commit_count,
        fixes=snapshot.history.count_fixes(),
        recent_risk=float(recent_risks.mean()) if len(recent_risks) else None,
    )
    if commit_result:
        model, interval = commit_result.models[0], commit_result.models[0].lead_interval
        summary = replace(
            summary,
            tested=commit_result.tested,
            defective=commit_result.defective,
            verdict=model.verdict,
            auc=model.measures.auc,
            size_auc=commit_result.size.measures.auc,
            lead_low=interval.low if interval else None,
            lead_high=interval.high if interval else None,
        )
    if block_result:
        model, baseline = block_result.models[0], block_result.size
        summary = replace(
            summary,
            block_verdict=model.verdict,
            block_auc=model.measures.auc,
            block_size_auc=baseline.measures.auc,
        )
    return summary


def _encode_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := BytesIO())
    return buffer.getvalue()
