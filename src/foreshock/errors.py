"""Errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class ForeshockError(Exception):
    """An expected failure. `cause` states what went wrong, and `hint` the next step."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause}; {self.hint}" if self.hint else self.cause


def make_unknown_name_error(kind: str, name: str, choices: Iterable[str]) -> ForeshockError:
    """Return the error for an invalid `name` of a `kind`, suggesting the closest match among `choices`."""
    sorted_choices = sorted(choices)
    matches = get_close_matches(name.lower(), sorted_choices, n=1)
    hint = f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(sorted_choices)}"
    return ForeshockError(f"unknown {kind} {name!r}", hint)
