"""Creates or updates foreshock's single comment on a pull or merge request."""

import time
from typing import Literal

from foreshock.forges.base import COMMENT_MARKER, CommentApi
from foreshock.forges.http import HttpStatusError, TransportError

CommentOutcome = Literal["created", "updated", "unchanged"]
MAX_CREATE_ATTEMPTS = 3


def upsert_comment(api: CommentApi, request_number: int, text: str) -> CommentOutcome:
    """Create or update the comment with `text` on request `request_number` through `api`.

    Only a comment by the token's account that starts with `COMMENT_MARKER` is ever updated.
    """
    body = f"{COMMENT_MARKER}\n{text}".strip()
    account = api.get_current_account()
    failure_count = 0
    while True:
        existing_comment = next(
            (
                comment
                for comment in api.list_comments(request_number)
                if comment.author == account and comment.body.startswith(COMMENT_MARKER)
            ),
            None,
        )
        if existing_comment is not None:
            if existing_comment.body.strip() == body:
                return "created" if failure_count else "unchanged"
            try:
                api.update_comment(request_number, existing_comment.id, body)
                return "updated"
            except HttpStatusError as error:
                if error.status_code != 404:  # 404: the comment was deleted after it was listed.
                    raise
        try:
            api.create_comment(request_number, body)
            return "created"
        except TransportError:
            # The POST may have succeeded, so list the comments again before retrying.
            failure_count += 1
            if failure_count == MAX_CREATE_ATTEMPTS:
                raise
            time.sleep(2**failure_count)
