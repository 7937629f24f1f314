"""The result of `backtest` or `evaluate` as text."""

from foreshock.evaluation.bootstrap import MIN_BOOTSTRAP_COMMITS, ConfidenceInterval
from foreshock.evaluation.metrics import LARGE_COMMIT_THRESHOLD, MIN_DEFECT_COUNT, TOP_LINE_COUNT, Metrics
from foreshock.evaluation.results import EvaluationResult, ModelResult
from foreshock.formatters.columns import format_columns, format_paragraph
from foreshock.formatters.phrases import format_count
from foreshock.formatters.rule_rates import render_rule_rates

MAX_DISPLAYED_FEATURES = 10
SIZE_NAMES = {"line_length": "longest line first"}
VERDICT_PHRASES = {
    "beats-size": "beats size here",
    "level-with-size": "does not clearly beat size here",
    "behind-size": "does worse than size here",
    "too-few-defects": "cannot be told from size here",
}


def render_evaluation(result: EvaluationResult) -> str:
    """Render `result` as the best model's verdict, followed by metric tables and notes."""
    measured = [model for model in result.models if model.lead is not None]
    best_model = max(measured, key=lambda model: model.lead or 0, default=result.models[0])
    sections = [
        format_paragraph(format_verdict(result, best_model)),
        format_paragraph(_describe_test_set(result)),
    ]
    if measured:
        sections += (
            [_render_line_table(result)]
            if result.headline == "top_lines"
            else [_render_ranking_table(result), _render_effort_table(result)]
        )
        sections += [
            _describe_drift(result),
            _render_gate_table(result, best_model),
            *map(_render_importance_table, result.models),
        ]
    sections.append(render_rule_rates(result.findings))
    sections += map(format_paragraph, result.notes)
    return "\n\n".join(filter(None, [*sections, format_paragraph(_describe_setup(result))]))


def format_verdict(result: EvaluationResult, model: ModelResult) -> str:
    """Format the comparison of `model` with the size baseline of `result`."""
    if model.lead is None:
        return _describe_insufficient_data(result)
    model_value, baseline_value = (
        getattr(metrics, result.headline) for metrics in (model.measures, result.size.measures)
    )
    comparison = f"AUC {model_value:.3f} against {baseline_value:.3f}"
    if result.headline == "top_lines":
        comparison = (
            f"a defective line is in the top {TOP_LINE_COUNT} for {model_value:.0%} of commits, against "
            f"{baseline_value:.0%}"
        )
    uncertainty = (
        f"The lead is {model.lead:+.3f} (95% interval {_format_interval(model.lead_interval, '+.3f')})."
        if model.lead_interval
        else f"The defects lie in {format_count(result.defective_commits, 'commit')}, "
        f"and an interval needs {MIN_BOOTSTRAP_COMMITS}."
    )
    return (
        f"The model {_format_model_name(model)} {VERDICT_PHRASES[model.verdict]}: {comparison} for "
        f"{_format_size_name(result)}. {uncertainty}"
    )


def _describe_insufficient_data(result: EvaluationResult) -> str:
    if result.headline == "top_lines":
        counts = (
            f"{format_count(result.defective_commits, 'defective commit')} of over "
            f"{LARGE_COMMIT_THRESHOLD} added lines"
        )
        return f"Too few defects to measure: {counts}, and it takes {MIN_DEFECT_COUNT}."
    counts = (
        f"{result.defective:,} of {format_count(result.tested, f'tested {result.setup.level}')} "
        "proved defective"
    )
    qualifier = " in one fold" if len(result.folds) > 1 and not result.pooled else ""
    if result.defective == result.tested > 0:
        return f"Nothing to measure: {counts}, so there is no clean one to compare."
    return f"Too few defects to measure: {counts}, and it takes {MIN_DEFECT_COUNT}{qualifier}."


def _describe_test_set(result: EvaluationResult) -> str:
    setup = result.setup
    noun = f"reviewable {setup.level}" if setup.population == "reviewable" else setup.level
    tested = f"{format_count(result.tested, noun)}, {result.defective:,} defective"
    if setup.level == "block":
        tested += f" (in {format_count(result.defective_commits, 'commit')})"
    if setup.level == "line":
        tested += (
            f"; measured on {format_count(result.defective_commits, 'commit')} of over "
            f"{LARGE_COMMIT_THRESHOLD} added lines"
        )
    folds = ""
    if len(result.folds) > 1:
        folds = f", over {len(result.folds)} {'checkpoints' if result.pooled else 'folds'}"
    runs = f" Figures are means of {setup.runs} runs." if setup.runs > 1 else ""
    return f"Tested ({setup.protocol}{folds}): {tested}.{runs}"


def _render_ranking_table(result: EvaluationResult) -> str:
    ranked = len(result.models) > 1

    def format_cells(metrics: Metrics, model: ModelResult | None = None) -> list[str]:
        ranks = model.ranks if model and ranked else {}
        return [
            _format_number(getattr(metrics, name))
            + (f" ({ranks[name]})" if name in ranks else " " * 4 * has_ranks)
            for name in ("mcc", "g_mean", "auc")
        ]

    has_ranks = ranked and any(model.ranks for model in result.models)
    size = result.size
    rows = [["model", "MCC", "G-mean", "AUC", "95% interval", "lead", "95% interval"]]
    rows += [
        [
            _format_model_name(model),
            *format_cells(model.measures, model),
            _format_interval(model.interval),
            *_format_difference(model),
        ]
        for model in result.models
    ]
    rows.append(
        [
            f"best size ({_format_size_name(result)})",
            *format_cells(size.measures),
            _format_interval(size.interval),
            "",
            "",
        ]
    )
    return format_columns(rows) + (
        "\nIn brackets: Scott-Knott ESD ranks, 1 for the best." if has_ranks else ""
    )


