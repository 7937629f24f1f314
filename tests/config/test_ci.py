import json

import pytest

from foreshock.config.ci import PullRequest, detect_pull_request
from foreshock.errors import ForeshockError

BASE, HEAD, MERGE = "a" * 40, "b" * 40, "c" * 40
GITLAB = {
    "CI_MERGE_REQUEST_IID": "7",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release/1.0",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA": BASE,
    "CI_MERGE_REQUEST_LABELS": "one,two words",
}
EXPECTED = PullRequest(7, "release/1.0", BASE, HEAD, ("one", "two words"))


def make_actions_environment(tmp_path, event):
    path = tmp_path / "event.json"
    path.write_text(event if isinstance(event, str) else json.dumps(event))
    return {"GITHUB_EVENT_PATH": str(path), "GITHUB_SHA": MERGE, "GITHUB_BASE_REF": ""}


def test_actions_event_provides_source_head(tmp_path):
    request = {
        "number": 7,
        "base": {"ref": "release/1.0", "sha": BASE},
        "head": {"ref": "topic", "sha": HEAD},
        "labels": [{"name": "one"}, {"name": "two words"}],
    }
    assert detect_pull_request(make_actions_environment(tmp_path, {"pull_request": request})) == EXPECTED


def test_actions_without_event_file_uses_variables():
    environ = {"GITHUB_BASE_REF": "main", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_SHA": MERGE}
    assert detect_pull_request(environ) == PullRequest(7, "main", None, None)


@pytest.mark.parametrize(("source_sha", "checked_out_sha"), [("", HEAD), (HEAD, MERGE)])
def test_gitlab_provides_source_head_in_both_pipeline_types(source_sha, checked_out_sha):
    environ = GITLAB | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": source_sha, "CI_COMMIT_SHA": checked_out_sha}
    assert detect_pull_request(environ | {"NOT_UTF8\udcff": "\udcff"}) == EXPECTED


def test_push_job_has_no_pull_request(tmp_path):
    assert detect_pull_request({}) is None
    assert detect_pull_request({"CI_COMMIT_SHA": HEAD}) is None
    assert detect_pull_request(make_actions_environment(tmp_path, {"ref": "refs/heads/main"})) is None


@pytest.mark.parametrize("event", ["", "[]", {"pull_request": {"head": {"sha": "--all"}}}])
def test_invalid_event_file_raises_error(tmp_path, event):
    with pytest.raises(ForeshockError, match="GITHUB_EVENT_PATH"):
        detect_pull_request(make_actions_environment(tmp_path, event))


def test_invalid_variable_is_named_in_error():
    with pytest.raises(ForeshockError, match="CI_MERGE_REQUEST_IID"):
        detect_pull_request(GITLAB | {"CI_MERGE_REQUEST_IID": "seven"})
