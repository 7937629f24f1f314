"""A syntax tree of HCL values, reduced to what the rules inspect."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

Scalar = str | Decimal | bool | None
ExpressionKind = Literal["literal", "tuple", "object", "call", "reference", "choice", "other"]


class Entry(NamedTuple):
    """An attribute, a nested block or an element of an object."""

    name: str
    line: int
    value: Expression


class Expression(NamedTuple):
    kind: ExpressionKind
    """A `choice` is a conditional or a `for` expression. The body of a block is an `object`."""
    line: int
    text: str = ""
    """The name of a `call`; the tokens of a `reference`, `choice` or `other`, without white space."""
    scalar: Scalar = None
    operands: tuple[Expression, ...] = ()
    """Elements, arguments or subexpressions. A `choice` has only those that can become its value."""
    entries: tuple[Entry, ...] = ()
    references: tuple[str, ...] = ()
    """In a `reference`, `choice` or `other`: each traversal, such as `module.a[0].id`."""

    def get_entry(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    def get_value(self, *path: str) -> Expression | None:
        """Return the value at `path` in nested objects or blocks."""
        if not path:
            return self
        entry = self.get_entry(path[0])
        return entry.value.get_value(*path[1:]) if entry else None

    def get_string(self, *path: str) -> str | None:
        value = self.get_value(*path)
        return value.scalar if value and isinstance(value.scalar, str) else None

    def get_boolean(self, *path: str) -> bool | None:
        """Return the literal at `path` as Terraform converts it to a bool, or None."""
        value = self.get_value(*path)
        if value is None or isinstance(value.scalar, Decimal):
            return None
        return {"true": True, "false": False}.get(str(value.scalar).lower())

    def serialize(self) -> str:
        """Return a text that is equal for two spellings of one value. It is never printed."""
        match self.kind:
            case "literal":
                return _serialize_scalar(self.scalar)
            case "object":
                entries = sorted(f"{entry.name}={entry.value.serialize()}" for entry in self.entries)
                return "{" + ",".join(entries) + "}"
            case "tuple" | "call":
                return f"{self.text}[{','.join(operand.serialize() for operand in self.operands)}]"
        return self.text

    def has_reference(self, pattern: str) -> bool:
        """Whether a reference at any depth starts with a match of `pattern`. Plain text does not count."""
        if any(re.match(rf"(?:{pattern})(?![\w-])", reference) for reference in self.references):
            return True
        members = [*self.operands, *(entry.value for entry in self.entries)]
        return any(member.has_reference(pattern) for member in members)

    def walk_entries(self, prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Entry]]:
        """Yield each entry of nested objects with its path, parents first."""
        for entry in self.entries:
            path = (*prefix, entry.name)
            yield path, entry
            yield from entry.value.walk_entries(path)
        for index, operand in enumerate(self.operands):
            yield from operand.walk_entries((*prefix, str(index)) if self.kind == "tuple" else prefix)


def _serialize_scalar(scalar: Scalar) -> str:
    """Terraform converts between primitive types, so `1` equals `"1"` and `true` equals `"true"`."""
    if scalar is None:
        return "null"
    if isinstance(scalar, bool):
        return repr(str(scalar).lower())
    if isinstance(scalar, Decimal):
        return repr(repr(float(scalar)).removesuffix(".0") if abs(scalar) < 1 << 53 else str(scalar))
    return repr(scalar)
