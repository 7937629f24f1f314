import gzip
import time

import pytest

from assessments import make_assessment
from foreshock.api.comment import CommentDestination, find_destination, post_comment
from foreshock.errors import ForeshockError
from foreshock.forges import http
from foreshock.forges.address import ForgeAddress
from foreshock.forges.base import COMMENT_MARKER
from forge_servers import TOKEN, GitHubServer, GitLabServer

OTHER_USER = {"id": 2, "login": "someone", "username": "someone"}
pytestmark = pytest.mark.usefixtures("sleep_durations")


@pytest.fixture(params=[GitHubServer, GitLabServer])
def server(request):
    with request.param() as started_server:
        yield started_server


@pytest.fixture
def github():
    with GitHubServer() as started_server:
        yield started_server


def post_assessment(server, level="high", token=TOKEN, in_ci_job=True):
    address = ForgeAddress(server.forge, server.url, server.project, token)
    return post_comment(make_assessment(level), CommentDestination(address, 7, in_ci_job)).outcome


def intercept_next_request(server, method, response):
    responses = [response]
    server.intercept = lambda request: (
        responses.pop() if responses and request.method == method and "ql" not in request.path else None
    )


def test_single_comment_is_updated_across_pages(server):
    for number in range(150):
        server.add_comment(OTHER_USER, f"Remark {number}")
    assert post_assessment(server) == "created"
    for number in range(150):
        server.add_comment(OTHER_USER, f"Reply {number}")
    assert [post_assessment(server, "low"), post_assessment(server, "low")] == ["updated", "unchanged"]
    assert len(server.comments) == 301
    assert server.comments[150]["body"].startswith(f"{COMMENT_MARKER}\n**foreshock: low risk.**")
    assert len(server.list_write_methods()) == 2


def test_other_comments_are_never_edited(server):
    server.add_comment(OTHER_USER, f"{COMMENT_MARKER}\nA copy")
    server.add_comment(None, f"{COMMENT_MARKER}\nBy a deleted account")
    server.add_comment(server.account, f"Another tool with the same token, quoting\n> {COMMENT_MARKER}")
    original_comments = [dict(comment) for comment in server.comments]
    assert [post_assessment(server), post_assessment(server, "low")] == ["created", "updated"]
    assert server.comments[:-1] == original_comments


@pytest.mark.parametrize(
    "account", [{"login": "acme-app[bot]", "type": "Bot"}, {"login": "ada", "type": "User"}]
)
def test_other_account_does_not_edit_workflow_comment(github, account):
    post_assessment(github)
    github.account = {"id": 3, **account}
    assert [post_assessment(github), post_assessment(github, "low")] == ["created", "updated"]
    assert "high risk" in github.comments[0]["body"]


def test_app_token_defaults_to_workflow_account_without_graphql(github):
    github.intercept = lambda request: (404, {}, {}) if "graphql" in request.path else None
    assert [post_assessment(github), post_assessment(github, "low")] == ["created", "updated"]


def test_read_only_token_falls_back_in_ci_and_fails_elsewhere(server, tmp_path, monkeypatch):
    server.is_writable = False
    assert post_assessment(server) == "log"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    assert post_assessment(server) == post_assessment(server, token=None) == "summary"
    assert "high risk" in (tmp_path / "summary").read_text()
    with pytest.raises(ForeshockError, match="403"):
        post_assessment(server, in_ci_job=False)


@pytest.mark.parametrize(
    ("status", "headers", "message", "expected_delay"),
    [
        (429, {"Retry-After": 7}, "", 7),
        (403, {"Retry-After": 7}, "", 7),
        (429, {"Retry-After": "Sun, 13 Sep 2020 12:27:00 GMT"}, "", 20),
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1_600_000_030}, "", 31),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (429, {"Retry-After": "soon"}, "", 60),
    ],
)
def test_rate_limited_request_is_retried_after_delay(
    github, sleep_durations, monkeypatch, status, headers, message, expected_delay
):
    monkeypatch.setattr(time, "time", lambda: 1_600_000_000)
    intercept_next_request(github, "POST", (status, headers, {"message": message}))
    assert post_assessment(github) == "created"
    assert sleep_durations == [expected_delay]


