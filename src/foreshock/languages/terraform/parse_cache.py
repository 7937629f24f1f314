"""Caches parse results by their source text."""

from collections.abc import Callable
from typing import Any, Protocol

MAX_CACHE_BYTES = 3 << 20
"""Source bytes per generation. An entry count would be no bound: a block can be ten bytes or a million."""
ENTRY_OVERHEAD_BYTES = 64

_CACHES: list[CachedParser[Any]] = []


class _ParseResult(Protocol):
    @property
    def source_size(self) -> int: ...


class CachedParser[Result: _ParseResult]:
    """Calls `parse`, and caches its result under `get_source(*arguments)`.

    An entry is evicted after a whole generation without a hit. Unlike in an LRU cache, a hit is one `dict`
    lookup and needs no lock, which matters with one hit for every block of every file revision.
    """

    def __init__(self, parse: Callable[..., Result], get_source: Callable[..., bytes]) -> None:
        self._parse, self._get_source = parse, get_source
        self.clear_cache()
        _CACHES.append(self)

    def __call__(self, *arguments: Any) -> Result:
        """Return the result of parsing `arguments`."""
        source = self._get_source(*arguments)
        return (
            self._current.get(source)
            or self.find_result(source)
            or self._add_result(source, self._parse(*arguments))
        )

    def find_result(self, source: bytes) -> Result | None:
        """Return the cached result for `source`, if there is one."""
        if result := self._current.get(source):
            return result
        result = self._previous.pop(source, None)
        return self._add_result(source, result) if result else None

    def clear_cache(self) -> None:
        """Remove all entries."""
        self._current: dict[bytes, Result] = {}
        self._previous: dict[bytes, Result] = {}
        self._current_bytes = 0

    def _add_result(self, source: bytes, result: Result) -> Result:
        self._current[source] = result
        self._current_bytes += result.source_size + ENTRY_OVERHEAD_BYTES
        if self._current_bytes > MAX_CACHE_BYTES:
            self._previous, self._current, self._current_bytes = self._current, {}, 0
        return result


def cache_by_source[Result: _ParseResult](
    get_source: Callable[..., bytes],
) -> Callable[[Callable[..., Result]], CachedParser[Result]]:
    """Return a decorator that makes a `CachedParser` with `get_source`."""
    return lambda parse: CachedParser(parse, get_source)


def clear_parse_caches() -> None:
    """Remove all cached segments, blocks and attributes."""
    for cache in _CACHES:
        cache.clear_cache()
