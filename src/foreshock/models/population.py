"""The reviewable population: people's changes that add production code. Only those can become defective."""

from typing import Literal

from foreshock.models.rows import BoolArray, Rows

Population = Literal["reviewable", "all"]


def get_reviewable_mask(rows: Rows) -> BoolArray:
    """Mark the `rows` that add substantive lines of production code and whose author is not a bot."""
    if rows.level == "commit":
        return (rows.column("fresh_code_lines") > 0) & ~(rows.column("is_bot") > 0)
    is_reviewable = (rows.column("file_is_code") > 0) & ~(rows.column("commit_is_bot") > 0)
    return is_reviewable & (rows.column("fresh_lines") > 0) if rows.level == "block" else is_reviewable
