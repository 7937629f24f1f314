"""Describes the evidence on a candidate commit, for `trace`."""

from array import array

from foreshock.history.changes import Change
from foreshock.history.commit_graph import CommitGraph
from foreshock.history.commit_order import get_days_between
from foreshock.history.message_words import SUBJECT_FLAG
from foreshock.szz.ranking import RankedCommit
from foreshock.szz.records import Evidence, FixSearchResult

REFERENCE_PHRASE = "the fix's message names it"
MAX_PHRASES = 3
MIN_SHARED_WORDS = 2

# Each entry gives the phrase of its first kind of evidence that is present. Direct evidence comes first.
_PHRASES: tuple[dict[Evidence, str], ...] = (
    {Evidence.MOVED: "wrote code that the fix moves"},
    {
        Evidence.ABOVE_INSERTION: "wrote the code above an insertion",
        Evidence.BELOW_INSERTION: "wrote the code below an insertion",
        Evidence.NEAR_INSERTION: "wrote code near an insertion",
        Evidence.SAME_FUNCTION: "wrote code in a function or block that the fix changes",
        Evidence.NEAR_REWRITE: "wrote code near a rewritten line",
        Evidence.NEARBY_DELETION: "deleted code near the fix",
        Evidence.NEARBY_EDIT: "edited code near the fix",
    },
    {
        Evidence.CHANGED_IDENTIFIER: "used a rare identifier that the fix adds or removes",
        Evidence.MESSAGE_IDENTIFIER: "used a rare identifier from the fix's message",
    },
    {Evidence.REFORMATTED: "moved or reformatted the fixed code"},
    {Evidence.SUPPORTING: "wrote a test, example or build line that the fix changes"},
    {Evidence.INCIDENTAL: "wrote an import, a description or punctuation that the fix changes"},
    {Evidence.FILE_CREATION: "created a fixed file"},
)


def describe_evidence(
    candidate: RankedCommit, fix: Change, commits: CommitGraph, search: FixSearchResult
) -> list[str]:
    """Return phrases for the most direct evidence in `search` that `candidate` caused `fix`, and its age."""
    node, evidence, phrases = commits[candidate.commit_index], candidate.evidence, []
    if rewritten_count := int(evidence[Evidence.REWRITTEN]):
        total_count = sum(file.kinds.count(Evidence.REWRITTEN) for file in search.files)
        share = f"{rewritten_count} of the {total_count} lines" if total_count > 1 else "the line"
        phrases.append(f"wrote {share} that the fix rewrites")
    for alternatives in _PHRASES:
        phrases += [phrase for kind, phrase in alternatives.items() if evidence[kind]][:1]
    phrases = phrases[:MAX_PHRASES] or ["edited a fixed file"]
    subject_words = {word ^ SUBJECT_FLAG for word in array("H", node.message_words) if word & SUBJECT_FLAG}
    if search.words and (shared_count := len(subject_words & search.words.subject)) >= MIN_SHARED_WORDS:
        phrases.append(f"its subject shares {shared_count} words with the fix's")
    days = round(get_days_between(node.landed_at, fix.node.landed_at))
    return [*phrases, f"landed {days:,} day{'s' * (days != 1)} before the fix"]
