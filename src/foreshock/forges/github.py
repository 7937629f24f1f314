"""The client for GitHub and GitHub Enterprise."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from msgspec import Struct

from foreshock.forges.base import COMMENT_MARKER, MergedRequest, RequestComment
from foreshock.forges.http import HttpClient, HttpStatusError
from foreshock.store.reviews import Review, compute_digest

WORKFLOW_ACCOUNT = "github-actions"
VOTE_STATES = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


class _GitHubUser(Struct):
    login: str
    id: int = 0
    type: str = "User"


class _GitHubComment(Struct):
    id: int
    body: str | None = None
    user: _GitHubUser | None = None
    created_at: datetime | None = None


class _GitHubReview(Struct):
    state: str
    body: str | None = None
    user: _GitHubUser | None = None
    commit_id: str | None = None
    submitted_at: datetime | None = None


class _PullRequestHead(Struct):
    sha: str


class _PullRequest(Struct):
    number: int
    head: _PullRequestHead
    created_at: datetime
    updated_at: datetime
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None
    user: _GitHubUser | None = None


class _CommitDetails(Struct):
    message: str


class _GitHubCommit(Struct):
    sha: str
    commit: _CommitDetails | None = None


class _ViewerData(Struct):
    viewer: _GitHubUser


class _ViewerResponse(Struct):
    data: _ViewerData | None = None


class IssueCommentClient:
    """The comment API that GitHub and Gitea share, for `project` through `client`."""

    def __init__(self, client: HttpClient, project: str) -> None:
        self._client = client
        self._repository_path = f"/repos/{project}"

    @staticmethod
    def build_headers(token: str | None) -> dict[str, str]:
        """Return the request headers that authenticate with `token`."""
        return {"Authorization": f"token {token}"} if token else {}

    def get_current_account(self) -> str:
        """Return the login of the token's account."""
        return self._client.get_json("/user", _GitHubUser).login

    def list_comments(self, request_number: int) -> Iterator[RequestComment]:
        """Yield the comments on request `request_number`, oldest first."""
        for comment in self._client.get_pages(
            f"{self._repository_path}/issues/{request_number}/comments", _GitHubComment
        ):
            yield RequestComment(comment.id, comment.user.login if comment.user else None, comment.body or "")

    def create_comment(self, request_number: int, body: str) -> None:
        """Add a comment with `body` to request `request_number`."""
        self._client.send_json(
            "POST", f"{self._repository_path}/issues/{request_number}/comments", {"body": body}
        )

    def update_comment(self, request_number: int, comment_id: int, body: str) -> None:
        """Replace the text of comment `comment_id` on request `request_number` with `body`."""
        self._client.send_json(
            "PATCH", f"{self._repository_path}/issues/comments/{comment_id}", {"body": body}
        )


class GitHubClient(IssueCommentClient):
    """Writes comments and reads reviews on GitHub."""

    @staticmethod
    def build_headers(token: str | None) -> dict[str, str]:
        """Return the request headers that select the API version and authenticate with `token`."""
        # Later versions of the API drop `merge_commit_sha`.
        version_headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        return version_headers | IssueCommentClient.build_headers(token)

    def get_current_account(self) -> str:
        """Return the login of the token's user or app, or `WORKFLOW_ACCOUNT` if neither API returns one."""
        try:
            return super().get_current_account()
        except HttpStatusError as error:
            if error.status_code != 403:
                raise
        # An app token, such as a workflow's GITHUB_TOKEN, cannot read /user, but GraphQL returns its login.
        app_login = WORKFLOW_ACCOUNT
        path = "/../graphql" if self._client.api_url.endswith("/api/v3") else "/graphql"
        with suppress(HttpStatusError):
            if data := self._client.request_json(
                "POST", path, _ViewerResponse, {"query": "{viewer{login}}"}
            ).data:
                app_login = data.viewer.login
        return f"{app_login.removesuffix('[bot]')}[bot]"

    def list_merged_requests(self, updated_until: float | None) -> Iterator[MergedRequest]:
        """Yield merged pull requests, most recently updated first, ignoring `updated_until`."""
        pulls = self._client.get_pages(
            f"{self._repository_path}/pulls", _PullRequest, state="closed", sort="updated", direction="desc"
        )
        for pull in pulls:
            if pull.merged_at:
                yield MergedRequest(
                    pull.number,
                    pull.updated_at.timestamp(),
                    partial(self._fetch_review, pull, pull.merged_at),
                )

    def _fetch_review(self, pull: _PullRequest, merged_at: datetime) -> Review:
        path, get_pages = f"{self._repository_path}/pulls/{pull.number}", self._client.get_pages

        def is_review_activity(user: _GitHubUser | None, created_at: datetime | None) -> bool:
            """Return whether `user` is not the author or a bot, and `created_at` is not after the merge.

            `user` is None for a deleted account.
            """
            is_excluded = user is not None and (user == pull.user or user.type == "Bot")
            return not is_excluded and created_at is not None and created_at <= merged_at

        reviews = [
            review
            for review in get_pages(f"{path}/reviews", _GitHubReview)
            if is_review_activity(review.user, review.submitted_at)
        ]
        comments = [
            comment
            for comments_path in (
                f"{path}/comments",
                f"{self._repository_path}/issues/{pull.number}/comments",
            )
            for comment in get_pages(comments_path, _GitHubComment)
            if is_review_activity(comment.user, comment.created_at)
            and not (comment.body or "").startswith(COMMENT_MARKER)
        ]
        commits = list(get_pages(f"{path}/commits", _GitHubCommit))
        approvals = [
            review.submitted_at for review in reviews if review.state == "APPROVED" and review.submitted_at
        ]
        return Review(
            number=pull.number,
            created_at=pull.created_at.timestamp(),
            approved_at=max(approvals, default=merged_at).timestamp(),
            merged_at=merged_at.timestamp(),
            landed_as=pull.merge_commit_sha or self._client.get_json(path, _PullRequest).merge_commit_sha,
            commits=tuple(commit.sha for commit in commits),
            messages=tuple(compute_digest(commit.commit.message) for commit in commits if commit.commit),
            # The API keeps no list of pushes, so count the reviewed commits other than the final head.
            iterations=len({review.commit_id for review in reviews if review.commit_id} - {pull.head.sha}),
            comments=len(comments) + sum(bool(review.body) for review in reviews),
            author=compute_digest(pull.user.id) if pull.user else None,
            reviewers=frozenset(
                compute_digest(review.user.id if review.user else None)
                for review in reviews
                if review.state in VOTE_STATES
            ),
        )
