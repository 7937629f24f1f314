"""Removes commits' subjects from records that are cached, since the store holds no messages."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from foreshock.findings.phrases import format_commit
from foreshock.git.object_database import ObjectDatabase
from foreshock.store.history_store import StoredHistory

_CITED_PREFIX = re.compile(r'\b([0-9a-f]{10}) "')
_PLACEHOLDER = re.compile(r"\0([0-9a-f]+)\0")


def strip_citations[Record](record: Record, history: StoredHistory, objects: ObjectDatabase) -> Record:
    """Return `record` with a placeholder for each `format_commit` text that cites a commit of `history`."""
    indices = {
        index
        for prefix in _find_matches(record, _CITED_PREFIX)
        for index in history.find_commit_indices(prefix)
    }
    commits = objects.read_commits([history.get_node(index).id for index in sorted(indices)])
    placeholders = {format_commit(commit): f"\0{commit.id}\0" for commit in commits}
    if not placeholders:
        return record
    pattern = re.compile("|".join(map(re.escape, placeholders)))
    return _map_texts(record, lambda text: pattern.sub(lambda match: placeholders[match[0]], text))


def restore_citations[Record](record: Record, objects: ObjectDatabase) -> Record:
    """Undo `strip_citations` on `record`, reading the cited commits from `objects`."""
    commits = objects.read_commits(sorted(_find_matches(record, _PLACEHOLDER)))
    citations = {commit.id: format_commit(commit) for commit in commits}
    return _map_texts(record, lambda text: _PLACEHOLDER.sub(lambda match: citations[match[1]], text))


def _find_matches(record: object, pattern: re.Pattern[str]) -> set[str]:
    matches: set[str] = set()

    def collect_matches(text: str) -> str:
        matches.update(pattern.findall(text))
        return text

    _map_texts(record, collect_matches)
    return matches


def _map_texts[Record](record: Record, transform: Callable[[str], str]) -> Record:
    """Apply `transform` to each string in `record`, which nests dataclasses, lists and tuples."""
    value: Any = record
    if isinstance(value, str):
        value = transform(value)
    elif isinstance(value, list | tuple):
        value = type(value)(_map_texts(item, transform) for item in value)
    elif is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value))
        value = replace(value, **{name: _map_texts(getattr(value, name), transform) for name in names})
    result: Record = value
    return result
