"""How likely it is that two blocks describe the same object."""

import re
from collections.abc import Collection
from typing import NamedTuple

from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.expressions import Expression

_META_ARGUMENTS = frozenset({"count", "for_each", "depends_on", "provider", "lifecycle", "connection"})
_CALL_META_ARGUMENTS = _META_ARGUMENTS | {"source", "version", "providers"}
# Arguments that name the remote object: if they differ, it is another object, whatever else is equal.
_IDENTITY_ARGUMENTS = ("name", "bucket", "identifier", "account_id", "function_name", "policy_arn", "role")
_REFERENCE = re.compile(r"([A-Za-z_][\w-]*)\.([A-Za-z_][\w-]*)")
_INSTANCE_SELECTOR = re.compile(r"\[(\d+|\*|count\.index|each\.key)\]|\.(\d+|\*)(?=\.)")
_INTERPOLATION = re.compile(r"\$\{[^}]*\}|[\"'\s]")


class Fingerprint(NamedTuple):
    values: dict[tuple[str, ...], str]
    """The serialized value of each argument, by its path through nested blocks."""
    identity: dict[str, str]
    """The literal text of each identity argument that has any."""

    def compare(self, other: Fingerprint) -> float:
        """Return the share of arguments with equal values, or 0 if the two name different objects."""
        if any(other.identity.get(name, text) != text for name, text in self.identity.items()):
            return 0.0
        paths = self.values.keys() | other.values.keys()
        equal_count = sum(other.values.get(path) == value for path, value in self.values.items())
        one_sided_count = len(self.values.keys() ^ other.values.keys())
        # An argument on one side only is weaker evidence of a different object than a differing value.
        return equal_count / (len(paths) - one_sided_count / 2) if paths else 1.0


def compute_fingerprint(block: Block, call: Block | None, unstable_addresses: Collection[str]) -> Fingerprint:
    """Fingerprint `block`, with the arguments of `call` substituted for its module's variables.

    References to `unstable_addresses` lose their name, because blocks are often renamed together.
    """

    def substitute(value: Expression) -> Expression:
        is_variable = call and value.kind == "reference" and value.text.startswith("var.")
        return (call.body.get_value(value.text[4:]) if call and is_variable else None) or value

    def normalize(value: Expression) -> str:
        text = _INSTANCE_SELECTOR.sub("", substitute(value).serialize())
        return _REFERENCE.sub(lambda match: match[1] if match[0] in unstable_addresses else match[0], text)

    values: dict[tuple[str, ...], str] = {}
    pending: list[tuple[tuple[str, ...], Expression]]
    pending = [((entry.name,), entry.value) for entry in block.body.entries]
    while pending:
        path, value = pending.pop()
        if path[0] in (_CALL_META_ARGUMENTS if block.kind == "module" else _META_ARGUMENTS):
            continue
        if value.entries and path != ("tags",):
            pending += [((*path, entry.name), entry.value) for entry in value.entries]
        else:
            values[path] = values.get(path, "") + normalize(value)
    identity = {}
    for name in _IDENTITY_ARGUMENTS:
        argument = block.body.get_value(name)
        argument = substitute(argument) if argument else None
        if argument and (argument.kind == "literal" or argument.text.startswith('"')):
            identity[name] = _INTERPOLATION.sub("", argument.serialize())
    # A template and a literal can spell one name, so only the same form is comparable.
    forms = {name: "$" * ("${" in values.get((name,), "")) for name in identity}
    return Fingerprint(values, {name + forms[name]: text for name, text in identity.items()})
