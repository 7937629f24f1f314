"""`protection-disabled`: a guard against deletion is turned off."""

import re
from collections.abc import Iterator
from itertools import chain

from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.blocks import Block
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.expressions import Entry
from foreshock.findings.terraform.module_change import BlockChange
from foreshock.findings.terraform.modules import Module

RULE = Rule(
    id="protection-disabled",
    severity="error",
    summary="A guard against deletion is turned off",
    meaning=(
        "On an existing block, `prevent_destroy`, `deletion_protection` or a similar setting is turned off "
        "or deleted, or `force_destroy`, `force_delete` or `skip_final_snapshot` is turned on. Module "
        "arguments, the defaults of variables, local values, variable files and Terragrunt inputs count too. "
        "Deleting an argument of a remote module is a warning, because its default is unknown."
    ),
    remedy="Keep the guard, or turn it off in a change of its own, just before the intended deletion.",
)

_GUARDS = (
    "prevent_destroy|(?:deletion|delete|termination|purge|rebuild)_protection(?:_enabled)?"
    "|disable_api_termination|prevent_deletion_if_contains_resources"
)
_OVERRIDES = "force_destroy|force_delete|skip_final_snapshot|delete_contents_on_destroy"
_SETTING = re.compile(rf"(?:\w+_)?(?:({_GUARDS})|{_OVERRIDES})")
_SETTING_TEXT = re.compile(f"{_GUARDS}|{_OVERRIDES}".encode())
_NEGATED_PREFIX = re.compile(r"(?:^|_)(?:no|not|disable|skip|ignore)_(?!api_termination|final_snapshot)")
# Resource types whose `deletion_protection` is on unless it is set.
_PROTECTED_BY_DEFAULT = re.compile(
    r"google_(sql_database_instance|container_cluster|bigquery_table|bigtable_instance|spanner_database"
    r"|folder|cloud_run_v2_(service|job)|workflows_workflow|active_directory_domain|redis_cluster"
    r"|privateca_certificate_authority|alloydb_cluster)"
)
Path = tuple[str, ...]


def check_change(context: RuleContext) -> Iterator[Finding]:
    pairs = (pair for pair in context.block_changes if _contains_setting(pair))
    return chain.from_iterable(map_readable(lambda pair: list(_check_block(context, pair)), pairs))


def _contains_setting(pair: BlockChange) -> bool:
    texts = (block.name.encode(errors="replace") + block.content for block in (pair.old, pair.new))
    return pair.new.kind not in ("data", "output") and any(map(_SETTING_TEXT.search, texts))


def _check_block(context: RuleContext, pair: BlockChange) -> Iterator[Finding]:
    old_entries, new_entries = _collect_settings(pair.old), _collect_settings(pair.new)
    for path in old_entries | new_entries:
        old_entry, new_entry = old_entries.get(path), new_entries.get(path)
        if not (old_entry and new_entry) and not _has_default(pair, path):
            continue
        name = path[-1]
        is_guard = _is_guard(name)
        if is_guard and old_entry is None and _has_new_requirements(context, pair.new_module):
            continue  # A new provider version may have introduced the guard, so the object never had it.
        old_value = _evaluate_setting(pair.old_module, pair.old, name, old_entry)
        new_value = _evaluate_setting(pair.new_module, pair.new, name, new_entry)
        if old_value is not is_guard:
            continue
        location = pair.new.locate(new_entry.line) if new_entry else pair.new.locate_attribute(path[0])
        subject = _describe_setting(pair.new, path)
        if new_value is (not is_guard):
            effect = "it no longer prevents a deletion" if is_guard else "a deletion now discards the data"
            yield RULE.create_finding(*location, f"{subject} {_describe_edit(name, new_entry)}, so {effect}.")
        elif new_value is None and new_entry is None and not pair.new_module.find_child(pair.new):
            message = f"{subject} is no longer set, so the module's default applies."
            yield RULE.create_finding(*location, message, severity="warning")


def _has_default(pair: BlockChange, path: Path) -> bool:
    """Whether the absence of `path` selects a default. An entry of a map may instead go with its object."""
    if pair.new.kind != "resource":
        return pair.new.kind == "module" and len(path) == 1
    return path[0] == "lifecycle" or all(block.body.get_value(*path[:-1]) for block in (pair.old, pair.new))


def _has_new_requirements(context: RuleContext, module: Module) -> bool:
    def list_requirements(blocks: list[Block]) -> set[bytes]:
        return {block.content for block in blocks if block.kind == "terraform"}

    changes = (change for change in context.change.modules if change.after is module)
    return any(list_requirements(item.old_blocks) != list_requirements(item.new_blocks) for item in changes)


def _describe_setting(block: Block, path: Path) -> str:
    if block.kind not in ("variable", "local", "value") or len(path) > 1:
        return f"`{path[-1]}` of `{block.address}`"
    return f"The default of `{block.address}`" if block.kind == "variable" else f"`{block.address}`"


def _describe_edit(name: str, entry: Entry | None) -> str:
    if entry is None:
        return "is no longer set"
    edit = "is turned off" if _is_guard(name) else "is turned on"
    return f"{edit} (through `{entry.value.text}`)" if entry.value.kind == "reference" else edit


def _is_guard(name: str) -> bool:
    match = _SETTING.fullmatch(name)
    return bool(match and match[1])


def _collect_settings(block: Block) -> dict[Path, Entry]:
    entries = dict(block.body.walk_entries())
    if block.kind == "variable":
        entries = {
            path[1:] or (block.name,): entry for path, entry in entries.items() if path[0] == "default"
        }
    return {
        path: entry
        for path, entry in entries.items()
        if _SETTING.fullmatch(path[-1]) and not _NEGATED_PREFIX.search(path[-1])
    }


def _evaluate_setting(module: Module, block: Block, name: str, entry: Entry | None) -> bool | None:
    """Return the value of the setting `name`, its default if `entry` is None, or None if that is unknown."""
    if entry:
        return module.resolve_value(entry.value).get_boolean()
    if block.kind == "resource":
        return name == "deletion_protection" and bool(_PROTECTED_BY_DEFAULT.match(block.address))
    child = module.find_child(block)
    if child is None:  # Remote modules, like providers, do not force a deletion by default.
        return None if _is_guard(name) else False
    variable = child.find_block("variable", name)
    return variable.body.get_boolean("default") if variable else None
