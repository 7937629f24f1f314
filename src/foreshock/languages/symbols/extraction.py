"""Selects the extractor for a file, and makes the names of its symbols unique."""

from collections import Counter
from dataclasses import replace

from foreshock.languages.registry import get_extension
from foreshock.languages.symbols.definitions import extract_definitions
from foreshock.languages.symbols.grammars import LANGUAGE_SPECS
from foreshock.languages.symbols.parser import MAX_BYTES, MAX_NAME_LENGTH
from foreshock.languages.symbols.records import Symbol, SymbolParseError, SymbolTable
from foreshock.languages.symbols.yaml_formats import extract_yaml_symbols

_YAML_EXTENSIONS = ("yaml", "yml")
_CLOUDFORMATION_EXTENSIONS = ("json", "template")
"""Files with these extensions are parsed only if they mention a CloudFormation resource type."""


def supports_symbols(path: str) -> bool:
    """Return whether a file with the extension of `path` can have symbols."""
    extension = get_extension(path)
    return extension in LANGUAGE_SPECS or extension in _YAML_EXTENSIONS + _CLOUDFORMATION_EXTENSIONS


def extract_symbols(path: str, content: bytes) -> SymbolTable:
    """Return the symbols of `content`. A syntax error or an exceeded limit sets the table's `error`."""
    extension = get_extension(path)
    if not supports_symbols(path) or (extension in _CLOUDFORMATION_EXTENSIONS and b"AWS::" not in content):
        return SymbolTable()
    if len(content) > MAX_BYTES:
        return SymbolTable(error=f"larger than {MAX_BYTES >> 20} MiB")
    source = content.removeprefix(b"\xef\xbb\xbf")
    spec = LANGUAGE_SPECS.get(extension)
    try:
        symbols = extract_definitions(spec, source) if spec else extract_yaml_symbols(path, source)
    except SymbolParseError as error:
        return SymbolTable(error=str(error))
    return SymbolTable(_make_names_unique(symbols))


def _make_names_unique(symbols: list[Symbol]) -> tuple[Symbol, ...]:
    """Put each name on one line of printable text, and append `#2`, `#3` and so on to repeated names."""
    name_counts: Counter[str] = Counter()
    symbols_by_name: dict[str, Symbol] = {}
    for symbol in symbols:
        base_name = " ".join(symbol.name.split())[:MAX_NAME_LENGTH]
        if not base_name.isprintable():
            base_name = "".join(filter(str.isprintable, base_name))
        name = base_name
        while name in symbols_by_name:
            name_counts[base_name] += 1
            name = f"{base_name}#{name_counts[base_name] + 1}"
        if name:
            symbols_by_name[name] = symbol if name == symbol.name else replace(symbol, name=name)
    return tuple(symbols_by_name.values())
