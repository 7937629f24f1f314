"""Compares the Terraform rules with real plans of generated refactorings.

`FORESHOCK_ORACLE_BATCHES=100` makes a longer run.
"""

import os
import random
import subprocess

import pytest

from foreshock.findings.terraform.plan_reader import read_plan
from terraform_scenarios import Scenario
from terraform_trees import find_findings, make_block
from tools import find_tool

BATCH_COUNT = int(os.environ.get("FORESHOCK_ORACLE_BATCHES", "8"))
BATCH_SIZE = 25


def create_plan(directory, before, after):
    """Apply the files `before`, and return the plan of the files `after`."""
    executable = find_tool("tofu")
    environment = {"HOME": str(directory), "TF_CLI_CONFIG_FILE": os.devnull}

    def run_tofu(*arguments):
        command = [executable, *arguments[:1], "-no-color", *arguments[1:]]
        process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout

    for files, command in ((before, ["apply", "-auto-approve"]), (after, ["plan", "-out=tfplan"])):
        for path in directory.rglob("*.tf"):
            path.unlink()
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        run_tofu("get")
        run_tofu(*command)
    (directory / "plan.json").write_text(run_tofu("show", "-json", "tfplan"))
    return read_plan(directory / "plan.json")


def combine_modules(modules):
    """Return one configuration that calls each of `modules`, so that a batch needs one plan."""
    files = {
        f"s{index}/{path}": text for index, module in enumerate(modules) for path, text in module.items()
    }
    calls = [make_block(f"module s{index}", f'source = "./s{index}"') for index in range(len(modules))]
    return files | {"main.tf": "".join(calls)}


@pytest.mark.parametrize("seed", range(BATCH_COUNT))
def test_findings_agree_with_plan(tmp_path, seed):
    scenarios = [Scenario(random.Random(f"{seed}/{index}")) for index in range(BATCH_SIZE)]
    before = combine_modules([scenario.before for scenario in scenarios])
    after = combine_modules([scenario.after for scenario in scenarios])
    plan = create_plan(tmp_path, before, after)
    destroyed = {item.address: item for item in plan.resource_changes if "delete" in item.change.actions}
    destructive_names = {address.split(".")[1] for address in destroyed}
    assert 0 < len(destructive_names) < BATCH_SIZE

    for index, scenario in enumerate(scenarios):
        findings = find_findings(scenario.before, scenario.after)
        details = index, scenario.edits, findings
        if f"s{index}" in destructive_names:
            assert findings, details
        else:
            assert all(finding.severity == "warning" for finding in findings), details
            assert all("Terraform (not OpenTofu)" in finding.message for finding in findings), details

    planned = [item for item in find_findings(before, after, plans=[plan]) if item.rule == "planned-destroy"]
    assert {finding.file.partition("/")[0] for finding in planned} == destructive_names
    for finding in planned:
        resource = destroyed[finding.message.split("`")[1]]
        assert finding.block.removeprefix("resource.") in f"{resource.address} {resource.previous_address}"


def test_replacement_names_attribute_and_hides_values(tmp_path):
    def make_files(secret):
        resource = make_block("resource terraform_data key", f'triggers_replace = "{secret}"')
        return {"main.tf": make_block("module vault", 'source = "./vault"'), "vault/main.tf": "\n" + resource}

    before, after = make_files("hunter2"), make_files("hunter3")
    [finding] = find_findings(before, after, plans=[create_plan(tmp_path, before, after)])
    assert (finding.file, finding.line, finding.block) == ("vault/main.tf", 2, "resource.terraform_data.key")
    assert finding.message == (
        "The plan replaces `module.vault.terraform_data.key`, because of a change to `triggers_replace`."
    )
