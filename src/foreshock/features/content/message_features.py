"""Content features of a commit message."""

import re

from foreshock.features.content.contexts import CommitContentContext
from foreshock.features.declaration import Feature
from foreshock.fix_detection.message_type import MESSAGE_TYPES

_ISSUE_REFERENCE = re.compile(r"#\d|[A-Z]{2}-\d|[Bb]ug:? *#?\d")
_MAX_SEARCH_LENGTH = 5_000


def _declare_type_indicator(message_type: str) -> Feature[CommitContentContext]:
    return Feature(
        f"says_{message_type}",
        "message",
        f"1 if the commit's message is classified as `{message_type}`",
        lambda context: context.message_type == message_type,
        study_column="fix" if message_type == "fix" else "",
    )


MESSAGE_FEATURES: tuple[Feature[CommitContentContext], ...] = (
    # The last message type is the reference category, which has no indicator column.
    *map(_declare_type_indicator, MESSAGE_TYPES[:-1]),
    Feature(
        "message_words",
        "message",
        "Words in the message, excluding trailers",
        lambda context: len(context.normalized_message.split()),
    ),
    Feature(
        "names_ticket",
        "message",
        "1 if the message references an issue or pull request",
        lambda context: bool(_ISSUE_REFERENCE.search(context.commit.message, 0, _MAX_SEARCH_LENGTH)),
    ),
)
