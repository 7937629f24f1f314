"""Imports a repository's code reviews from its forge."""

from dataclasses import dataclass

from foreshock.errors import ForeshockError
from foreshock.forges.address import TOKEN_VARIABLE, ForgeAddress
from foreshock.forges.base import ReviewSource
from foreshock.forges.http import RETRY_TIMEOUT_SECONDS
from foreshock.forges.registry import connect_forge
from foreshock.forges.reviews import import_reviews
from foreshock.replication.deepjit.review_features import compute_review_features
from foreshock.session.context import RepositoryContext
from foreshock.store.reviews import open_review_store


@dataclass(frozen=True)
class ReviewImportSummary:
    """The number of reviews imported, and their coverage of the mainline."""

    new_review_count: int
    stored_review_count: int
    """Includes the reviews that earlier runs imported from the same project."""
    commit_count: int
    """The number of non-merge commits on the mainline."""
    reviewed_commit_count: int


def sync_reviews(
    context: RepositoryContext, address: ForgeAddress, retry_timeout: float = RETRY_TIMEOUT_SECONDS
) -> ReviewImportSummary:
    """Import new reviews from `address` into the store of `context`.

    `retry_timeout` is the maximum time, in seconds, to wait for a rate limit.
    """
    if address.forge == "gitlab" and address.token is None:
        raise ForeshockError(
            "GitLab serves the notes and diff versions of merge requests only with a token",
            f"set {TOKEN_VARIABLE} to a token with the `read_api` scope",
        )
    source_name = f"{address.api_url} {address.project}"
    with connect_forge(address, context.reporter.warn, retry_timeout) as source:
        if not isinstance(source, ReviewSource):
            raise ForeshockError(
                f"foreshock does not import reviews from {address.forge}",
                "the supported forges are GitHub, GitLab and Gerrit",
            )
        with (
            open_review_store(context.store_directory) as store,
            context.reporter.track("Reading reviews", None) as advance,
        ):
            initial_count = len(store.get_review_numbers(source_name))
            try:
                import_reviews(source, source_name, store, lambda: advance(1))
            except ForeshockError as error:
                if not (stored_count := len(store.get_review_numbers(source_name))):
                    raise
                hint = f"{error.hint}; {stored_count:,} reviews are stored, and the next run resumes"
                raise ForeshockError(error.cause, hint) from error
            stored_count = len(store.get_review_numbers(source_name))
    if not stored_count:
        raise ForeshockError(
            f"{address.api_url} lists no merged request for the project {address.project!r}",
            f"check --project, and that the token in {TOKEN_VARIABLE} can read it",
        )
    parent_map = context.repository.objects.read_parent_map([context.tip])
    commit_ids = {commit_id for commit_id, parents in parent_map.items() if len(parents) < 2}
    reviewed_ids = commit_ids & compute_review_features(context.repository, context.store_directory).keys()
    return ReviewImportSummary(stored_count - initial_count, stored_count, len(commit_ids), len(reviewed_ids))
