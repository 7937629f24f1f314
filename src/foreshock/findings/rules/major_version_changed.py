"""`major-version-changed`: Terraform, a provider or a module crosses a major version."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.blocks import Block, Location
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.module_change import BlockChange, ModuleChange
from foreshock.findings.terraform.versions import parse_major_range, split_source

RULE = Rule(
    id="major-version-changed",
    severity="warning",
    summary="The major version of a provider, a module or Terraform changes",
    meaning=(
        "The lowest or the highest major version that a constraint allows is another one, or a module's "
        "`ref` is a tag with another major version. Minor and patch versions, those of 0.x included, are not "
        "reported. The same change in more than three places is reported once."
    ),
    remedy="Read the upgrade guide of that version, and check the plan for replacements.",
)
MAX_SEPARATE_FINDINGS = 3


class Requirement(NamedTuple):
    subject: str
    source: str
    constraint: str
    location: Location


def check_change(context: RuleContext) -> Iterator[Finding]:
    pairs = chain(
        chain.from_iterable(map_readable(_pair_module_requirements, context.change.modules)),
        map_readable(_pair_call_requirements, context.block_changes),
    )
    groups: dict[tuple[object, ...], list[tuple[Requirement, Requirement]]] = defaultdict(list)
    for old, new in pairs:
        old_range, new_range = parse_major_range(old.constraint), parse_major_range(new.constraint)
        is_same_source = old.source == new.source or not old.source or not new.source
        if is_same_source and old_range and new_range and old_range.differs_from(new_range):
            is_example = context.change.is_example(new.location.file)
            groups[new.source or new.subject, old_range, new_range, is_example].append((old, new))
    for group in groups.values():
        is_summarized = len(group) > MAX_SEPARATE_FINDINGS
        for old, new in group[:1] if is_summarized else group:
            message = f"{new.subject} changes major version, from `{old.constraint}` to `{new.constraint}`"
            others = f", here and in {len(group) - 1} other places" * is_summarized
            yield RULE.create_finding(*new.location, f"{message}{others}.")


def _pair_module_requirements(module: ModuleChange) -> list[tuple[Requirement, Requirement]]:
    old_requirements = {
        item.subject: item for block in module.old_blocks for item in _list_requirements(block)
    }
    new_requirements = {
        item.subject: item for block in module.new_blocks for item in _list_requirements(block)
    }
    return [
        (old_requirements[key], item) for key, item in new_requirements.items() if key in old_requirements
    ]


def _list_requirements(block: Block) -> Iterator[Requirement]:
    if block.kind == "provider" and (constraint := block.body.get_string("version")):
        yield Requirement(f"Provider `{block.name}`", "", constraint, block.locate_attribute("version"))
    if block.kind != "terraform":
        return
    if constraint := block.body.get_string("required_version"):
        yield Requirement("Terraform", "", constraint, block.locate_attribute("required_version"))
    providers = block.body.get_value("required_providers")
    for name, _, value in providers.entries if providers else ():
        version = value.get_value("version") or value
        if isinstance(version.scalar, str):
            source = "/".join((value.get_string("source") or "").lower().split("/")[-2:])
            yield Requirement(f"Provider `{name}`", source, version.scalar, block.locate(version.line))


def _pair_call_requirements(pair: BlockChange) -> tuple[Requirement, Requirement] | None:
    if pair.new.kind not in ("module", "terraform"):
        return None
    return _read_call_requirement(pair.old), _read_call_requirement(pair.new)


def _read_call_requirement(call: Block) -> Requirement:
    """`call` is a `module` block, or the `terraform` block of a Terragrunt unit."""
    source, tag = split_source(call.body.get_string("source") or "")
    subject = f"`{call.address}`" if call.kind == "module" else "The unit's module"
    constraint = call.body.get_string("version") or tag or ""
    return Requirement(subject, source, constraint, call.locate_attribute("version", "source"))
