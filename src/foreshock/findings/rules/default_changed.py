"""`default-changed`: callers that do not set a variable get another value."""

from collections.abc import Iterator
from decimal import Decimal

from foreshock.findings.phrases import format_names
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.expressions import Expression
from foreshock.findings.terraform.module_change import BlockChange
from foreshock.findings.terraform.type_constraints import Type, pair_attributes, parse_type

RULE = Rule(
    id="default-changed",
    severity="warning",
    summary="A variable's default changes",
    meaning=(
        "Every caller that does not set the variable gets the new value, with no change to its own code. The "
        "defaults of `optional()` attributes count too. Another spelling of the same value is not reported. "
        "The message gives the values only if they are booleans or numbers and the variable is not sensitive."
    ),
    remedy="Check the plan of the callers that rely on the default, and announce the change.",
)
_NULL = Expression("literal", 1)


def check_change(context: RuleContext) -> Iterator[Finding]:
    return map_readable(_check_variable, context.change.list_modified("variable"))


def _check_variable(pair: BlockChange) -> Finding | None:
    old_type, new_type = (parse_type(block.body.get_value("type")) for block in (pair.old, pair.new))
    old, new = (block.body.get_value("default") for block in (pair.old, pair.new))
    changes = []
    if old and new and not _is_equivalent(old, old_type, new, new_type):
        changes.append((pair.new.name, old, new, pair.find_changed_line("default")))
    for path, old_member, new_member in pair_attributes(old_type, new_type, pair.new.name):
        old, new = old_member.default or _NULL, new_member.default or _NULL
        if (
            old_member.is_optional
            and new_member.is_optional
            and not _is_equivalent(old, old_member, new, new_member)
        ):
            changes.append((path, old, new, new.line))
    if not changes:
        return None
    _, old, new, line = changes[0]
    is_sensitive = any(block.body.get_boolean("sensitive") for block in (pair.old, pair.new))
    old_text, new_text = _format_value(old), _format_value(new)
    # A changed attribute also changes the default of each object around it; name only the attribute.
    paths = [change[0] for change in changes]
    paths = [path for path in paths if not any(other.startswith((f"{path}.", f"{path}[")) for other in paths)]
    is_printable = len(changes) == 1 and old_text and new_text and not is_sensitive
    message = (
        f"The default of {format_names(paths)} changes"
        + (f" from {old_text} to {new_text}" if is_printable else "")
        + ", which affects every caller that does not set it."
    )
    return RULE.create_finding(*pair.new.locate(line), message)


def _is_equivalent(old: Expression, old_type: Type, new: Expression, new_type: Type) -> bool:
    """Whether the two values are equal once each is converted to its type."""
    if old.kind == new.kind == "object":
        names = {entry.name for entry in old.entries + new.entries}
        if old_type.name == new_type.name == "object":
            # An attribute that only one type has is a change of type.
            names = old_type.members.keys() & new_type.members.keys()
        elif "object" not in (old_type.name, new_type.name) and not (
            len(names) == len(old.entries) == len(new.entries)
        ):
            return False
        return all(
            _is_equivalent(*_get_member(old, old_type, name), *_get_member(new, new_type, name))
            for name in names
        )
    if old.kind == new.kind == "tuple" and "set" in (old_type.name, new_type.name):
        return {item.serialize() for item in old.operands} == {item.serialize() for item in new.operands}
    if old.kind == new.kind == "tuple" and len(old.operands) == len(new.operands):
        old_element, new_element = (
            type_.members.get("*", parse_type(None)) for type_ in (old_type, new_type)
        )
        pairs = zip(old.operands, new.operands, strict=True)
        return all(_is_equivalent(first, old_element, second, new_element) for first, second in pairs)
    return old.serialize() == new.serialize()


def _get_member(value: Expression, value_type: Type, name: str) -> tuple[Expression, Type]:
    member_type = value_type.members.get(name) or value_type.members.get("*") or parse_type(None)
    member = value.get_value(name) or _NULL
    is_null = member.kind == "literal" and member.scalar is None
    return (member_type.default or _NULL) if is_null else member, member_type


def _format_value(value: Expression) -> str | None:
    """Return the spelling of a boolean, a number or null, and None for what may be a secret."""
    if (boolean := value.get_boolean()) is not None:
        return str(boolean).lower()
    if isinstance(value.scalar, Decimal):
        return str(value.scalar)
    return "null" if value.kind == "literal" and value.scalar is None else None
