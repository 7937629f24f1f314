"""Reads the current pull or merge request from a CI job's environment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from foreshock.errors import ForeshockError

_CommitId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{7,64}\Z")]


@dataclass(frozen=True)
class PullRequest:
    """The pull or merge request that triggered a CI job."""

    number: int | None
    target_branch: str | None
    """The branch name, without `refs/heads/` or a remote's name."""
    base: str | None
    """A commit of the target branch. GitHub reports its tip, which may be later than the merge base."""
    head: str | None
    """The last commit of the source branch, never the test merge that the forge created."""
    labels: tuple[str, ...] = ()
    is_queued: bool = False
    """Whether the job tests an entry of a merge queue. `base` is then the entry ahead of it."""


def detect_pull_request(environ: Mapping[str, str]) -> PullRequest | None:
    """Return the pull request that `environ` describes; None outside CI or for a push, tag or schedule."""
    if environ.get("CI_MERGE_REQUEST_IID"):
        return _read_gitlab_request(environ)
    return _read_actions_request(environ)


class _EventBranch(Struct):
    ref: str | None = None
    sha: _CommitId | None = None


class _EventLabel(Struct):
    name: str


class _EventPullRequest(Struct):
    number: int | None = None
    base: _EventBranch = msgspec.field(default_factory=_EventBranch)
    head: _EventBranch = msgspec.field(default_factory=_EventBranch)
    labels: list[_EventLabel] | None = None


class _EventMergeGroup(Struct):
    base_ref: str = ""
    base_sha: _CommitId | None = None
    head_ref: str = ""
    head_sha: _CommitId | None = None


class _ActionsEvent(Struct):
    merge_group: _EventMergeGroup | None = None
    pull_request: _EventPullRequest | None = None


def _read_actions_request(environ: Mapping[str, str]) -> PullRequest | None:
    """Read the pull request from `environ` in GitHub Actions or Gitea Actions, which share variables."""
    target = environ.get("GITHUB_BASE_REF") or None
    event = _read_event(environ.get("GITHUB_EVENT_PATH"))
    if group := event.merge_group:
        number_match = re.search(r"/pr-(\d+)-[0-9a-f]+$", group.head_ref)
        number = int(number_match[1]) if number_match else None
        branch = group.base_ref.removeprefix("refs/heads/") or None
        return PullRequest(number, branch, group.base_sha, group.head_sha, is_queued=True)
    request = event.pull_request
    if request is None and target is None:
        return None
    request = request or _EventPullRequest()
    ref_match = re.match(r"refs/pull/(\d+)/", environ.get("GITHUB_REF", ""))
    return PullRequest(
        number=request.number or (int(ref_match[1]) if ref_match else None),
        target_branch=request.base.ref or target,
        base=request.base.sha,
        head=request.head.sha,
        labels=tuple(label.name for label in request.labels or ()),
    )


def _read_event(path: str | None) -> _ActionsEvent:
    if not path:
        return _ActionsEvent()
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=_ActionsEvent)
    except (OSError, ValueError, RecursionError) as error:
        raise ForeshockError(
            f"cannot read the event in GITHUB_EVENT_PATH: {error}",
            "in a container, mount that file; outside a workflow, unset the variable",
        ) from error


class _GitLabVariables(Struct, rename=lambda name: f"CI_MERGE_REQUEST_{name.upper()}"):
    iid: int
    target_branch_name: str | None = None
    diff_base_sha: _CommitId | None = None
    source_branch_sha: _CommitId | None = None
    labels: str = ""
    checked_out_sha: _CommitId | None = msgspec.field(default=None, name="CI_COMMIT_SHA")


def _read_gitlab_request(environ: Mapping[str, str]) -> PullRequest:
    variables = {name: value for name, value in environ.items() if value and name.startswith("CI_")}
    try:
        request = msgspec.convert(variables, _GitLabVariables, strict=False)
    except msgspec.ValidationError as error:
        raise ForeshockError(
            f"cannot read the merge request's variables: {error}",
            "do not override the CI_MERGE_REQUEST_* variables",
        ) from error
    return PullRequest(
        number=request.iid,
        target_branch=request.target_branch_name,
        base=request.diff_base_sha,
        # GitLab sets the source commit only when the checked-out commit is a test merge.
        head=request.source_branch_sha or request.checked_out_sha,
        labels=tuple(filter(None, request.labels.split(","))),
    )
