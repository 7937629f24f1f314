"""The table of `backtest` that shows how often each rule fired."""

from foreshock.findings.records import RuleRates
from foreshock.formatters.columns import format_columns, format_paragraph
from foreshock.formatters.phrases import format_count


def render_rule_rates(rates: RuleRates | None) -> str:
    """Render `rates` beside the base rate of fixes, or return an empty string if there are none."""
    if rates is None:
        return ""
    window = f"the last {format_count(rates.replayed_count, 'commit')}"
    if not rates.rules:
        return format_paragraph(f"No rule would have reported a warning or an error in {window}.")

    def format_row(name: str, severity: str, commit_count: int, defective_count: int) -> list[str]:
        return [
            name,
            severity,
            f"{commit_count:,} ({commit_count / rates.commit_count:.1%})",
            f"{defective_count:,} ({defective_count / commit_count:.1%})",
        ]

    rows = [
        ["Rule", "Severity", "Commits", "A fix followed"],
        *(
            format_row(rate.rule, rate.severity, rate.commit_count, rate.defective_count)
            for rate in rates.rules
        ),
        format_row("Any change to code", "", rates.commit_count, rates.defective_count),
    ]
    heading = format_paragraph(f"Findings in {window} (`export findings` lists those of all commits):")
    return f"{heading}\n{format_columns(rows, 2)}"