def _render_effort_table(result: EvaluationResult) -> str:
    def format_cells(metrics: Metrics) -> list[str]:
        recalls = (metrics.found_in_top_changes, metrics.found_in_lines)
        return [
            *map(_format_number, (metrics.average_precision, metrics.brier, metrics.calibration_error)),
            *map(_format_percentage, recalls),
        ]

    rows = [
        ["", "average", "", "calibration", "found in top", "found in 20%"],
        ["model", "precision", "Brier", "error", f"10% of {result.setup.level}s", "of lines"],
        *([_format_model_name(model), *format_cells(model.measures)] for model in result.models),
        [f"best size ({_format_size_name(result)})", *format_cells(result.size.measures)],
        ["smallest first", "", "", "", "", _format_percentage(result.size.smallest_first)],
    ]
    return (
        f"{format_columns(rows)}\nFor 20% of changed lines, changes are read by falling risk per "
        "changed line."
    )


def _render_line_table(result: EvaluationResult) -> str:
    size = result.size
    rows = [["model", f"in top {TOP_LINE_COUNT}", "95% interval", "lead", "95% interval"]]
    rows += [
        [
            _format_model_name(model),
            _format_number(model.measures.top_lines),
            _format_interval(model.interval),
            *_format_difference(model),
        ]
        for model in result.models
    ]
    rows.append(
        [
            _format_size_name(result),
            _format_number(size.measures.top_lines),
            _format_interval(size.interval),
            "",
            "",
        ]
    )
    rows.append(["random order", _format_number(size.random_order), "", "", ""])
    return format_columns(rows)


def _describe_drift(result: EvaluationResult) -> str:
    old, recent = (
        {model.model: model for model in result.models if model.trained_on == age}
        for age in ("old", "recent")
    )
    sentences = []
    for name in old:
        old_value, recent_value = (
            getattr(model.measures, result.headline) for model in (old[name], recent[name])
        )
        ranks = [model.ranks.get(result.headline) for model in (old[name], recent[name])]
        conclusion = "recent rows teach it more" if recent_value > old_value else "old rows teach it more"
        if old_value == recent_value or (ranks[0] and ranks[0] == ranks[1]):
            conclusion = "the age of its training rows makes no difference"
        sentences.append(
            format_paragraph(f"{name}: {conclusion} ({recent_value:.3f} on recent, {old_value:.3f} on old).")
        )
    return "\n".join(sentences)


def _render_gate_table(result: EvaluationResult, model: ModelResult) -> str:
    if result.setup.level != "commit" or not model.thresholds:
        return ""
    rows = [["--fail-above", "commits stopped", "defects caught", "of those stopped, defective"]]
    rows += [
        [
            str(outcome.percentile),
            f"{outcome.stopped:,} {outcome.stopped / result.tested:5.0%}",
            f"{outcome.caught:,} {outcome.caught / result.defective:5.0%}",
            _format_percentage(outcome.caught / outcome.stopped if outcome.stopped else None),
        ]
        for outcome in model.thresholds
    ]
    commits = "reviewable commits" if result.setup.population == "reviewable" else "commits"
    heading = f"What a gate on {_format_model_name(model)} would have done to single {commits}:"
    return f"{format_paragraph(heading)}\n{format_columns(rows)}"


def _render_importance_table(model: ModelResult) -> str:
    rows = [
        [entry.feature, f"{entry.auc_drop:z.3f}", str(entry.rank)]
        for entry in model.importance[:MAX_DISPLAYED_FEATURES]
    ]
    return format_columns(
        [[f"what drives {_format_model_name(model)}", "AUC lost if shuffled", "rank"], *rows]
    )


def _describe_setup(result: EvaluationResult) -> str:
    setup = result.setup
    refs = ", ".join(f"{name} at {commit[:12]}" for name, commit in setup.refs.items())
    return (
        f"foreshock {result.versions.get('foreshock', '')}; {refs}; profile {setup.profile}; "
        f"labels {setup.labels}; seed {setup.seed}"
    )


def _format_model_name(model: ModelResult) -> str:
    return f"{model.model} ({model.trained_on})" if model.trained_on else model.model


def _format_size_name(result: EvaluationResult) -> str:
    return SIZE_NAMES.get(result.size.feature, result.size.feature.replace("_", " "))


def _format_difference(model: ModelResult) -> list[str]:
    return [_format_number(model.lead, "+.3f"), _format_interval(model.lead_interval, "+.3f")]


def _format_interval(interval: ConfidenceInterval | None, format_spec: str = ".3f") -> str:
    return f"{interval.low:{format_spec}} to {interval.high:{format_spec}}" if interval else ""


def _format_number(value: float | None, format_spec: str = ".3f") -> str:
    return "" if value is None else format(value, format_spec)


def _format_percentage(value: float | None) -> str:
    return _format_number(value, ".0%")
