"""`foreshock backtest --level symbol`."""

from typing import TYPE_CHECKING

from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock.api.project import Project


def print_symbol_backtest(
    project: Project, szz: str | None, seed: int, format: str, inapplicable_options: dict[str, object]
) -> None:
    """Print the symbol back-test of `project`. Raise if any of `inapplicable_options` has a true value."""
    from foreshock.formatters.json import render_json
    from foreshock.formatters.symbol_backtest import render_symbol_backtest

    if option := next((option for option, value in inapplicable_options.items() if value), None):
        raise ForeshockError(
            f"{option} does not apply to --level symbol, which tests the pretrained ranker",
            "omit it; `foreshock export symbols` writes each symbol's share and label",
        )
    result = project.backtest_symbols(szz=szz, seed=seed)
    print(render_json(result) if format == "json" else render_symbol_backtest(result))
