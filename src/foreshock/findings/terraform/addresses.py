"""Addresses of resource and module instances, and the instance keys that a block declares."""

import re
from decimal import Decimal
from enum import Enum
from typing import Literal, NamedTuple

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.expressions import Expression

MAX_INSTANCE_COUNT = 100
"""A block with more instances is treated as if its keys were unknown."""

Repetition = Literal["single", "count", "for_each"]


class UnknownKey(Enum):
    """Stands for all keys of a `count` or `for_each` whose value is not a literal."""

    INDEX = "count"
    STRING = "for_each"


InstanceKey = int | str | UnknownKey | None


class Step(NamedTuple):
    block_key: tuple[str, ...]
    """`("module", name)` or `("resource", type, name)`, as `Block.key`."""
    instance_key: InstanceKey = None


Address = tuple[Step, ...]

_STEP = re.compile(r'(?:resource\.)?([\w-]+)\.([\w-]+)(?:\[(?:(\d{1,9})|"((?:\\.|[^"\\])*)")\])?(?:\.|$)')
# `a.b.0` is `a.b[0]`. The first alternative skips quoted keys.
_LEGACY_INDEX = re.compile(r'"(?:\\.|[^"\\])*"|\.(\d+)(?![\w-])')


def parse_address(text: str) -> Address:
    """Parse `module.a["x"].aws_vpc.main[0]`. The result is empty unless `text` is such an address."""
    steps: list[Step] = []
    text, offset = _LEGACY_INDEX.sub(lambda match: f"[{match[1]}]" if match[1] else match[0], text), 0
    while offset < len(text):
        match = _STEP.match(text, offset)
        if not match or match[1] == "data" or (steps and steps[-1].block_key[0] != "module"):
            return ()
        block_key = ("module", match[2]) if match[1] == "module" else ("resource", match[1], match[2])
        steps.append(Step(block_key, int(match[3]) if match[3] else match[4]))
        offset = match.end()
    return tuple(steps)


def format_address(address: Address) -> str:
    """Spell `address` as Terraform does. String keys come from values, so they print as a placeholder."""
    suffixes = {"single": "", "count": "[0]", "for_each": '["KEY"]'}
    return ".".join(
        ".".join(block_key[-2:]) + (f"[{key}]" if isinstance(key, int) else suffixes[classify_key(key)])
        for block_key, key in address
    )


def classify_key(key: InstanceKey) -> Repetition:
    if key is None:
        return "single"
    return "count" if isinstance(key, int) or key is UnknownKey.INDEX else "for_each"


def get_repetition(block: Block) -> Repetition:
    if block.body.get_entry("for_each"):
        return "for_each"
    return "count" if block.body.get_entry("count") else "single"


def list_instance_keys(block: Block) -> list[InstanceKey]:
    if for_each := block.body.get_value("for_each"):
        return _list_for_each_keys(for_each)
    if count := block.body.get_value("count"):
        text = str(count.scalar) if isinstance(count.scalar, Decimal | str) else ""
        is_known = text.isdecimal() and len(text) < 9 and int(text) <= MAX_INSTANCE_COUNT
        return list(range(int(text))) if is_known else [UnknownKey.INDEX]
    return [] if block.body.get_boolean("lifecycle", "enabled") is False else [None]


def _list_for_each_keys(value: Expression) -> list[InstanceKey]:
    if value.kind == "call" and value.text in ("toset", "tomap") and value.operands:
        value = value.operands[0]
    keys: list[InstanceKey] = [entry.name for entry in value.entries if not re.search(r"[($\\]", entry.name)]
    keys += [operand.scalar for operand in value.operands if isinstance(operand.scalar, str)]
    is_literal = value.kind in ("object", "tuple") and len(keys) == len(value.entries) + len(value.operands)
    return keys if is_literal and len(keys) <= MAX_INSTANCE_COUNT else [UnknownKey.STRING]
