"""Splits a commit subject into its prefixes and the words of the remaining sentence."""

import re
from typing import NamedTuple

MAX_SUBJECT_LENGTH = 300

_PREFIX = re.compile(
    r"""[^\w\[(\#:]*(?:
        (?P<ticket>(?:(?:fix(?:e[sd])?|refs?|closes?|resolves?|bugs?|issues?|bz|lp)[ :]{0,2})?
            (?:(?:\#|[a-z]{2,12}-|(?<=bug\ )|(?<=issue\ ))\d+[,\ ]{0,2}){1,6}[-:\u2013]\ )
      | (?:\#|[a-z]{2,12}-)\d+\b[:\ ]
      | \[(?P<tag>[^\]]{0,40})\]:?
      | :(?P<emoji>\w{2,30}):
      | (?P<type>[a-z]{2,14})\ ?(?:\((?P<scope>[^)]{0,60})\))?!?\ ?:(?!:)
      | (?P<branch>fix|bugfix|hotfix|bug|feat|feature|docs?|chore)/
      | (?P<area>[^\ :]{1,50}(?:\ [^\ :]{1,30}){0,2})(?::\ |\ -\ )
    )""",
    re.X,
)
_WORD = re.compile(r"[^\W_]\w*")
_INLINE_CODE = re.compile(r"`[^`]*`")


class ParsedSubject(NamedTuple):
    """The prefixes, conventional-commit scopes and sentence words of a commit subject."""

    prefixes: list[str]
    """The types, tags and areas before the sentence, in order."""
    scopes: list[str]
    words: list[str]
    has_fixes_prefix: bool
    """True for a prefix such as `Fixes #12 - `, which some projects add to every commit."""


def parse_subject(subject_line: str, verbs: frozenset[str]) -> ParsedSubject:
    """Parse the lower-case `subject_line`.

    Text before a colon that contains one of `verbs` is the start of the sentence, not an area prefix.
    """
    subject_line = (
        subject_line[:MAX_SUBJECT_LENGTH].replace("'", "").replace("\N{RIGHT SINGLE QUOTATION MARK}", "")
    )
    prefixes: list[str] = []
    scopes: list[str] = []
    has_fixes_prefix = False
    offset = 0
    while match := _PREFIX.match(subject_line, offset):
        if area := match["area"]:
            if not verbs.isdisjoint(_WORD.findall(area)):
                break
            prefixes.append("docs" if area == "api-ref" else area)
        elif prefix := match["type"] or match["tag"] or match["emoji"] or match["branch"]:
            prefixes.append(prefix.strip())
            scopes += _WORD.findall(match["scope"] or "")
        elif ticket := match["ticket"]:
            has_fixes_prefix |= ticket.startswith("fix")
        offset = match.end()
    if "\N{BUG}" in subject_line:
        prefixes.append("bug")
    return ParsedSubject(
        prefixes, scopes, _WORD.findall(_INLINE_CODE.sub(" _code ", subject_line[offset:])), has_fixes_prefix
    )
