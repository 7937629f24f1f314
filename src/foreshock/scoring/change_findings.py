"""Runs the rules on a target's net diff."""

from collections.abc import Sequence
from pathlib import Path

from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.findings.analysis import ChangeChecker
from foreshock.findings.records import Finding
from foreshock.findings.terraform.source_tree import CommitTree
from foreshock.scoring.change_features import ScoringInput
from foreshock.scoring.target import ScoringTarget
from foreshock.session.snapshot import HistorySnapshot


def find_change_findings(
    snapshot: HistorySnapshot,
    target: ScoringTarget,
    net_change: ScoringInput,
    messages: Sequence[str],
    plan_paths: Sequence[Path],
) -> tuple[Finding, ...]:
    """Return the findings of `net_change`, the net diff of `target`, that the settings do not ignore.

    `messages` are those of its commits, and `plan_paths` name Terraform plans in JSON.
    """
    context, objects = snapshot.context, net_change.walker.objects
    ignored_rules = context.settings.findings.ignore
    # The rule table and the plan reader are imported on demand, because most changes need neither.
    if ignored_rules:
        _validate_rule_ids(ignored_rules, context.config_source.file_name)
    plans = []
    if plan_paths:
        from foreshock.findings.terraform.plan_reader import read_plan

        plans = list(map(read_plan, plan_paths))
    before = CommitTree(objects, target.base or objects.get_empty_tree_id())
    after = target.pending_tree or CommitTree(objects, target.head)
    checker = ChangeChecker(net_change.walker, snapshot.history, context.mining_config)
    findings = checker.find_findings(net_change.change, messages, before, after, plans)
    return tuple(finding for finding in findings if finding.rule not in ignored_rules)


def _validate_rule_ids(rule_ids: Sequence[str], config_file_name: str) -> None:
    from foreshock.findings.registry import RULES

    for rule_id in rule_ids:
        if rule_id not in RULES:
            error = make_unknown_name_error("rule", rule_id, RULES)
            raise ForeshockError(f"{config_file_name}: {error.cause} in findings.ignore", error.hint)
