"""Aligned columns and wrapped paragraphs in plain text."""

import textwrap
from collections.abc import Sequence

from foreshock.formatters.terminal import escape_text, get_terminal_width


def format_columns(rows: Sequence[Sequence[str]], left_aligned_count: int = 1) -> str:
    """Align `rows`: `left_aligned_count` columns left, the others right. Empty columns are dropped."""
    cells_by_column = [
        [escape_text(cell) for cell in column] for column in zip(*rows, strict=True) if any(column[1:])
    ]
    padded = [
        [f"{cell:{'<' if index < left_aligned_count else '>'}{max(map(len, column))}}" for cell in column]
        for index, column in enumerate(cells_by_column)
    ]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def format_paragraph(text: str, label: str = "") -> str:
    """Wrap `text` to the terminal's width after the prefix `label`, with a hanging indent."""
    lines = textwrap.wrap(
        escape_text(text), get_terminal_width() - len(label), break_on_hyphens=False, break_long_words=False
    )
    # Wrapping can move `::` to the start of a line, where it is a CI log command.
    return label + f"\n{' ' * len(label)}".join(map(escape_text, lines))
