"""The output formats of `score`. A formatter's module is imported only when it is selected."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from foreshock.scoring.records import Assessment

ScoreFormat = Literal["text", "json", "markdown", "sarif", "github", "gitlab", "gnu"]

SCORE_FORMATTERS: dict[ScoreFormat, str] = {
    "text": "foreshock.formatters.text:render_text",
    "json": "foreshock.formatters.json:render_json_document",
    "markdown": "foreshock.formatters.markdown:render_markdown",
    "sarif": "foreshock.formatters.sarif:render_sarif",
    "github": "foreshock.formatters.github:render_workflow_step",
    "gitlab": "foreshock.formatters.gitlab:render_code_quality",
    "gnu": "foreshock.formatters.gnu:render_gnu",
}


def get_score_formatter(name: ScoreFormat) -> Callable[[Assessment], str]:
    """Import the function that renders an assessment in the format `name`, with a trailing newline."""
    formatter: Callable[[Assessment], str] = resolve_name(SCORE_FORMATTERS[name])
    return formatter
