"""Writes the rule reference of docs/reference/findings.md from the rules' declarations.

The text before `## Rules` and from `## Measurements` on is kept.
"""

import textwrap
from pathlib import Path

from foreshock.findings.registry import RULES

PAGE_PATH = Path(__file__).parent.parent / "docs" / "reference/findings.md"
FIRST_HEADING = "\n## Rules\n"
NEXT_HEADING = "\n## Measurements\n"


def render_reference() -> str:
    rows = [f"| [`{rule.id}`](#{rule.id}) | {rule.severity} | {rule.summary} |" for rule in RULES.values()]
    parts = ["\n".join(["| Rule | Severity | Reports |", "|---|---|---|", *rows])]
    for rule in RULES.values():
        paragraphs = (rule.meaning, f"**Remedy.** {rule.remedy}")
        parts += [
            f"### {rule.id}",
            *(textwrap.fill(text, 110, break_on_hyphens=False) for text in paragraphs),
        ]
    return "\n\n".join(parts)


def render_page() -> str:
    page = PAGE_PATH.read_text(encoding="utf-8")
    introduction, measurements = page[: page.index(FIRST_HEADING)], page[page.index(NEXT_HEADING) :]
    return f"{introduction}{FIRST_HEADING}\n{render_reference()}\n{measurements}"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
