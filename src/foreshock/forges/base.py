"""The interfaces that forge clients implement."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

from foreshock.store.reviews import Review

COMMENT_MARKER = "<!-- foreshock -->"
"""The prefix of foreshock's comment. A reply that quotes the comment does not start with it."""


class RequestComment(NamedTuple):
    """A comment on a pull or merge request. `author` is None for a deleted account."""

    id: int
    author: str | None
    body: str


@runtime_checkable
class CommentApi(Protocol):
    """A forge that supports comments on pull or merge requests."""

    def get_current_account(self) -> str:
        """Return the token's account in the format of `RequestComment.author`."""

    def list_comments(self, request_number: int) -> Iterator[RequestComment]:
        """Yield the comments on request `request_number`, oldest first."""

    def create_comment(self, request_number: int, body: str) -> None:
        """Add a comment with `body` to request `request_number`."""

    def update_comment(self, request_number: int, comment_id: int, body: str) -> None:
        """Replace the text of comment `comment_id` on request `request_number` with `body`."""


class MergedRequest(NamedTuple):
    """An entry in a list of merged requests. `fetch_review` may send further HTTP requests."""

    number: int
    updated_at: float
    fetch_review: Callable[[], Review]


@runtime_checkable
class ReviewSource(Protocol):
    """A forge that provides the reviews of merged requests."""

    def list_merged_requests(self, updated_until: float | None) -> Iterator[MergedRequest]:
        """Yield merged requests, most recently updated first. Those after `updated_until` may be omitted."""
