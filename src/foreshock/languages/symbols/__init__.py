"""Extracts the named line ranges of a file: functions and classes, or the units of infrastructure YAML."""

from foreshock.languages.symbols.extraction import extract_symbols, supports_symbols
from foreshock.languages.symbols.records import Symbol, SymbolKind, SymbolTable

__all__ = ["Symbol", "SymbolKind", "SymbolTable", "extract_symbols", "supports_symbols"]
