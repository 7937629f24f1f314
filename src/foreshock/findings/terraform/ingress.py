"""Finds the ingress rules of a block that admit every address, for any provider."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.expressions import Expression
from foreshock.findings.terraform.modules import MAX_REFERENCE_DEPTH, Module

Direction = Literal["ingress", "other"] | None

_OPEN_CIDRS = ("0.0.0.0/0", "::/0")
_CANDIDATE_TEXT = re.compile(rb"0\.0\.0\.0/0|::/0|cidr|source_|_prefix|ingress|inbound")
_INGRESS_WORDS = frozenset({"ingress", "inbound"})
_OTHER_WORDS = frozenset({"egress", "outbound", "route", "routes", "destination", "destinations", "deny"})
_DIRECTION_ARGUMENTS = ("type", "direction", "traffic_direction", "rule_type")
_ACTION_ARGUMENTS = ("action", "access", "rule_action", "policy")
_SOURCE_ARGUMENT = re.compile(r"source_(ranges|ips|addresses|address_prefix(es)?)")
_ADDRESS_ARGUMENT = re.compile(r"cidr|(^|_)(source|sources|ranges|ips|addresses|prefix(es)?|for_each)$")
_IGNORED_ARGUMENTS = frozenset({"description", "validation", "lifecycle", "tags", "count"})
_PREDICATES = frozenset({"contains", "can", "length", "index", "setsubtract", "regex", "regexall", "replace"})
_PORT_ARGUMENTS = ("port", "ports", "port_range", "destination_port_range", "destination_port_ranges")
_PORT_RANGE_ARGUMENTS = (
    ("from_port", "to_port"),
    ("port_range_min", "port_range_max"),
    ("start_port", "end_port"),
)
_PORTS = re.compile(r"\d{1,5}(-\d{1,5})?", re.ASCII)


class OpenRule(NamedTuple):
    cidr: str
    ports: str
    """Such as `22` or `80-90`; empty unless they are literals."""
    line: int
    reference: str
    """The variable or local value that supplies `cidr`, if any."""
    is_ingress: bool
    """False if the block does not say so. Such a rule is not reported, but another can replace it."""


class _Scope(NamedTuple):
    direction: Direction
    ports: str = ""
    argument: str = ""
    reference: Expression | None = None
    """The first reference through which the current value was reached."""
    reference_depth: int = 0


def list_open_rules(module: Module, block: Block) -> list[OpenRule]:
    if _is_open_by_default(block):
        return [OpenRule(_OPEN_CIDRS[0], _read_ports(block.body), block.start_line, "", is_ingress=False)]
    if block.kind in ("data", "output") or not _CANDIDATE_TEXT.search(block.content):
        return []
    # The direction may be in a resource's type or a variable's name. A resource's name is too loose.
    type_name = block.labels[0] if block.kind in ("resource", "variable") and block.labels else ""
    body = block.body.get_value("default") if block.kind == "variable" else block.body
    return list(_walk_value(module, body, _Scope(_classify_name(type_name)))) if body else []


def _is_open_by_default(block: Block) -> bool:
    """Before version 4 of its provider, a Google Cloud firewall without a source admits every address."""
    return (
        block.key[:2] == ("resource", "google_compute_firewall")
        and _read_direction(block.body) != "other"
        and not any(entry.name.startswith("source_") for entry in block.body.entries)
    )


def _walk_value(module: Module, value: Expression, scope: _Scope) -> Iterator[OpenRule]:
    if value.kind == "object":
        yield from _walk_object(module, value, scope)
    elif isinstance(value.scalar, str) and scope.direction != "other":
        for cidr in value.scalar.replace(" ", "").split(","):
            if cidr in _OPEN_CIDRS:
                origin = scope.reference or value
                yield OpenRule(cidr, scope.ports, origin.line, origin.text, scope.direction == "ingress")
    elif value.kind == "reference":
        is_address = scope.direction == "ingress" and _ADDRESS_ARGUMENT.search(scope.argument)
        if is_address and scope.reference_depth < MAX_REFERENCE_DEPTH:
            target = module.resolve_value(value)
            scope = scope._replace(
                reference=scope.reference or value, reference_depth=scope.reference_depth + 1
            )
            if target.kind != "reference":
                yield from _walk_value(module, target, scope)
    elif value.text not in _PREDICATES:
        for operand in value.operands:
            yield from _walk_value(module, operand, scope)


def _walk_object(module: Module, value: Expression, scope: _Scope) -> Iterator[OpenRule]:
    actions = [(value.get_string(name) or "").lower() for name in _ACTION_ARGUMENTS]
    if value.get_entry("deny") and value.get_boolean("deny") is not False:
        return
    if any(action.startswith(("deny", "drop", "reject")) for action in actions):
        return
    declared_direction = _read_direction(value)
    ports = _read_ports(value) or scope.ports
    for name, _, member in value.entries:
        direction = declared_direction or scope.direction
        if (named_direction := _classify_name(name)) == "other" or direction is None:
            direction = named_direction
        if direction is None and _SOURCE_ARGUMENT.fullmatch(name):
            direction = "ingress"
        if name not in _IGNORED_ARGUMENTS:
            yield from _walk_value(
                module, member, scope._replace(direction=direction, ports=ports, argument=name)
            )


def _classify_name(name: str) -> Direction:
    words = set(re.split(r"[-_]", name.lower()))
    if words & _OTHER_WORDS:
        return "other"
    return "ingress" if words & _INGRESS_WORDS else None


def _read_direction(rule: Expression) -> Direction:
    for name in _DIRECTION_ARGUMENTS:
        text = (rule.get_string(name) or "").lower()
        if text in ("in", *_INGRESS_WORDS):
            return "ingress"
        if text in ("out", "egress", "outbound"):
            return "other"
    if (is_egress := rule.get_boolean("egress")) is not None:
        return "other" if is_egress else "ingress"
    # A network ACL rule is inbound unless `egress` is set.
    return "ingress" if rule.get_entry("rule_action") and not rule.get_entry("egress") else None


def _read_ports(rule: Expression) -> str:
    rule = rule.get_value("allow") or rule
    texts = []
    for name in _PORT_ARGUMENTS:
        if value := rule.get_value(name):
            texts += [str(item.scalar) for item in (value.operands if value.kind == "tuple" else [value])]
    for names in _PORT_RANGE_ARGUMENTS:
        bounds = [str(value.scalar) for name in names if (value := rule.get_value(name))]
        texts += ["-".join(dict.fromkeys(bounds))] * bool(bounds)
    is_literal = all(_PORTS.fullmatch(text) and text != "0" for text in texts)
    return ", ".join(texts) if is_literal else ""
