"""Fragments shared by the messages of several rules."""

from collections.abc import Iterable

from foreshock.git.records import Commit

MAX_LISTED_NAMES = 3
MAX_SUBJECT_LENGTH = 100


def format_commit(commit: Commit) -> str:
    """Cite `commit` by its abbreviated id and its subject."""
    subject = " ".join(commit.subject.split())
    ellipsis = "..." * (len(subject) > MAX_SUBJECT_LENGTH)
    return f'{commit.id[:10]} "{subject[:MAX_SUBJECT_LENGTH]}{ellipsis}"'


def format_move(source: str, target: str) -> str:
    """Describe a `moved` block. HCL has no one-line form of a block with two arguments."""
    for_each_key = " for each key" * ('["KEY"]' in source + target)
    return f"a `moved` block{for_each_key} with `from = {source}` and `to = {target}`"


def format_names(names: Iterable[str]) -> str:
    """Join the distinct `names` as code spans, replacing those after `MAX_LISTED_NAMES` with a count."""
    spans = [f"`{name}`" for name in dict.fromkeys(names)]
    if len(spans) > MAX_LISTED_NAMES + 1:
        spans[MAX_LISTED_NAMES:] = [f"{len(spans) - MAX_LISTED_NAMES} more"]
    return " and ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))
