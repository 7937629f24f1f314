"""The records of symbol extraction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

SymbolKind = Literal["function", "method", "class", "resource", "task", "job", "service"]


class SymbolParseError(Exception):
    """The content has a syntax error or exceeds a limit. The message becomes `SymbolTable.error`."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A named, inclusive range of lines, numbered from 1. `depth` counts the enclosing symbols."""

    name: str
    kind: SymbolKind
    start_line: int
    end_line: int
    depth: int = 0


@dataclass(frozen=True)
class SymbolTable:
    """The symbols of one file in source order, with unique names. It is empty if `error` is set."""

    symbols: tuple[Symbol, ...] = ()
    error: str | None = None

    def find_symbol(self, line: int) -> Symbol | None:
        """Return the innermost symbol that contains `line`."""
        return self._symbols_by_line.get(line)

    def get_symbol(self, name: str) -> Symbol | None:
        """Return the symbol called `name`."""
        return self._symbols_by_name.get(name)

    def list_own_lines(self, symbol: Symbol) -> list[int]:
        """Return the lines for which `symbol` is the innermost symbol."""
        lines = range(symbol.start_line, symbol.end_line + 1)
        return [line for line in lines if self._symbols_by_line.get(line) is symbol]

    @cached_property
    def _symbols_by_name(self) -> dict[str, Symbol]:
        return {symbol.name: symbol for symbol in self.symbols}

    @cached_property
    def _symbols_by_line(self) -> dict[int, Symbol]:
        symbols_by_line: dict[int, Symbol] = {}
        for symbol in self.symbols:  # A nested symbol follows its parent, and overwrites it.
            symbols_by_line.update(dict.fromkeys(range(symbol.start_line, symbol.end_line + 1), symbol))
        return symbols_by_line
