"""Runs a backtest, and adds the rates of the findings' rules."""

from dataclasses import replace
from functools import partial
from typing import Any

from foreshock.evaluation.backtest_runner import run_backtest
from foreshock.evaluation.results import EvaluationResult
from foreshock.evaluation.rolling import is_cacheable
from foreshock.findings.rule_rates import measure_rule_rates
from foreshock.models.registry import DEFAULT_MODEL, ModelSpec
from foreshock.session.snapshot import HistorySnapshot


def run_backtest_with_rules(snapshot: HistorySnapshot, **options: Any) -> EvaluationResult:
    """Return the result of `run_backtest` with `options`. Rules are replayed only in a test of commits."""
    models, settings = options["models"] or DEFAULT_MODEL, options["settings"] or {}
    names = [models] if isinstance(models, str) else list(models)
    compute = partial(_compute_backtest, snapshot, options)
    if not all(is_cacheable(ModelSpec(name, settings)) for name in names):
        return compute()
    return snapshot.get_or_compute(
        EvaluationResult, options | {"models": names, "settings": dict(settings)}, compute
    )


def _compute_backtest(snapshot: HistorySnapshot, options: dict[str, Any]) -> EvaluationResult:
    result = run_backtest(snapshot, **options)
    if result.setup.level != "commit":
        return result
    rates = measure_rule_rates(snapshot.datasets, snapshot.context.store_directory, snapshot.reporter)
    return replace(result, findings=rates)
