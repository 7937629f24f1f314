"""Compares the type constraints of variables under Terraform's automatic conversions."""

from collections.abc import Iterator
from typing import NamedTuple

from foreshock.findings.terraform.expressions import Expression

_PRIMITIVES = frozenset({"string", "number", "bool"})
_SEQUENCES = frozenset({"list", "set"})
_COLLECTIONS = _SEQUENCES | {"map"}


class Type(NamedTuple):
    name: str
    """`any`, a primitive, a constructor such as `list`, or `unknown`, which is compatible with all."""
    members: dict[str, Type]
    """By attribute name for an object, by index for a tuple, and under `*` for a collection."""
    is_optional: bool = False
    default: Expression | None = None


_UNKNOWN = Type("unknown", {})


def parse_type(expression: Expression | None) -> Type:
    if expression is None:
        return _UNKNOWN
    name = expression.scalar if isinstance(expression.scalar, str) else expression.text
    if expression.kind != "call":
        if name in _COLLECTIONS:  # 0.11's "list" and "map" say nothing about their elements.
            return Type(name, {"*": _UNKNOWN})
        return Type(name, {}) if name in _PRIMITIVES or name == "any" else _UNKNOWN
    if not expression.operands:
        return _UNKNOWN
    argument, *defaults = expression.operands
    if name == "optional":
        return parse_type(argument)._replace(is_optional=True, default=next(iter(defaults), None))
    if name == "object":
        return Type(name, {entry.name: parse_type(entry.value) for entry in argument.entries})
    if name == "tuple":
        return Type(name, {str(index): parse_type(item) for index, item in enumerate(argument.operands)})
    return Type(name, {"*": parse_type(argument)}) if name in _COLLECTIONS else _UNKNOWN


def list_incompatibilities(old: Type, new: Type, path: str) -> Iterator[str]:
    """Describe each way in which `new` rejects or discards a value of `old`. `path` names the value."""
    if new.name in ("any", "unknown") or old.name == "unknown":
        return
    names = {old.name, new.name}
    if names == {"object"}:
        yield from _compare_objects(old, new, path)
    elif names == {"tuple"} and len(old.members) == len(new.members):
        for index, member in old.members.items():
            yield from list_incompatibilities(member, new.members[index], f"{path}[{index}]")
    elif (new.name in _SEQUENCES and old.name in (*_SEQUENCES, "tuple")) or (
        new.name == "map" and old.name in ("map", "object")
    ):
        for member in old.members.values():
            yield from list_incompatibilities(member, new.members["*"], f"{path}[*]")
    elif not (names <= _PRIMITIVES and new.name in (old.name, "string")):
        yield f"`{path}` changes from {old.name} to {new.name}" + " of another length" * (len(names) == 1)


def _compare_objects(old: Type, new: Type, path: str) -> Iterator[str]:
    for name, member in new.members.items():
        previous = old.members.get(name)
        if not member.is_optional and (previous is None or previous.is_optional):
            yield f"`{path}.{name}` is now required"
        elif previous:
            yield from list_incompatibilities(previous, member, f"{path}.{name}")
    for name in old.members:
        if name not in new.members:
            yield f"`{path}.{name}` is dropped, so Terraform discards its value"


def pair_attributes(old: Type, new: Type, path: str) -> Iterator[tuple[str, Type, Type]]:
    """Yield the path and both types of each member that `old` and `new` share, at any depth."""
    for name, member in new.members.items():
        if previous := old.members.get(name):
            member_path = f"{path}.{name}" if new.name == "object" else f"{path}[{name}]"
            yield member_path, previous, member
            yield from pair_attributes(previous, member, member_path)
