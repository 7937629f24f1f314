import numpy as np
import pytest

from foreshock.git.repository import Repository
from foreshock.models.rows import Rows
from foreshock.replication.deepjit.review_features import (
    REVIEW_COLUMNS,
    SECONDS_PER_JULIAN_YEAR,
    add_review_features,
    compute_review_features,
)
from foreshock.store.reviews import Review, SyncCursor, compute_digest, open_review_store


@pytest.fixture
def repository(repo_builder):
    repo_builder.commit("Start", {"README": "hello\n"})
    repository = Repository.open(repo_builder.path)
    yield repository
    repository.close()


def save_review(store_directory, year, landed_as, reviewers=(), author="ada", source="host", **fields):
    """Save review number `year`, merged in that year and approved two days after its creation."""
    times = {
        "created_at": year * SECONDS_PER_JULIAN_YEAR - 3 * 86_400,
        "approved_at": year * SECONDS_PER_JULIAN_YEAR - 86_400,
        "merged_at": year * SECONDS_PER_JULIAN_YEAR,
    }
    people = {"author": author, "reviewers": frozenset(reviewers)}
    review = Review(
        number=year, landed_as=landed_as, iterations=year, comments=5, **times, **people, **fields
    )
    with open_review_store(store_directory) as store:
        store.save_progress(source, SyncCursor(), review)


def test_experience_counts_only_earlier_reviews(repo_builder, repository, tmp_path):
    commits = [
        repo_builder.commit("Edit", {path: "x\n"}) for path in ("net/a", "net/b", "app/c", "net/d/e", "net/f")
    ]
    save_review(tmp_path, 1, commits[0], ["bob"])
    save_review(tmp_path, 2, commits[1], [])
    save_review(tmp_path, 3, commits[2], ["ada"], author="bob")
    save_review(tmp_path, 4, commits[3], ["bob", "cy"])
    before = compute_review_features(repository, tmp_path)
    assert before[commits[1]] == (2, 0, 5, 2, 0, 0, 0, 0)
    # Bob has two earlier reviews, 3 years and 1 year old, and one of the two in net/. Cy has none.
    assert before[commits[3]] == (4, 2, 5, 2, 2 / 2, (1 / 4 + 1 / 2) / 2, 1 / 2, (1 / 2) / 2)

    save_review(tmp_path, 5, commits[4], ["bob", "cy"])
    save_review(tmp_path, 1, commits[0], ["bob"], source="the same project by its number")
    assert compute_review_features(repository, tmp_path).items() > before.items()


def test_commits_are_matched_after_merge_rebase_and_squash(repo_builder, repository, tmp_path):
    repo_builder.create_branch("topic")
    merged = repo_builder.commit("On a branch", {"a": "1\n"})
    repo_builder.switch_branch("main")
    save_review(tmp_path, 1, repo_builder.merge("topic"), commits=(merged,))
    direct = repo_builder.commit("Same words", {"b": "1\n"})
    rebased = [
        repo_builder.commit("Same words", {"c": "1\n"}),
        repo_builder.commit("Second\n\nBody\n", {"c": "2\n"}),
    ]
    save_review(
        tmp_path,
        2,
        rebased[1],
        commits=("1" * 40,),
        messages=(compute_digest("Same words"), compute_digest("Second\n\nBody")),
    )
    squashed = repo_builder.commit("Topic (#3)", {"d": "1\n"})
    save_review(tmp_path, 3, squashed, messages=(compute_digest("One"), compute_digest("Two")))
    save_review(tmp_path, 4, "2" * 40, commits=(merged, squashed))
    numbers = {commit: values[0] for commit, values in compute_review_features(repository, tmp_path).items()}
    assert [numbers.get(commit) for commit in (merged, direct, *rebased, squashed)] == [1, None, 2, 2, 3]


def test_columns_are_added_only_if_a_row_has_a_review(repo_builder, repository, tmp_path):
    commits = np.array([repo_builder.get_head(), repo_builder.commit("Edit", {"a": "1\n"})], dtype=object)
    rows = Rows("commit", ("lines_added",), np.ones((2, 1), np.float32), commits, np.zeros(2))
    assert add_review_features(repository, tmp_path, rows) is rows
    save_review(tmp_path, 1, "2" * 40)
    assert add_review_features(repository, tmp_path, rows) is rows
    save_review(tmp_path, 2, commits[1])
    extended_rows = add_review_features(repository, tmp_path, rows)
    assert extended_rows.columns == ("lines_added", *REVIEW_COLUMNS)
    np.testing.assert_array_equal(extended_rows.column("review_comments"), [np.nan, 5])
