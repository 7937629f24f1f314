"""Reads the blocks of Terraform's JSON syntax."""

import json
from decimal import Decimal
from functools import partial
from typing import Any

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.expressions import Entry, Expression
from foreshock.findings.terraform.hcl_reader import read_block_body
from foreshock.languages.terraform.blocks import TerraformParseError
from foreshock.languages.terraform.json_syntax import COMMENT_KEY, NESTED_BLOCKS, iterate_json_blocks
from foreshock.languages.terraform.parser import check_nesting

_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal)
# Strings in these arguments are expressions, and elsewhere templates.
_EXPRESSION_ARGUMENTS = {("variable", "type"), ("moved", "from"), ("moved", "to"), ("removed", "from")}


def parse_json_blocks(path: str, text: bytes) -> list[Block]:
    """Return the blocks of the JSON `text` of the file at `path`."""
    has_only_values, blocks = path.endswith(".tfvars.json"), []
    for (kind, *labels), body, line, end_line, _ in iterate_json_blocks(text, has_only_values, _DECODER):
        read_body = partial(_convert_body, kind, {labels[0]: body} if has_only_values else body, line)
        content = read_body().serialize().encode(errors="replace")
        address = ".".join([kind, *labels])
        blocks.append(Block(path, kind, tuple(labels), line, end_line, address, content, read_body))
    return blocks


def _convert_body(kind: str, body: dict[str, Any], line: int) -> Expression:
    entries = []
    for name, value in body.items():
        if (kind, name) in _EXPRESSION_ARGUMENTS and isinstance(value, str):
            entries.append(Entry(name, line, _parse_expression(value, line)))
        elif name != COMMENT_KEY:
            values = value if name in NESTED_BLOCKS and isinstance(value, list) else [value]
            entries += [Entry(name, line, _convert_value(element, line, 0)) for element in values]
    return Expression("object", line, entries=tuple(entries))


def _convert_value(value: Any, line: int, depth: int) -> Expression:
    check_nesting(depth)
    if isinstance(value, dict):
        entries = (Entry(name, line, _convert_value(item, line, depth + 1)) for name, item in value.items())
        return Expression("object", line, entries=tuple(entries))
    if isinstance(value, list):
        operands = tuple(_convert_value(element, line, depth + 1) for element in value)
        return Expression("tuple", line, operands=operands)
    if isinstance(value, str) and "${" in value:
        return _parse_expression(f'"{value}"', line)
    return Expression("literal", line, scalar=value)


def _parse_expression(text: str, line: int) -> Expression:
    try:
        return read_block_body(b"value = " + text.encode(errors="replace"), line).entries[0].value
    except TerraformParseError:
        return Expression("other", line, text)
