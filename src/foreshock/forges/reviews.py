"""Resumable import of a forge's reviews into the review store."""

from collections.abc import Callable

from foreshock.forges.base import ReviewSource
from foreshock.store.reviews import ReviewStore, SyncCursor


def import_reviews(
    source: ReviewSource, source_name: str, store: ReviewStore, on_review: Callable[[], None]
) -> None:
    """Copy reviews from `source` into `store` under `source_name`, calling `on_review` for each new one.

    An interrupted sync pass is completed first; a second pass then reads the requests updated since.
    """
    if store.get_cursor(source_name).pass_reached_at is not None:
        _run_sync_pass(source, source_name, store, on_review)
    _run_sync_pass(source, source_name, store, on_review)


def _run_sync_pass(
    source: ReviewSource, source_name: str, store: ReviewStore, on_review: Callable[[], None]
) -> None:
    """Read `source` from its newest update back to the start of the last complete pass.

    The cursor contains only the forge's timestamps, so local clock skew has no effect.
    """
    cursor, stored_numbers = store.get_cursor(source_name), store.get_review_numbers(source_name)
    for request in source.list_merged_requests(updated_until=cursor.pass_reached_at):
        if cursor.complete_until is not None and request.updated_at < cursor.complete_until:
            break
        if cursor.pass_reached_at is not None and request.updated_at > cursor.pass_reached_at:
            continue
        cursor = SyncCursor(
            cursor.complete_until, cursor.pass_started_at or request.updated_at, request.updated_at
        )
        # Activity after the merge is ignored, so a stored review never changes.
        if request.number not in stored_numbers:
            store.save_progress(source_name, cursor, request.fetch_review())
            stored_numbers.add(request.number)
            on_review()
    store.save_progress(
        source_name, SyncCursor(complete_until=cursor.pass_started_at or cursor.complete_until)
    )
