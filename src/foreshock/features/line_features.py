"""Features of a substantive added line. They are computed from the diff on demand, and not stored."""

import re
from dataclasses import dataclass

from foreshock.features.declaration import Feature
from foreshock.git.records import Hunk


@dataclass(slots=True)
class LineContext:
    """The input of the line features. `text` and `stripped_text` are truncated for a long line."""

    file_index: int
    number: int
    text: bytes
    stripped_text: bytes
    """The line without comments and whitespace."""
    character_count: int
    identifiers: list[bytes]
    hunk: Hunk
    hunk_age_days: float
    file_line_count: int
    """The file's old line count plus its added lines."""
    occurrence_count: int
    novelty: float
    rarity: float = 0.0


def _declare_keyword_indicator(feature_id: str, predicate: str, keywords: str) -> Feature[LineContext]:
    """Declare a feature that is 1 if a line's first identifier is one of the space-separated `keywords`."""
    keyword_set = frozenset(keywords.encode().split())
    return Feature(
        feature_id,
        "line",
        f"1 if it {predicate}",
        lambda line: bool(line.identifiers) and line.identifiers[0] in keyword_set,
    )


def _declare_match_count(feature_id: str, description: str, pattern: bytes) -> Feature[LineContext]:
    find_matches = re.compile(pattern).findall
    return Feature(feature_id, "line", description, lambda line: len(find_matches(line.stripped_text)))


LINE_FEATURES: tuple[Feature[LineContext], ...] = (
    Feature("line_length", "size", "Characters, excluding whitespace", lambda line: line.character_count),
    Feature("words", "size", "Identifiers and keywords", lambda line: len(line.identifiers)),
    Feature(
        "indentation",
        "line",
        "Columns of indentation",
        lambda line: len(text := line.text.expandtabs(4)) - len(text.lstrip()),
    ),
    Feature("repeats", "line", "Occurrences of the line in the commit", lambda line: line.occurrence_count),
    Feature(
        "rarity",
        "line",
        "Sum over its identifiers of 1 / the commit's lines with that identifier",
        lambda line: line.rarity,
    ),
    Feature(
        "novelty",
        "line",
        "Fraction of its identifiers absent from its hunk's deleted lines",
        lambda line: line.novelty,
    ),
    Feature("hunk_added", "line", "Lines that its hunk adds", lambda line: line.hunk.new_count),
    Feature("hunk_deleted", "line", "Lines that its hunk deletes", lambda line: line.hunk.old_count),
    Feature(
        "hunk_place",
        "line",
        "Relative position in its hunk, from 0 to 1",
        lambda line: (line.number - line.hunk.new_start) / line.hunk.new_count,
    ),
    Feature(
        "file_place",
        "line",
        "Relative position in its file",
        lambda line: line.number / line.file_line_count,
    ),
    Feature(
        "hunk_age_days",
        "lineage",
        "Age in days of the line that its hunk replaces or follows",
        lambda line: line.hunk_age_days,
    ),
    Feature(
        "last_character", "line", "Byte value of its last character", lambda line: line.stripped_text[-1]
    ),
    _declare_keyword_indicator(
        "is_branch", "tests a condition", "if elif elsif unless while case switch when"
    ),
    _declare_keyword_indicator("is_loop", "starts a loop", "for foreach for_each count"),
    _declare_keyword_indicator("is_return", "returns or raises", "return raise throw yield"),
    _declare_keyword_indicator("is_import", "imports", "import from include require use using package"),
    _declare_keyword_indicator(
        "is_definition",
        "starts a definition",
        "def class function func fn struct resource variable output module data public private static",
    ),
    _declare_keyword_indicator(
        "is_plain_flow", "is unconditional control flow", "else try finally break continue pass end"
    ),
    _declare_match_count("calls", "Opening parentheses", rb"\("),
    _declare_match_count("arguments", "Commas", rb","),
    _declare_match_count("member_accesses", "Dots and arrows", rb"\.|->"),
    _declare_match_count("indexes", "Opening brackets", rb"\["),
    _declare_match_count("assignments", "Equals signs outside comparison operators", rb"(?<![=!<>])=(?!=)"),
    _declare_match_count("comparisons", "Comparisons and logic", rb"[=!<>]=|&&|\|\||\?|!"),
    _declare_match_count("arithmetic", "Arithmetic signs", rb"[-+*/%](?!>)"),
    _declare_match_count("numbers", "Numbers", rb"\b\d+"),
    _declare_match_count("quotes", "Quotation marks", rb"[\"']"),
    _declare_match_count("logging", "Logging and printing keywords", rb"(?i)log|print|debug|warn"),
)
