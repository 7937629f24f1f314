"""Strips comments and whitespace from source text, and decodes it."""

from collections.abc import Sequence

from foreshock.languages.comments import split_stripped_lines

ByteRange = tuple[int, int]
"""A start offset and an exclusive end offset."""


def strip_lines(text: bytes, removed_ranges: Sequence[ByteRange]) -> list[bytes]:
    """Return each line of `text` without whitespace and without `removed_ranges`, which may overlap."""
    if not removed_ranges:
        return split_stripped_lines(text)
    parts = []
    offset = 0
    for start, end in sorted(removed_ranges):
        if end > offset:
            parts += [text[offset:start], b"\n" * text.count(b"\n", max(start, offset), end)]
            offset = end
    parts.append(text[offset:])
    return split_stripped_lines(b"".join(parts))


def decode_text(text: bytes) -> str:
    """Decode `text` as UTF-8. An invalid byte becomes one character, so Latin-1 text keeps its length."""
    return text.decode(errors="replace")
