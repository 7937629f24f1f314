"""The named units of a file, whether Terraform blocks or symbols."""

from typing import NamedTuple

from foreshock.languages.registry import is_terraform
from foreshock.languages.symbols import extract_symbols
from foreshock.languages.terraform import parse_outline
from foreshock.languages.terraform.blocks import TerraformParseError


class Unit(NamedTuple):
    """A block's address or a symbol's name, and its inclusive line range."""

    name: str
    start_line: int
    end_line: int


def list_units(path: str, content: bytes) -> list[Unit]:
    """Parse `content`, the file at `path`, and return its units, enclosing ones first; none on an error."""
    if not is_terraform(path):
        symbols = extract_symbols(path, content).symbols
        return [Unit(symbol.name, symbol.start_line, symbol.end_line) for symbol in symbols]
    try:
        blocks = parse_outline(content, path).blocks
    except TerraformParseError:
        return []
    return [Unit(block.address, block.start_line, block.end_line) for block in blocks]
