"""Code review features of commit rows, which complete Table II of the DeepJIT paper.

They exist only after a review has ended, so `evaluate` and `backtest` may add them, but `score` must not.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from foreshock.features.history_state import get_subsystem_key
from foreshock.git.diff_stream import list_changed_files
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Commit
from foreshock.git.repository import Repository
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.models.rows import Rows
from foreshock.store.reviews import Review, compute_digest, load_reviews

REVIEW_COLUMNS = (
    "review_iterations",
    "review_reviewers",
    "review_comments",
    "review_window",
    "review_experience",
    "review_recent_experience",
    "review_subsystem_experience",
    "review_awareness",
)
SECONDS_PER_JULIAN_YEAR = 365.25 * SECONDS_PER_DAY


def add_review_features(repository: Repository, store_directory: Path, rows: Rows) -> Rows:
    """Append REVIEW_COLUMNS to `rows`, from the reviews of `repository` in `store_directory`.

    Rows without a review get NaN. If no row has a review, return `rows` unchanged.
    """
    features_by_commit = (
        compute_review_features(repository, store_directory) if rows.level == "commit" else {}
    )
    if features_by_commit.keys().isdisjoint(rows.commits):
        return rows
    missing_values = (np.nan,) * len(REVIEW_COLUMNS)
    review_values = np.array(
        [features_by_commit.get(commit, missing_values) for commit in rows.commits], dtype=np.float32
    )
    return replace(
        rows, columns=rows.columns + REVIEW_COLUMNS, values=np.hstack([rows.values, review_values])
    )


def compute_review_features(repository: Repository, store_directory: Path) -> dict[str, tuple[float, ...]]:
    """Return the REVIEW_COLUMNS values by commit id, for the reviews of `repository` in `store_directory`.

    A commit that appears in several reviews gets the values of the first.
    """
    # One project may have been imported under two names, such as its path and its number.
    reviews = list(
        {(review.number, review.created_at): review for review in load_reviews(store_directory)}.values()
    )
    if not reviews:
        return {}
    objects = repository.objects
    tips = filter(
        None, objects.resolve_commit_ids([review.landed_as for review in reviews if review.landed_as])
    )
    commits_by_id = {
        commit.id: commit for commit in objects.read_commits(list(objects.read_parent_map(list(tips))))
    }
    subsystems = _read_subsystems(objects, list(commits_by_id))
    participation = _ReviewParticipation()
    features_by_commit: dict[str, tuple[float, ...]] = {}
    for review in reviews:
        commits = [
            commit
            for commit in _iterate_review_commits(review, commits_by_id)
            if commit not in features_by_commit
        ]
        touched_subsystems = {subsystem for commit in commits for subsystem in subsystems.get(commit, ())}
        window = max(0.0, review.approved_at - review.created_at) / SECONDS_PER_DAY
        review_values = (review.iterations, len(review.reviewers), review.comments, window)
        features_by_commit |= dict.fromkeys(
            commits, (*review_values, *participation.compute_experience(review, touched_subsystems))
        )
        participation.record_review(review, touched_subsystems)
    return features_by_commit


def _iterate_review_commits(review: Review, commits_by_id: Mapping[str, Commit]) -> Iterator[str]:
    yield from review.commits
    if review.landed_as is None:
        return
    yield review.landed_as
    # A rebase merge creates new commits with the same messages, ending at `landed_as`.
    unmatched_messages = Counter(review.messages)
    commit = commits_by_id.get(review.landed_as)
    while (
        commit is not None
        and len(commit.parents) == 1
        and unmatched_messages[compute_digest(commit.message)] > 0
    ):
        unmatched_messages[compute_digest(commit.message)] -= 1
        yield commit.id
        commit = commits_by_id.get(commit.parents[0])


def _read_subsystems(objects: ObjectDatabase, ids: Sequence[str]) -> dict[str, set[int]]:
    changed_files = list_changed_files(objects, ids) if ids else []
    return {
        commit: {get_subsystem_key(record.result.path) for record in records}
        for commit, records in zip(ids, changed_files, strict=True)
    }


class _ReviewParticipation:
    """The authors and reviewers of earlier reviews. Sets of reviews are integer bitsets."""

    def __init__(self) -> None:
        self._review_count = 0
        self._by_person: defaultdict[str, int] = defaultdict(int)
        self._by_subsystem: defaultdict[int, int] = defaultdict(int)
        self._merge_times: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))

    def compute_experience(self, review: Review, subsystems: set[int]) -> list[float]:
        """Return four means over the reviewers of `review`, which changes `subsystems`.

        They are experience, recent experience, subsystem experience and awareness.
        """
        subsystem_reviews = 0
        for subsystem in subsystems:
            subsystem_reviews |= self._by_subsystem[subsystem]
        reviewer_values = []
        for person in review.reviewers:
            ages = (review.merged_at - np.array(self._merge_times[person])) / SECONDS_PER_JULIAN_YEAR
            shared_count = (self._by_person[person] & subsystem_reviews).bit_count()
            reviewer_values.append(
                (
                    len(ages),
                    np.sum(1 / (1 + ages)),
                    shared_count,
                    shared_count / max(1, subsystem_reviews.bit_count()),
                )
            )
        return (
            [fmean(values) for values in zip(*reviewer_values, strict=True)] if reviewer_values else [0.0] * 4
        )

    def record_review(self, review: Review, subsystems: set[int]) -> None:
        """Add `review`, which changes `subsystems`, to the history of its author and reviewers."""
        bit = 1 << self._review_count
        self._review_count += 1
        for person in filter(None, {review.author, *review.reviewers}):
            self._by_person[person] |= bit
            self._merge_times[person].append(review.merged_at)
        for subsystem in subsystems:
            self._by_subsystem[subsystem] |= bit
