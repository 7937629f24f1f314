"""Posts an assessment as a comment on its pull or merge request."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from foreshock.config.ci import detect_pull_request
from foreshock.errors import ForeshockError
from foreshock.forges.address import TOKEN_VARIABLE, ForgeAddress
from foreshock.forges.base import CommentApi
from foreshock.forges.comment import CommentOutcome, upsert_comment
from foreshock.forges.http import HttpStatusError
from foreshock.forges.registry import FORGES, connect_forge
from foreshock.formatters.github import append_summary
from foreshock.formatters.markdown import render_markdown
from foreshock.scoring.records import Assessment


@dataclass(frozen=True)
class CommentDestination:
    """The pull request `number` of the project at `address`."""

    address: ForgeAddress
    number: int
    in_ci_job: bool
    """If true, a missing write permission is not an error, because a fork's job never has it."""


@dataclass(frozen=True)
class CommentDelivery:
    """Where the assessment went (`outcome`), and the `failure_reason` if no comment was posted."""

    outcome: CommentOutcome | Literal["summary", "log"]
    failure_reason: str = ""


def find_destination(address: ForgeAddress, number: int | None = None) -> CommentDestination:
    """Validate `address` and the pull request `number`, which defaults to the CI job's.

    This is separate from `post_comment` so that invalid options are reported before mining starts.
    """
    if not issubclass(FORGES[address.forge], CommentApi):
        raise ForeshockError(
            f"foreshock does not comment on {address.forge}", "use `score --format markdown`"
        )
    pull_request = detect_pull_request(os.environ)
    number = number or (pull_request.number if pull_request else None)
    if number is None:
        raise ForeshockError(
            "there is no request to comment on", "run this in a CI job for a pull request, or pass --number"
        )
    if address.token is None and pull_request is None:
        raise ForeshockError(f"there is no token for {address.api_url}", f"set {TOKEN_VARIABLE}")
    return CommentDestination(address, number, in_ci_job=pull_request is not None)


def post_comment(
    assessment: Assessment,
    destination: CommentDestination,
    on_wait: Callable[[str], None] = lambda message: None,
) -> CommentDelivery:
    """Create or update the comment with `assessment` at `destination`. `on_wait` is told of retry delays.

    A CI job without write permission gets the text in its job summary. If it has no summary either,
    the outcome is `log` and the caller prints the text.
    """
    failure_reason = f"there is no token; set {TOKEN_VARIABLE}"
    if destination.address.token is not None:
        with connect_forge(destination.address, on_wait) as api:
            assert isinstance(api, CommentApi)
            try:
                return CommentDelivery(upsert_comment(api, destination.number, render_markdown(assessment)))
            except HttpStatusError as error:
                if error.status_code != HTTPStatus.FORBIDDEN or not destination.in_ci_job:
                    raise
                failure_reason = f"the token has no write permission, as is usual for a fork ({error.cause})"
    return CommentDelivery("summary" if append_summary(assessment, os.environ) else "log", failure_reason)
