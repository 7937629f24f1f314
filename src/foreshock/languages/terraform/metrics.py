"""The raw code metrics of a block, which the `features` package aggregates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log2
from typing import NamedTuple

MIN_VECTORIZED_LENGTH = 250


class AttributeCounts[Count](NamedTuple):
    """The counts of one attribute, or for a block, a sequence of each count with one entry per attribute."""

    comparisons: Count
    logical_operators: Count
    arithmetic_operators: Count
    conditions: Count
    loops: Count
    complexity: Count
    calls: Count
    index_accesses: Count
    splats: Count
    references: Count
    names: Count
    tuples: Count
    objects: Count
    templates: Count
    heredocs: Count
    literals: Count
    tokens: Count
    entropy: Count


class ExpressionItems(NamedTuple):
    """The expressions in an attribute or block, with one list entry per occurrence."""

    strings: list[str]
    heredoc_line_counts: list[int]
    object_entry_counts: list[int]
    tuple_element_counts: list[int]
    argument_counts: list[int]
    function_names: list[bytes]
    dependency_kinds: list[str]
    """The kind of each reference's target, such as `variable`, `resource` or `each`."""


class BlockMetrics(NamedTuple):
    """The raw code metrics of a top-level block, including its nested blocks."""

    per_attribute: AttributeCounts[Sequence[float]]
    items: ExpressionItems
    nested_block_line_counts: list[int]
    dynamic_block_count: int
    meta_argument_count: int
    explicit_dependency_count: int
    provider_reference_count: int
    type_constructors: list[bytes]
    """The subset of `items.function_names` that construct a type, as in `type = list(string)`."""
    has_description: bool
    descriptions: list[bytes]
    token_count: int
    line_count: int
    code_line_count: int
    blank_or_comment_line_count: int
    stripped_text: str
    """The text without comments and whitespace."""


def compute_entropy(text: str) -> float:
    """Return the Shannon entropy of `text` in bits per character."""
    if not text:
        return 0.0
    return log2(len(text)) - sum([count * log2(count) for count in _count_characters(text)]) / len(text)


def _count_characters(text: str) -> Iterable[int]:
    if len(text) < MIN_VECTORIZED_LENGTH or not text.isascii():
        return Counter(text).values()
    # Imported here because a mining worker needs NumPy for nothing else.
    import numpy as np

    return filter(None, np.bincount(np.frombuffer(text.encode(), np.uint8)).tolist())
