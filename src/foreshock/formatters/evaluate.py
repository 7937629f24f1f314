"""The timing table that `evaluate` appends to its text output."""

from foreshock.evaluation.results import EvaluationResult
from foreshock.formatters.columns import format_columns


def render_timings(result: EvaluationResult) -> str:
    """Render the training and prediction time of each model in `result`."""
    rows = [
        [model.model, f"{model.train_seconds:,.1f} s", f"{model.predict_seconds:,.2f} s"]
        for model in result.models
    ]
    return format_columns([["time of one run", "training", "predicting"], *rows])
