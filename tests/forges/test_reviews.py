import sqlite3
from contextlib import closing

import pytest

from foreshock.errors import ForeshockError
from foreshock.forges.address import ForgeAddress
from foreshock.forges.base import COMMENT_MARKER
from foreshock.forges.registry import connect_forge
from foreshock.forges.reviews import import_reviews
from foreshock.store.reviews import FILE_NAME, compute_digest, load_reviews, open_review_store
from forge_servers import TOKEN, GerritServer, GitHubServer, GitLabServer, format_timestamp

SECONDS_PER_DAY = 86_400


def sync_reviews(server, directory, token=TOKEN):
    """Import the reviews of `server` into `directory` and return all stored reviews."""
    token = f"bot:{token}" if token and server.forge == "gerrit" else token
    address = ForgeAddress(server.forge, server.url, server.project, token)
    with connect_forge(address, print) as source, open_review_store(directory) as store:
        import_reviews(source, server.url, store, lambda: None)
    return load_reviews(directory)


def summarize_review(review):
    return (
        review.iterations,
        review.reviewers,
        review.comments,
        (review.approved_at - review.created_at) / SECONDS_PER_DAY,
    )


@pytest.mark.parametrize("server_class", [GitHubServer, GitLabServer, GerritServer])
def test_interrupted_import_resumes_and_then_reads_only_new_reviews(server_class, tmp_path, sleep_durations):
    with server_class() as server:
        for number in range(1, 111):
            server.add_merged_request(number, day=10 + number // 3)
        request_limit = 2 if server_class is GerritServer else 150
        rate_limit_response = 429, {"Retry-After": 3000}, {}
        server.intercept = lambda request: (
            rate_limit_response if len(server.requests) > request_limit else None
        )
        with pytest.raises(ForeshockError, match="rate limit"):
            sync_reviews(server, tmp_path)
        assert 0 < len(load_reviews(tmp_path)) < 110

        server.intercept = lambda request: None
        server.add_merged_request(111, day=100)
        # A new comment moves an old request into the range that was already read.
        server.merged_requests[0] |= {
            "updated_at": format_timestamp(101),
            "updated": GerritServer.format_timestamp(101),
        }
        assert sorted(review.number for review in sync_reviews(server, tmp_path)) == list(range(1, 112))
        assert (
            server_class is GerritServer
            or sum(request.path.endswith("/commits") for request in server.requests) <= 112
        )

        server.requests.clear()
        server.add_merged_request(112, day=102)
        assert len(sync_reviews(server, tmp_path)) == 112
        assert len(server.requests) == (1 if server_class is GerritServer else 5)
    assert sleep_durations == []


def test_github_counts_reviewer_activity_before_merge(tmp_path):
    ada, bob, cy, dee = ({"id": 10 + n, "login": name} for n, name in enumerate(["ada", "bob", "cy", "dee"]))
    bot = {"id": 99, "login": "lint[bot]", "type": "Bot"}

    def make_review(user, state, day, commit="f", body=""):
        return {
            "user": user,
            "state": state,
            "submitted_at": format_timestamp(day),
            "commit_id": commit * 40,
            "body": body,
        }

    def make_comment(user, day, body="Why?"):
        return {"id": 1, "user": user, "created_at": format_timestamp(day), "body": body}

    with GitHubServer() as server:
        reviews = [
            make_review(bob, "CHANGES_REQUESTED", 7, commit="1", body="Not like this"),
            make_review(ada, "COMMENTED", 7, commit="2"),
            make_review(cy, "COMMENTED", 8),
            make_review(bob, "APPROVED", 9),
            make_review(bot, "APPROVED", 9.5),
            make_review(dee, "APPROVED", 11),
            {"user": dee, "state": "PENDING"},
        ]
        inline = [make_comment(cy, 8)] * 120 + [make_comment(ada, 8), make_comment(None, 8)]
        comments = [
            make_comment(bot, 7),
            make_comment(bob, 7, COMMENT_MARKER),
            make_comment(bob, 12),
            make_comment(dee, 9),
        ]
        commits = [{"sha": "f" * 40, "commit": {"message": "Add"}}]
        server.add_merged_request(1, 10, reviews, inline, comments, commits, merge_commit_sha=None)
        server.resources["/pulls/1"] = server.merged_requests[0] | {"merge_commit_sha": "e" * 40}
        server.add_merged_request(2, 10, merged_at=None)
        (review,) = sync_reviews(server, tmp_path)
    assert summarize_review(review) == (1, {compute_digest(11)}, 123, 3)
    assert (review.landed_as, review.commits, review.messages) == (
        "e" * 40,
        ("f" * 40,),
        (compute_digest("Add\n"),),
    )
    assert b"bob" not in (tmp_path / FILE_NAME).read_bytes()


def test_gitlab_counts_reviewer_activity_before_merge(tmp_path):
    ada, bob, cy = ({"id": 10 + n, "username": name} for n, name in enumerate(["ada", "bob", "cy"]))

    def make_note(author, day, body="Why?", system=False):
        return {
            "id": 1,
            "author": author,
            "created_at": format_timestamp(day),
            "body": body,
            "system": system,
        }

    with GitLabServer() as server:
        notes = [make_note(bob, 7)] * 101 + [
            make_note(ada, 7),
            make_note(server.account, 7),
            make_note(bob, 11),
        ]
        notes += [
            make_note(bob, 7, "added 1 commit", True),
            make_note(bob, 8, "approved this merge request", True),
        ]
        versions = [{"head_commit_sha": letter * 40} for letter in "abbc"]
        server.add_merged_request(
            1, 10, notes, versions, [ada, cy], [{"id": "c" * 40}], squash_commit_sha="d" * 40
        )
        server.add_merged_request(2, 20)
        squashed, unreviewed = sync_reviews(server, tmp_path)
    assert summarize_review(squashed) == (2, {compute_digest(11), compute_digest(12)}, 101, 2)
    assert squashed.landed_as == "d" * 40
    assert summarize_review(unreviewed) == (0, set(), 0, 4)
    assert unreviewed.landed_as == f"{2:040x}"


def test_gerrit_counts_reviewer_activity_before_merge(tmp_path):
    def make_message(account, day, text, tag=None, **account_fields):
        message = {
            "author": {"_account_id": account, **account_fields},
            "date": GerritServer.format_timestamp(day),
            "message": text,
        }
        return message | ({"tag": tag} if tag else {})

    messages = [
        make_message(10, 6, "Uploaded patch set 1.", "autogenerated:gerrit:newPatchSet"),
        make_message(90, 6, "Patch Set 1: Verified+1\n\nBuild succeeded."),
        make_message(90, 6, "Patch Set 1:\n\nStarting gate jobs."),
        make_message(91, 6, "Patch Set 1: Code-Review-1\n\nLint", tags=["SERVICE_USER"]),
        make_message(11, 7, "Patch Set 1: Code-Review-1\n\n(3 comments)\n\nNot like this"),
        make_message(10, 7, "Patch Set 1:\n\n(3 comments)"),
        make_message(13, 7, "Patch Set 1:\n\n(1 comment)"),
        make_message(13, 8, "Patch Set 3: Patch Set 2 was rebased\n\nOutdated Votes"),
        make_message(14, 12, "Patch Set 3: Code-Review+1\n\nLate"),
        {"date": GerritServer.format_timestamp(10), "message": "Change has been successfully merged"},
    ]
    votes = [
        {"_account_id": 12, "value": 2, "date": GerritServer.format_timestamp(9)},
        {"_account_id": 13, "value": 0},
    ]
    with GerritServer() as server:
        server.add_merged_request(
            1, 10, patch_sets=3, messages=messages, labels={"Code-Review": {"all": votes}, "Verified": {}}
        )
        (review,) = sync_reviews(server, tmp_path, token=None)
        with pytest.raises(ForeshockError, match="401"):
            sync_reviews(server, tmp_path, token="wrong")
    assert summarize_review(review) == (2, {compute_digest(11), compute_digest(12)}, 5, 3)
    assert review.merged_at == 1_600_000_000 + 10 * SECONDS_PER_DAY


def test_unreadable_database_is_not_modified(tmp_path):
    assert load_reviews(tmp_path) == []
    path = tmp_path / FILE_NAME
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, cause in ((path.read_bytes(), "upgrade foreshock"), (b"junk" * 100, "is corrupt")):
        path.write_bytes(content)
        with pytest.raises(ForeshockError, match=cause):
            load_reviews(tmp_path)
        assert path.read_bytes() == content
