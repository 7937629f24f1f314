"""The records that the two stages of SZZ exchange and return. None contains source text."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from foreshock.history.line_origin import get_commit_index


class Evidence(IntEnum):
    """How a fix relates to a line of its parent commit, or to an earlier edit. Each is a ranking feature."""

    REWRITTEN = 0
    """The fix changed or deleted the line."""
    REWRITTEN_HUNK = auto()
    """The same, weighted so that each hunk counts once."""
    DELETED = auto()
    """The fix deleted the line without a replacement."""
    REMOVED_IDENTIFIER = auto()
    """The line contains an identifier that its replacement lacks."""
    INCIDENTAL = auto()
    """The fix changed the line, but it is an import, a description or punctuation."""
    MOVED = auto()
    """The fix moved the line."""
    SUPPORTING = auto()
    """The fix changed the line in a test, example or build file, besides changing production code."""
    ABOVE_INSERTION = auto()
    BELOW_INSERTION = auto()
    NEAR_INSERTION = auto()
    NEAR_REWRITE = auto()
    SAME_FUNCTION = auto()
    FUNCTION_HEADER = auto()
    ENCLOSING_STATEMENT = auto()
    CHANGED_IDENTIFIER = auto()
    """The line contains a rare identifier that a hunk added or removed."""
    LOCAL_IDENTIFIER = auto()
    """The same, within a function that the fix changed."""
    FIRST_OCCURRENCE = auto()
    """The same, for the first such line of the file, which is often the declaration."""
    CONTEXT_IDENTIFIER = auto()
    """The line contains a rare identifier that a hunk left unchanged."""
    MESSAGE_IDENTIFIER = auto()
    """The line contains a rare identifier from the fix's message."""
    MESSAGE_WORDS = auto()
    """The line is rewritten or adjacent to an insertion, and shares words with the fix's subject."""
    REFORMATTED = auto()
    """The commit moved or reformatted a line that is rewritten or adjacent to an insertion."""
    RECENT_EDIT = auto()
    """The commit is among the last to edit a fixed file."""
    NEARBY_EDIT = auto()
    """Such a commit edited lines near a hunk, whether or not they survive."""
    NEARBY_DELETION = auto()
    """Such a commit deleted more lines near a hunk than it added."""
    FILE_FRACTION = auto()
    """The fraction of a fixed file that the commit wrote."""
    FILE_COUNT = auto()
    """The commit has lines in a fixed file."""
    FILE_CREATION = auto()


CandidateKind = Literal["rewritten", "moved", "related", "block_context", "incidental"]
"""Why a line may be linked to a fix, from the most direct reason to the least.

- `rewritten`: the fix changed or deleted the line.
- `moved`: the fix changed its order, and changes no other code.
- `related`: the line is in the function of an insertion, and they share a rare identifier.
- `block_context`: the line is adjacent to an insertion in a Terraform block, or is that block's header.
- `incidental`: the line is an import, a description or punctuation, and the fix changes nothing else.
"""


class CandidateLine(NamedTuple):
    """A line of a fix's parent commit that is linked if its commit is blamed."""

    file_index: int
    """The index of the line's file among the files of the fix."""
    old_line: int
    kind: CandidateKind
    block_address: str | None
    """The address of the Terraform block that contains `old_line`."""


@dataclass(slots=True)
class FileEvidence:
    """The evidence on the old lines of one file of a fix, as three parallel arrays."""

    file_index: int
    is_main_file: bool
    lines: array[int] = field(default_factory=lambda: array("i"))
    kinds: array[int] = field(default_factory=lambda: array("B"))
    weights: array[float] = field(default_factory=lambda: array("f"))

    def add_lines(self, kind: Evidence, lines: Sequence[int], weight: float = 1.0) -> None:
        """Record evidence of `kind` with `weight` on each of `lines`."""
        self.lines.extend(lines)
        self.kinds.frombytes(bytes((kind,)) * len(lines))
        self.weights.extend(array("f", (weight,)) * len(lines))


class FixWords(NamedTuple):
    """The word hashes of the parts of a fix, for comparison with the messages of candidate commits."""

    subject: set[int]
    body: set[int]
    changed_code: set[int]
    function_headers: set[int]
    paths: set[int]


class FixSearchResult(NamedTuple):
    """All that ranked SZZ needs from the text of a fix's diff and message."""

    candidate_lines: list[CandidateLine]
    is_large_fix: bool
    """True if the fix is so large that most of its deleted lines are not bug-inducing."""
    referenced_commit_ids: tuple[str, ...] = ()
    """The possibly abbreviated ids that the message reverts or identifies as bug-inducing."""
    reported_at: int | None = None
    """The creation timestamp of the bug report, if an issue tracker provides it."""
    files: Sequence[FileEvidence] = ()
    words: FixWords | None = None
    fix_probability: float = 1.0
    """The probability that the commit is a fix."""


class InducingLine(NamedTuple):
    """A line that SZZ identifies as bug-inducing. `path` and `line` refer to the fix's parent."""

    origin: int
    """The line in the commit that wrote it. Line 0 of a commit's first file denotes the whole commit."""
    path: str = ""
    line: int = 0
    probability: float = 1.0
    """The probability that the line's commit caused the bug."""
    is_confident: bool = True
    """False for a candidate that only contributes to soft labels."""

    @property
    def commit_index(self) -> int:
        """The index of the bug-inducing commit."""
        return get_commit_index(self.origin)