@pytest.mark.parametrize(
    ("response", "cause", "expected_delays"),
    [
        ((429, {"Retry-After": 1}, {}), "rate limit", [1] * 4),
        ((429, {}, {}), "rate limit", [60, 120]),
        ((403, {"Retry-After": 10**30}, {}), "rate limit", []),
        ((503, {}, b"<html>"), "503", [1, 2, 4, 8]),
        ((200, {}, b"<html>Sign in"), "cannot parse the response", []),
        ((200, {}, b"[" * 100_000), "cannot parse the response", []),
        ((302, {"Location": "/again"}, b""), "302", []),
    ],
)
def test_retries_are_bounded_and_error_names_cause(github, sleep_durations, response, cause, expected_delays):
    github.intercept = lambda request: response
    with pytest.raises(ForeshockError, match=cause):
        post_assessment(github)
    assert sleep_durations == expected_delays


def test_lost_response_does_not_duplicate_comment(server):
    def drop_response(request):
        if request.method == "POST" and "graphql" not in request.path:
            server.handle_request(request)
            return 502, {}, b"Bad Gateway"
        return None

    server.intercept = drop_response
    assert post_assessment(server) == "created"
    assert len(server.comments) == 1


def test_failed_post_is_retried(server):
    intercept_next_request(server, "POST", (502, {}, b""))
    assert post_assessment(server) == "created"
    assert len(server.comments) == 1


def test_concurrently_deleted_comment_is_recreated(github):
    post_assessment(github)
    intercept_next_request(github, "PATCH", (404, {}, {"message": "Not Found"}))
    assert post_assessment(github, "low") == "created"


def test_connection_error_names_host():
    with GitHubServer() as stopped_server:
        pass
    with pytest.raises(ForeshockError, match=r"no response from 127\.0\.0\.1"):
        post_assessment(stopped_server)


def test_token_is_not_forwarded_by_link_or_redirect(github):
    with GitHubServer() as other_server:
        for _ in range(101):
            github.add_comment(OTHER_USER, "Remark")
        github.build_next_page_headers = other_server.build_next_page_headers
        assert [post_assessment(github), post_assessment(github, "low")] == ["created", "updated"]
        github.intercept = lambda request: (307, {"Location": other_server.origin + request.path}, b"")
        with pytest.raises(ForeshockError, match="not forwarded"):
            post_assessment(github)
        assert other_server.requests == []


def test_redirect_of_renamed_repository_is_followed(github):
    def redirect_old_path(request):
        return (
            (307, {"Location": request.path.replace("old", "infra")}, b"") if "old" in request.path else None
        )

    github.project, github.intercept = "acme/old", redirect_old_path
    assert [post_assessment(github), post_assessment(github, "low")] == ["created", "updated"]


def test_pagination_loop_raises_error(github):
    link = {"Link": f'<{github.url}/x?page=2>; rel="next"'}
    github.intercept = lambda request: (200, link, []) if "comments" in request.path else None
    with pytest.raises(ForeshockError, match=r"pagination .* loops"):
        post_assessment(github)


def test_compressed_response_size_is_limited(github, monkeypatch):
    compressed_response = 200, {"Content-Encoding": "gzip"}, gzip.compress(b"[" + b" " * 5000 + b"]")
    github.intercept = lambda request: (
        compressed_response if request.method == "GET" and "comments" in request.path else None
    )
    assert post_assessment(github) == "created"
    monkeypatch.setattr(http, "MAX_RESPONSE_BYTES", 4000)
    with pytest.raises(ForeshockError, match="sent more than"):
        post_assessment(github)


@pytest.mark.parametrize("body", [{"message": f"Bad token {TOKEN}"}, b"x" * 195 + TOKEN.encode()])
def test_echoed_token_is_redacted(github, body):
    github.intercept = lambda request: (401, {}, body)
    with pytest.raises(ForeshockError, match="401") as error_info:
        post_assessment(github)
    assert TOKEN[:4] not in str(error_info.value)


@pytest.mark.parametrize(
    ("forge", "token", "number", "cause"),
    [
        ("gerrit", TOKEN, 7, "does not comment"),
        ("gitea", TOKEN, None, "--number"),
        ("gitea", None, 7, "no token"),
    ],
)
def test_missing_option_outside_ci_raises_error(github, forge, token, number, cause):
    with pytest.raises(ForeshockError, match=cause):
        find_destination(ForgeAddress(forge, github.url, github.project, token), number)
