"""Content features of a commit's production code: how much of it is new, and which operations it adds."""

import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from foreshock.features.content.contexts import CommitContentContext
from foreshock.features.declaration import Feature

MAX_TEXT_BYTES = 8_000
"""Longer code is measured on a prefix of this length, and the counts are extrapolated."""
MAX_DICTIONARY_BYTES = 4_000
MAX_HUNKS = 60
MAX_HUNK_BYTES = 300

_NAME_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
_CONDITION = re.compile(rb"\n\}?(?:if|el(?:se)?if|while|unless)[^\n]*")
_JUMP = re.compile(rb"\n(?:return|goto|break|continue)")


class NoveltyContext(NamedTuple):
    """The added and deleted production code of a commit, in lower case and without whitespace."""

    added_text: bytes
    deleted_text: bytes
    scale: float
    """The length of all added code, divided by that of `added_text`."""
    insertion_sizes: list[int]
    """The substantive lines of each hunk that only inserts into an existing file."""
    distinct_edit_count: int


def build_novelty_context(commit: CommitContentContext) -> NoveltyContext:
    """Summarize the edits that `commit` makes to production code."""
    added_text = commit.code_text[:MAX_TEXT_BYTES].lower()
    if not added_text:
        return NoveltyContext(b"", b"", 0, [], 0)
    insertion_sizes, remaining_count = [], MAX_HUNKS
    edit_keys: set[bytes | frozenset[bytes]] = set()
    for file in commit.code_files:
        if not (file.added_code and file.diff.parent_files):
            continue
        for _, old_count, start, count, deleted, added in file.diff.hunks[:remaining_count]:
            if not (
                line_count := sum(map(file.added_code.__contains__, range(start + 1, start + count + 1)))
            ):
                continue
            remaining_count -= 1
            if old_count:
                new_names = _split_names(added[:MAX_HUNK_BYTES]) - _split_names(deleted[:MAX_HUNK_BYTES])
                edit_keys.add(frozenset(new_names))
            else:
                insertion_sizes.append(line_count)
                edit_keys.add(added[:MAX_HUNK_BYTES].strip())
    deleted_text = b"\n".join(
        [b"", *(line for file in commit.code_files for line in file.deleted_code.values())]
    )
    scale = len(commit.code_text) / len(added_text)
    return NoveltyContext(
        added_text, deleted_text[:MAX_TEXT_BYTES].lower(), scale, insertion_sizes, len(edit_keys)
    )


def _split_names(text: bytes) -> set[bytes]:
    return set(text.translate(_NAME_BYTES).split())


def _compute_compressed_size(context: NoveltyContext) -> float:
    if not context.added_text:
        return 0
    # Level 1, an 8 KB window and a small hash table keep the setup cheaper than the compression.
    compressor = zlib.compressobj(1, zlib.DEFLATED, -13, 4, zdict=context.deleted_text[:MAX_DICTIONARY_BYTES])
    return len(compressor.compress(context.added_text) + compressor.flush()) * context.scale


def _count_new_names(context: NoveltyContext) -> float:
    return len(_split_names(context.added_text) - _split_names(context.deleted_text)) * context.scale


def _count_new_conditions(context: NoveltyContext) -> float:
    conditions = set(_CONDITION.findall(context.added_text))
    return len(conditions.difference(_CONDITION.findall(context.deleted_text))) * context.scale


def _make_substring_counter(*substrings: bytes) -> Callable[[NoveltyContext], float]:
    return lambda context: sum(map(context.added_text.count, substrings)) * context.scale


NOVELTY_FEATURES: tuple[Feature[NoveltyContext], ...] = (
    Feature(
        "compressed_code_bytes",
        "size",
        "Size of `fresh_code_lines` compressed against the deleted code, so that near-copies count little",
        _compute_compressed_size,
    ),
    Feature(
        "new_names",
        "size",
        "Distinct words in `fresh_code_lines` that the deleted code lacks",
        _count_new_names,
    ),
    Feature(
        "inserted_code_lines",
        "size",
        "`fresh_code_lines` in hunks that only insert into an existing file",
        lambda context: sum(context.insertion_sizes),
    ),
    Feature(
        "insertions",
        "diffusion",
        "Hunks that only insert production code into an existing file",
        lambda context: len(context.insertion_sizes),
    ),
    Feature(
        "distinct_edits",
        "diffusion",
        "Hunks that add production code to an existing file, with a repeated edit counted once",
        lambda context: context.distinct_edit_count,
    ),
    Feature(
        "new_conditions",
        "content",
        "Distinct `if` and `while` lines in `fresh_code_lines` that the deleted code lacks",
        _count_new_conditions,
    ),
    Feature(
        "jumps",
        "content",
        "`fresh_code_lines` that start with return, goto, break or continue",
        lambda context: len(_JUMP.findall(context.added_text)) * context.scale,
    ),
    Feature(
        "allocations",
        "content",
        "Words in `fresh_code_lines` that allocate or release a resource",
        _make_substring_counter(b"alloc", b"free", b"=new", b"close(", b"unref"),
    ),
    Feature(
        "null_values",
        "content",
        "Occurrences of null, None and nil in `fresh_code_lines`",
        _make_substring_counter(b"null", b"none", b"nil"),
    ),
    Feature(
        "comparisons",
        "content",
        "Comparison operators in `fresh_code_lines`",
        _make_substring_counter(b"==", b"!=", b"<=", b">="),
    ),
    Feature(
        "arithmetic",
        "content",
        "Arithmetic and bitwise operators in `fresh_code_lines`",
        _make_substring_counter(b"+", b"/", b"<<", b"|=", b"&=", b"-1"),
    ),
)
