"""Parses a file incrementally, reusing the segments that it shares with previously parsed files.

Successive revisions of a file share most of their blocks. The text is therefore split after each line that
is only `}`, and each distinct segment is parsed once. A split inside a construct, such as a heredoc, gives a
segment with a syntax error, which is then parsed again together with the following segments.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

from foreshock.languages.terraform.attribute_reuse import parse_reusing_attributes
from foreshock.languages.terraform.block_parser import ParsedBlock, parse_block
from foreshock.languages.terraform.blocks import Block, Outline, TerraformParseError
from foreshock.languages.terraform.parse_cache import cache_by_source
from foreshock.languages.terraform.parse_cache import clear_parse_caches as clear_parse_caches
from foreshock.languages.terraform.parser import MAX_BYTES, MAX_SPACES

_SEGMENT_TERMINATOR = b"\n}\n"
_LEADING_COMMENTS = re.compile(rb"(?:\s++|(?:#|//).*+|/\*(?s:.*?)\*/)*+")
_ENCRYPTION_MARKERS = {
    re.compile(rb"\A\0GITCRYPT"): "git-crypt",
    re.compile(rb"\A\$ANSIBLE_VAULT;"): "ansible-vault",
    re.compile(rb"^[^#/\n]*ENC\[AES256_GCM,", re.MULTILINE): "sops",
}


class ParsedSegment(NamedTuple):
    """The parse result for a segment of `source_size` bytes."""

    blocks: Sequence[tuple[int, int, ParsedBlock]]
    """Each block with its first and last line number, relative to the segment."""
    stripped_lines: Sequence[bytes]
    source_size: int
    has_error: bool = False


def parse_file(text: bytes) -> Outline:
    """Parse the file content `text`. Raise `TerraformParseError` if it is invalid or exceeds a limit."""
    check_size(text)
    if b" " * (MAX_SPACES + 1) in text:
        raise TerraformParseError(f"more than {MAX_SPACES:,} spaces in a row")
    if b"\0" in text:
        raise make_parse_error(text, "binary")
    source = text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    if text and not source.endswith(b"\n"):
        source += b"\n"
    segments = _parse_segments(source) or [_parse_segment(source)]
    if segments[0].has_error:
        raise make_parse_error(text, "syntax error")
    return _join_segments(segments)


def check_size(text: bytes) -> None:
    """Raise `TerraformParseError` if `text` exceeds `MAX_BYTES`."""
    if len(text) > MAX_BYTES:
        raise TerraformParseError(f"larger than {MAX_BYTES >> 20} MiB")


def make_parse_error(text: bytes, default_reason: str) -> TerraformParseError:
    """Return the error for the unparsable `text`: that it is encrypted, or else `default_reason`."""
    tools = [tool for marker, tool in _ENCRYPTION_MARKERS.items() if marker.search(text)]
    if tools:
        return TerraformParseError(f"encrypted with {tools[0]}", is_encrypted=True)
    return TerraformParseError(default_reason)


def _parse_segments(source: bytes) -> list[ParsedSegment] | None:
    """Split `source` into segments and parse them. Return None if a syntax error remains at the end."""
    *terminated_chunks, remainder = source.split(_SEGMENT_TERMINATOR)
    chunks = [chunk + _SEGMENT_TERMINATOR for chunk in terminated_chunks]
    if remainder:
        chunks.append(remainder)
    segments = []
    start = 0
    while start < len(chunks):
        chunk_count = 1
        segment = _parse_segment(chunks[start])
        while segment.has_error:
            if start + chunk_count >= len(chunks):
                return None
            chunk_count *= 2  # Doubling keeps the total work on an invalid file linear.
            segment = _parse_segment(b"".join(chunks[start : start + chunk_count]))
        segments.append(segment)
        start += chunk_count
    return segments


@cache_by_source(lambda text: text)
def _parse_segment(text: bytes) -> ParsedSegment:
    stripped_lines = [b""] * text.count(b"\n")
    source = _LEADING_COMMENTS.sub(b"", text, count=1)  # License headers can be a third of all the text.
    nodes, known_attributes = parse_reusing_attributes(source)
    if nodes is None:
        return ParsedSegment((), (), len(text), has_error=True)
    blocks = []
    line_index, offset = len(stripped_lines) - source.count(b"\n"), 0
    for node in nodes:
        line_index += source.count(b"\n", offset, node.start_byte)
        offset = node.start_byte
        block = parse_block(node, source, known_attributes)
        end_line = line_index + len(block.stripped_lines)
        line_prefix = stripped_lines[line_index]  # The previous block may end on this line.
        stripped_lines[line_index:end_line] = block.stripped_lines
        stripped_lines[line_index] = line_prefix + stripped_lines[line_index]
        blocks.append((line_index + 1, end_line, block))
    return ParsedSegment(blocks, stripped_lines, len(text))


def _join_segments(segments: list[ParsedSegment]) -> Outline:
    blocks = []
    stripped_lines: list[bytes] = []
    address_counts: dict[str, int] = {}
    for segment in segments:
        line_offset = len(stripped_lines)
        for start_line, end_line, (content, address, _) in segment.blocks:
            count = address_counts[address] = address_counts.get(address, 0) + 1
            unique_address = address if count == 1 else f"{address}#{count}"
            fields = unique_address, line_offset + start_line, line_offset + end_line, content
            blocks.append(tuple.__new__(Block, fields))  # Twice as fast as the constructor.
        stripped_lines += segment.stripped_lines
    return Outline(blocks, stripped_lines)
