"""Reading plans, and locating their resources. `test_opentofu_oracle.py` covers real plans."""

import json
from pathlib import Path

import pytest

from foreshock.errors import ForeshockError
from foreshock.findings.terraform import plan_reader
from foreshock.findings.terraform.plan_reader import parse_plan, read_plan
from terraform_trees import find_findings, make_block

BUCKET = make_block("resource aws_s3_bucket logs")


def make_plan(*changes, path="plan.json", **fields):
    resources = [
        {"address": address, "change": {"actions": actions, **fields}} for address, actions in changes
    ]
    return parse_plan(
        json.dumps({"format_version": "1.2", "resource_changes": resources}).encode(), Path(path)
    )


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        (b"", "not a plan"),
        (b"PK\x03\x04", "binary plan"),
        ('{"format_version": "1.2"}'.encode("utf-16"), "UTF-8"),
        (b'{"type": "version"}\n{"type": "planned_change"}\n', "show -json"),
        (b'{"format_version": "1.0", "values": {}}', "may be a state"),
        (b'{"format_version": "2.0", "resource_changes": []}', "format_version"),
        (b'{"format_version": "1.2", "resource_changes": [], "errored": true}', "planning failed"),
        (
            b'{"format_version": "1.2", "resource_changes": [{"address": 1}]}',
            r"resource_changes\[0\].address",
        ),
        (b'{"planned_values": ' + b"[" * 200_000, "not a plan"),
    ],
    ids=range(9),
)
def test_invalid_plan_names_cause(content, expected_text):
    with pytest.raises(ForeshockError, match=expected_text):
        parse_plan(content, Path("plan.json"))


def test_missing_or_oversized_plan_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "plan.json"
    with pytest.raises(ForeshockError, match="cannot read"):
        read_plan(path)
    path.write_text('{"format_version": "1.2", "planned_values": {}}')
    assert read_plan(path).resource_changes == ()
    monkeypatch.setattr(plan_reader, "MAX_PLAN_BYTES", 10)
    with pytest.raises(ForeshockError, match="larger than"):
        read_plan(path)


@pytest.mark.parametrize("actions", [["no-op"], ["create"], ["update"], ["forget"], ["read"]])
def test_harmless_action_is_not_reported(actions):
    assert find_findings(BUCKET, BUCKET, plans=[make_plan(("aws_s3_bucket.logs", actions))]) == []


def test_instances_share_one_finding_without_map_keys():
    changes = [(f"aws_s3_bucket.logs[{index}]", ["create", "delete"]) for index in range(9)]
    plan = make_plan(*changes, replace_paths=[["rule", 0, "days"], ["tags", "hunter2"]])
    [finding] = find_findings(BUCKET, BUCKET, plans=[plan])
    assert finding.message.endswith("and 6 more, because of a change to `rule.days` and `tags`.")


def test_resource_is_located_in_root_that_plan_path_names():
    files = {f"envs/{name}/main.tf": BUCKET for name in ("dev", "prod", "stage")}
    for path in ("envs/prod/plan.json", "plans/prod.json"):
        [finding] = find_findings(
            files, files, plans=[make_plan(("aws_s3_bucket.logs", ["delete"]), path=path)]
        )
        assert finding.file == "envs/prod/main.tf"


def test_remote_resource_is_located_at_call_and_unknown_one_at_plan():
    call = make_block("module vpc", 'source = "org/vpc/aws"')
    plan = make_plan(('module.vpc["a.b"].aws_vpc.this[0]', ["delete"]), ("aws_eip.gone", ["delete"]))
    locations = [(finding.file, finding.block) for finding in find_findings(call, call, plans=[plan])]
    assert locations == [("main.tf", "module.vpc"), ("plan.json", None)]
