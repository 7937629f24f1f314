"""Parses Terraform's JSON syntax, by translating each block to the native syntax."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from foreshock.languages.comments import split_stripped_lines
from foreshock.languages.terraform.blocks import VALUE_KIND, Block, Outline, TerraformParseError
from foreshock.languages.terraform.file_parser import check_size, make_parse_error, parse_file
from foreshock.languages.terraform.parser import check_nesting

_LABEL_COUNTS = {
    **dict.fromkeys(("resource", "data", "ephemeral", "action"), 2),
    **dict.fromkeys(("variable", "output", "module", "provider", "check"), 1),
}
NESTED_BLOCKS = frozenset({"lifecycle", "connection", "validation", "required_providers"})
COMMENT_KEY = "//"
_SEPARATORS = re.compile(r"[\s,:]*")
_IGNORED_LINE = re.compile(rb'"(?://|description)":"(?:\\.|[^"\\])*"')
_NAME = re.compile(r"[A-Za-z_][\w-]*")
_TEMPLATE_PART = re.compile(r"(?<![$%])[$%]\{(?:[^{}]|\{[^{}]*\})*\}|([^$%]+|.)", re.DOTALL)
_DECODER = json.JSONDecoder()

JsonMember = tuple[str, int, int, int]
"""A key (empty in an array), and the offsets of its start, its value's start and its value's end."""


class JsonBlock(NamedTuple):
    """A top-level block: its kind and labels, decoded `body`, inclusive line range and `text`."""

    header: list[str]
    body: Any
    start_line: int
    end_line: int
    text: str


def iterate_json_blocks(
    text: bytes, has_only_values: bool, decoder: json.JSONDecoder = _DECODER
) -> Iterator[JsonBlock]:
    """Yield the blocks of `text`. Its keys are variables if `has_only_values`, and block types otherwise."""
    check_size(text)
    source = text.decode("utf-8-sig", errors="replace")
    try:
        document = decoder.decode(source)
    except ValueError, ArithmeticError, RecursionError:
        document = None
    if not isinstance(document, dict) or "sops" in document:
        raise make_parse_error(text, "syntax error")
    line, offset = 1, 0
    for header, start, value_start, end in _find_blocks(source, has_only_values):
        line += source.count("\n", offset, start)
        offset, body = start, decoder.raw_decode(source, value_start)[0]
        yield JsonBlock(header, body, line, line + source.count("\n", start, end), source[start:end])


def parse_json_file(text: bytes, has_only_values: bool) -> Outline:
    """Parse the JSON `text`, whose keys are variables if `has_only_values`."""
    blocks, address_counts = [], Counter[str]()
    for member in iterate_json_blocks(text, has_only_values):
        (block,) = parse_file(_translate_block(member.header, member.body).encode(errors="replace")).blocks
        address_counts[block.address] += 1
        count = address_counts[block.address]
        address = block.address if count == 1 else f"{block.address}#{count}"
        content = replace(block.content, text=member.text.encode())
        blocks.append(Block(address, member.start_line, member.end_line, content))
    # Appending a member adds a comma to the previous line, which does not change that line's meaning.
    lines = [line.removesuffix(b",") for line in split_stripped_lines(text.removesuffix(b"\n"))]
    return Outline(blocks, [b"" if _IGNORED_LINE.fullmatch(line) else line for line in lines])


def _iterate_members(source: str, start: int) -> Iterator[JsonMember]:
    """Yield the members of the object or array at the offset `start` of the valid JSON `source`."""
    offset = _skip_separators(source, start + 1)
    while source[offset] not in "]}":
        key, value_start = "", offset
        if source[start] == "{":
            key, key_end = _DECODER.raw_decode(source, offset)
            value_start = _skip_separators(source, key_end)
        end = _DECODER.raw_decode(source, value_start)[1]
        if key != COMMENT_KEY:
            yield key, offset, value_start, end
        offset = _skip_separators(source, end)


def _skip_separators(source: str, offset: int) -> int:
    match = _SEPARATORS.match(source, offset)
    assert match
    return match.end()


def _find_blocks(source: str, has_only_values: bool) -> Iterator[tuple[list[str], int, int, int]]:
    for kind, start, value_start, end in _iterate_members(source, _skip_separators(source, 0)):
        if has_only_values:
            yield [VALUE_KIND, kind], start, value_start, end
        else:
            yield from _find_bodies(source, [kind], (kind, start, value_start, end), 0)


def _find_bodies(
    source: str, header: list[str], member: JsonMember, depth: int
) -> Iterator[tuple[list[str], int, int, int]]:
    """Yield the header and offsets of each block body in `member`. An array repeats its level."""
    check_nesting(depth)
    _, start, value_start, end = member
    opener = source[value_start]
    if opener == "{" and len(header) > _LABEL_COUNTS.get(header[0], 0):
        yield header, start, value_start, end
    elif opener in "[{":
        for child in _iterate_members(source, value_start):
            yield from _find_bodies(source, header + [child[0]] * (opener == "{"), child, depth + 1)
    elif not source.startswith("null", value_start):
        raise TerraformParseError("syntax error")


def _translate_block(header: list[str], body: Any) -> str:
    if header[0] == VALUE_KIND and len(header) == 2:
        return f"{_translate_name(header[1])} = {_translate_value(body, 0)}\n"
    labels = [json.dumps(label, ensure_ascii=False).replace("{", "_") for label in header[1:]]
    return f"{' '.join([_translate_name(header[0]), *labels])} {_translate_body(body, 0)}\n"


def _translate_body(body: dict[str, Any], depth: int) -> str:
    check_nesting(depth)
    lines = [
        f"{name} {_translate_body(value, depth + 1)}\n"
        if name in NESTED_BLOCKS and isinstance(value, dict)
        else f"{_translate_name(name)} = {_translate_value(value, depth)}\n"
        for name, value in body.items()
        if name != COMMENT_KEY
    ]
    return f"{{\n{''.join(lines)}}}"


def _translate_name(name: str) -> str:
    return name if _NAME.fullmatch(name) else "_" + re.sub(r"\W", "_", name)


def _translate_value(value: Any, depth: int) -> str:
    check_nesting(depth)
    if isinstance(value, dict):
        entries = (
            f"{_translate_value(key, depth)} = {_translate_value(item, depth + 1)}\n"
            for key, item in value.items()
        )
        return f"{{\n{''.join(entries)} }}"
    if isinstance(value, list):
        return f"[{', '.join([_translate_value(item, depth + 1) for item in value])}]"
    if isinstance(value, str):
        # Quotes are escaped in literal text, but not inside an interpolation.
        return f'"{_TEMPLATE_PART.sub(_escape_template_part, value)}"'
    return json.dumps(value)


def _escape_template_part(match: re.Match[str]) -> str:
    return json.dumps(match[1], ensure_ascii=False)[1:-1] if match[1] else match[0]
