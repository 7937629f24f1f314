"""Measures the Terraform rules on the first-parent histories of the Terraform study's 19 projects.

    python benchmarks/terraform_findings.py scan CLONES RESULTS
    python benchmarks/terraform_findings.py sample CLONES RESULTS --seed 2 > sample.csv
    python benchmarks/terraform_findings.py report CLONES RESULTS

CLONES holds a bare clone OWNER+NAME of each project. `scan` writes one JSON file per project to RESULTS.
`sample` draws findings to label, and `report` prints the manual's table of rules from the scan and from
the labels in terraform_findings_audit.csv.
"""

import argparse
import csv
import json
import random
import re
import sys
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from foreshock.findings.registry import RULES
from foreshock.findings.terraform.addresses import parse_address
from foreshock.findings.terraform.analysis import find_terraform_findings
from foreshock.findings.terraform.source_tree import CommitTree, is_terraform_path
from foreshock.git.repository import Repository

DIRECTORY = Path(__file__).parent
AUDIT_PATH = DIRECTORY / "terraform_findings_audit.csv"
PROJECT_COUNT = 19
SAMPLE_SIZE = 20
KEY_COLUMNS = ("repo", "commit", "rule", "severity", "file", "line", "block")
ADDED_MOVE = re.compile(r"^\+\s*from\s*=\s*(\S+)\s*\n\+\s*to\s*=\s*(\S+)", re.MULTILINE)
SUGGESTED_MOVE = re.compile(r"`from = (\S+)` and `to = (\S+)`")


def list_projects():
    with (DIRECTORY / "pool.csv").open() as file:
        return list(csv.DictReader(file))[:PROJECT_COUNT]


def list_changed_paths(objects, parent, commit):
    output = objects.git.run("diff-tree", "-r", "-z", "-M", "--name-status", parent, commit)
    fields = iter(output.decode(errors="surrogateescape").split("\0")[:-1])
    for status in fields:
        path = next(fields)
        yield (
            (path, next(fields))
            if status[0] == "R"
            else {"A": (None, path), "D": (path, None)}.get(status, (path, path))
        )


def scan_project(objects, tip):
    """Yield a record for each first-parent commit that changes Terraform, oldest first."""
    pathspecs = ["*.tf", "*.tofu", "*.tf.json", "*.tfvars", "*terragrunt.hcl"]
    log = objects.git.run("log", "--first-parent", "--reverse", "--format=%H %P", tip, "--", *pathspecs)
    for commit, *parents in map(str.split, log.decode().splitlines()):
        parent = parents[0] if parents else objects.get_empty_tree_id()
        paths = list(list_changed_paths(objects, parent, commit))
        if not any(is_terraform_path(path) for pair in paths for path in pair if path):
            continue
        findings = find_terraform_findings(paths, CommitTree(objects, parent), CommitTree(objects, commit))
        patch = objects.git.run("diff-tree", "-r", "-p", "-U0", parent, commit, "--", "*.tf")
        moves = ADDED_MOVE.findall(patch.decode(errors="replace"))
        yield {"commit": commit, "findings": [asdict(finding) for finding in findings], "moves": moves}


def run_scan(arguments):
    arguments.results.mkdir(parents=True, exist_ok=True)
    for project in list_projects():
        name = project["repo"].replace("/", "+")
        path = arguments.results / f"{name}.json"
        if not path.exists():
            with closing(Repository.open(arguments.clones / name)) as repository:
                path.write_text(json.dumps(list(scan_project(repository.objects, project["commit"]))))


def load_histories(results):
    names = [project["repo"] for project in list_projects()]
    return {name: json.loads((results / f"{name.replace('/', '+')}.json").read_text()) for name in names}


def list_findings(histories):
    """Return the errors and warnings, each with its repository and commit."""
    return [
        {"repo": name, "commit": record["commit"], **finding}
        for name, records in histories.items()
        for record in records
        for finding in record["findings"]
        if finding["severity"] != "note"
    ]


def run_sample(arguments):
    """For each rule and severity, draw commits and then one finding of each, so that no commit dominates."""
    generator = random.Random(arguments.seed)
    groups = defaultdict(lambda: defaultdict(list))
    for finding in list_findings(load_histories(arguments.results)):
        groups[finding["rule"], finding["severity"]][finding["commit"]].append(finding)
    writer = csv.DictWriter(sys.stdout, [*KEY_COLUMNS, "is_correct", "comment"], extrasaction="ignore")
    writer.writeheader()
    for _, commits in sorted(groups.items()):
        for findings in generator.sample(list(commits.values()), min(SAMPLE_SIZE, len(commits))):
            writer.writerow(generator.choice(findings))


def count_repaired_renames(histories):
    """Count the reported renames that a later commit gave a `moved` block, and the commits they are in."""

    def get_block_keys(move):
        return tuple(step.block_key for address in move for step in parse_address(address)[-1:])

    repaired_commits = []
    for records in histories.values():
        later_moves = set()
        for record in reversed(records):
            for finding in record["findings"]:
                match = SUGGESTED_MOVE.search(finding["message"])
                is_rename = finding["rule"] == "resource-renamed" and finding["severity"] == "error"
                if is_rename and match and get_block_keys(match.groups()) in later_moves:
                    repaired_commits.append(record["commit"])
            later_moves.update(map(get_block_keys, record["moves"]))
    return len(repaired_commits), len(set(repaired_commits))


def run_report(arguments):
    histories = load_histories(arguments.results)
    findings = list_findings(histories)
    commit_count = sum(map(len, histories.values()))
    reported_keys = {tuple(str(finding[column]) for column in KEY_COLUMNS) for finding in findings}
    with AUDIT_PATH.open() as file:
        labels = list(csv.DictReader(file))
    if stale_count := sum(
        tuple(label[column] for column in KEY_COLUMNS) not in reported_keys for label in labels
    ):
        print(f"{stale_count} labelled findings are no longer reported; they still count.", file=sys.stderr)

    def format_row(title, rule_ids, severities):
        matches, labelled = (
            [row for row in rows if row["rule"] in rule_ids and row["severity"] in severities]
            for rows in (findings, labels)
        )
        share = len({finding["commit"] for finding in matches}) / commit_count
        correct_count = sum(label["is_correct"] == "1" for label in labelled)
        cells = [title, " or ".join(severities), f"{len(matches):,}", f"{share:.1%}"]
        return [f"| {' | '.join(cells)} | {correct_count} of {len(labelled)} |"] if matches else []

    rows = ["| Rule | Severity | Findings | Commits | Correct |", "|---|---|--:|--:|--:|"]
    for title, rule_ids in [*((f"`{rule_id}`", [rule_id]) for rule_id in RULES), ("All", RULES)]:
        rows += format_row(title, rule_ids, ["error"]) + format_row(title, rule_ids, ["warning"])
    print("\n".join(rows + format_row("All", RULES, ["error", "warning"])))
    print(f"\n{commit_count:,} commits change Terraform.")
    print(
        "{} reported renames, from {} commits, later got a `moved` block.".format(
            *count_repaired_renames(histories)
        )
    )


if __name__ == "__main__":
    commands = {"scan": run_scan, "sample": run_sample, "report": run_report}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("clones", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parsed_arguments = parser.parse_args()
    commands[parsed_arguments.command](parsed_arguments)
