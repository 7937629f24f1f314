"""The client for GitLab."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote

from msgspec import Struct

from foreshock.forges.base import COMMENT_MARKER, MergedRequest, RequestComment
from foreshock.forges.http import HttpClient
from foreshock.store.reviews import Review, compute_digest

_TOKEN_ACCOUNT = re.compile(r"(project|group)_\d+_bot|service_account_")
_APPROVAL_NOTE, _CHANGE_REQUEST_NOTE = "approved this merge request", "requested changes"


class _GitLabUser(Struct):
    id: int
    username: str = ""


class _GitLabNote(Struct):
    id: int
    body: str | None = None
    author: _GitLabUser | None = None
    system: bool = False
    created_at: datetime | None = None


class _MergeRequest(Struct):
    iid: int
    created_at: datetime
    updated_at: datetime
    merged_at: datetime | None = None
    author: _GitLabUser | None = None
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None


class _Approver(Struct):
    user: _GitLabUser | None = None


class _Approvals(Struct):
    approved_by: list[_Approver] = []


class _DiffVersion(Struct):
    head_commit_sha: str | None = None


class _GitLabCommit(Struct):
    id: str


class GitLabClient:
    """Writes comments and reads reviews of the GitLab `project` through `client`."""

    def __init__(self, client: HttpClient, project: str) -> None:
        self._client = client
        self._requests_path = f"/projects/{quote(project, safe='')}/merge_requests"

    @staticmethod
    def build_headers(token: str | None) -> dict[str, str]:
        """Return the request headers that authenticate with `token`."""
        return {"PRIVATE-TOKEN": token} if token else {}

    def get_current_account(self) -> str:
        """Return the numeric id of the token's account."""
        return str(self._client.get_json("/user", _GitLabUser).id)

    def list_comments(self, request_number: int) -> Iterator[RequestComment]:
        """Yield the comments on request `request_number`, oldest first."""
        for note in self._list_notes(request_number):
            if not note.system:
                yield RequestComment(note.id, str(note.author.id) if note.author else None, note.body or "")

    def create_comment(self, request_number: int, body: str) -> None:
        """Add a comment with `body` to request `request_number`."""
        self._client.send_json("POST", f"{self._requests_path}/{request_number}/notes", {"body": body})

    def update_comment(self, request_number: int, comment_id: int, body: str) -> None:
        """Replace the text of comment `comment_id` on request `request_number` with `body`."""
        self._client.send_json(
            "PUT", f"{self._requests_path}/{request_number}/notes/{comment_id}", {"body": body}
        )

    def list_merged_requests(self, updated_until: float | None) -> Iterator[MergedRequest]:
        """Yield merged requests last updated up to `updated_until`, most recently updated first."""
        query = {"state": "merged", "order_by": "updated_at", "sort": "desc"}
        if updated_until is not None:
            query["updated_before"] = f"{datetime.fromtimestamp(updated_until + 1, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for request in self._client.get_pages(self._requests_path, _MergeRequest, **query):
            yield MergedRequest(
                request.iid, request.updated_at.timestamp(), partial(self._fetch_review, request)
            )

    def _list_notes(self, request_number: int) -> Iterator[_GitLabNote]:
        # Oldest first, so that a concurrently added note does not shift the pagination.
        return self._client.get_pages(
            f"{self._requests_path}/{request_number}/notes", _GitLabNote, sort="asc", order_by="created_at"
        )

    def _fetch_review(self, request: _MergeRequest) -> Review:
        path = f"{self._requests_path}/{request.iid}"
        merged_at = request.merged_at or request.updated_at

        def is_reviewer(user: _GitLabUser | None) -> bool:
            return user is None or not (user == request.author or _TOKEN_ACCOUNT.match(user.username))

        notes = [
            note
            for note in self._list_notes(request.iid)
            if is_reviewer(note.author) and note.created_at and note.created_at <= merged_at
        ]
        votes = [
            note for note in notes if note.system and note.body in (_APPROVAL_NOTE, _CHANGE_REQUEST_NOTE)
        ]
        approvals = [note.created_at for note in votes if note.body == _APPROVAL_NOTE and note.created_at]
        voters = [note.author for note in votes]
        voters += [entry.user for entry in self._client.get_json(f"{path}/approvals", _Approvals).approved_by]
        head_commit_ids = {
            version.head_commit_sha for version in self._client.get_pages(f"{path}/versions", _DiffVersion)
        }
        commits = [commit.id for commit in self._client.get_pages(f"{path}/commits", _GitLabCommit)]
        return Review(
            number=request.iid,
            created_at=request.created_at.timestamp(),
            approved_at=max(approvals, default=merged_at).timestamp(),
            merged_at=merged_at.timestamp(),
            # A fast-forward makes no merge commit.
            landed_as=request.merge_commit_sha or request.squash_commit_sha or request.sha,
            commits=tuple(filter(None, [*commits, request.squash_commit_sha])),
            iterations=max(0, len(head_commit_ids) - 1),
            comments=sum(not (note.system or (note.body or "").startswith(COMMENT_MARKER)) for note in notes),
            author=compute_digest(request.author.id) if request.author else None,
            reviewers=frozenset(compute_digest(user.id) for user in voters if user and is_reviewer(user)),
        )
