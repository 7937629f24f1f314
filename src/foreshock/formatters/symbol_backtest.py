"""Renders the result of `backtest --level symbol` as text."""

from foreshock.evaluation.symbol_backtest import MIN_CHANGED_SYMBOLS, RankingResult, SymbolBacktest
from foreshock.formatters.columns import format_columns, format_paragraph


def render_symbol_backtest(result: SymbolBacktest) -> str:
    """Render a verdict against the best size baseline of `result`, and a row for each ranking."""
    model, *size_baselines, _ = result.rankings
    baseline = max(size_baselines, key=lambda ranking: ranking.top_1)
    verdict = "cannot be told apart from size"
    if (interval := baseline.lead_interval) and not interval.low <= 0 <= interval.high:
        verdict = "beats size" if interval.low > 0 else "loses to size"
    summary = (
        f"The symbol ranking {verdict} here: its first symbol holds a defective line in "
        f"{model.top_1:.0%} of commits, against {baseline.top_1:.0%} for size."
    )
    population = f"Tested: {result.commit_count:,} defective commits of {MIN_CHANGED_SYMBOLS}+ symbols."
    header = ("ranking", "first", "first three", "model's lead", "95% interval")
    table = format_columns([header, *(_format_row(ranking, model) for ranking in result.rankings)])
    return "\n\n".join([format_paragraph(summary), population, table])


def _format_row(ranking: RankingResult, model: RankingResult) -> tuple[str, ...]:
    lead = "" if ranking is model else f"{model.top_1 - ranking.top_1:+.1%}"
    interval = ranking.lead_interval
    interval_text = f"{interval.low:+.1%} to {interval.high:+.1%}" if interval else ""
    return ranking.name, f"{ranking.top_1:.1%}", f"{ranking.top_3:.1%}", lead, interval_text
