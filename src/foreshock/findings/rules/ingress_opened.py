"""`ingress-opened`: an ingress rule newly admits every address."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from foreshock.findings.phrases import format_names
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.ingress import OpenRule, list_open_rules
from foreshock.findings.terraform.modules import Module

RULE = Rule(
    id="ingress-opened",
    severity="warning",
    summary="An ingress rule is opened to every address",
    meaning=(
        "A rule that allows inbound traffic is added with, or gains, `0.0.0.0/0` or `::/0`: in a resource, a "
        "module argument or a map of rules, directly or through a local value or a variable's default. "
        "Egress rules, deny rules, routes, and open rules that only move are not reported."
    ),
    remedy="Restrict the rule to the address ranges that need it, unless the service is meant to be public.",
)
Side = tuple[Module, Block] | None


class RuleDifference(NamedTuple):
    block: Block | None
    closed: list[OpenRule]
    opened: list[OpenRule]
    references: set[str]
    """The variables and local values that supply the open rules of `block`."""


def check_change(context: RuleContext) -> Iterator[Finding]:
    sides: list[tuple[Side, Side]] = [(pair[:2], pair[2:]) for pair in context.block_changes]
    paired_blocks = {block for pair in context.block_changes for block in (pair.old, pair.new)}
    for module in context.change.modules:
        sides += [((module.before, block), None) for block in module.deleted if block not in paired_blocks]
        sides += [(None, (module.after, block)) for block in module.added if block not in paired_blocks]
    differences = list(map_readable(lambda pair: _compare_rules(*pair), sides))
    references = {reference for difference in differences for reference in difference.references}
    # Without ports, a rule of unknown direction is more likely a route than the same rule.
    closed = [rule for item in differences for rule in item.closed if rule.is_ingress or rule.ports]
    # A value that a rule refers to is reported at that rule.
    openings = [
        (block, [rule for rule in opened if rule.is_ingress])
        for block, _, opened, _ in differences
        if block and block.address not in references
    ]
    _remove_matching_rules(closed, [rules for _, rules in openings])  # These moved between blocks.
    for block, rules in openings:
        if rules:
            yield RULE.create_finding(*block.locate(rules[0].line), _describe_rules(block, rules))


def _describe_rules(block: Block, rules: list[OpenRule]) -> str:
    message = f"`{block.address}` now allows ingress from {format_names(rule.cidr for rule in rules)}"
    if all(rule.ports for rule in rules):
        ports = ", ".join(dict.fromkeys(rule.ports for rule in rules))
        message += f" on {'port' if ports.isdigit() else 'ports'} {ports}"
    if references := [rule.reference for rule in rules if rule.reference]:
        message += f", through {format_names(references)}"
    return f"{message}."


def _compare_rules(old: Side, new: Side) -> RuleDifference:
    closed, opened = (list_open_rules(*side) if side else [] for side in (old, new))
    references = {rule.reference for rule in opened}
    _remove_matching_rules(closed, [opened])
    return RuleDifference(new[1] if new else None, closed, opened, references)


def _remove_matching_rules(closed: list[OpenRule], opened_lists: list[list[OpenRule]]) -> None:
    """Remove from the lists each pair of a closed and an opened rule that may be the same rule."""
    for is_exact, opened in product((True, False), opened_lists):
        for rule in list(opened):
            for candidate in closed:
                # Ports that are not literals may be the same ports.
                is_unknown = not is_exact and not (rule.ports and candidate.ports)
                if rule.cidr == candidate.cidr and (rule.ports == candidate.ports or is_unknown):
                    closed.remove(candidate)
                    opened.remove(rule)
                    break
