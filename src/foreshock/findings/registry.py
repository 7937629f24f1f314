"""The table of rules. Importing it loads no parser."""

from foreshock.findings.records import Rule
from foreshock.findings.rules import (
    default_changed,
    fix_undone,
    ingress_opened,
    instance_keys_changed,
    major_version_changed,
    output_removed,
    planned_destroy,
    protection_disabled,
    resource_removed,
    resource_renamed,
    revert_reapplied,
    variable_removed,
    variable_required,
    variable_type_changed,
)

_HISTORY_MODULES = (fix_undone, revert_reapplied)
_TERRAFORM_MODULES = (
    resource_renamed,
    instance_keys_changed,
    protection_disabled,
    planned_destroy,
    resource_removed,
    variable_removed,
    output_removed,
    variable_required,
    variable_type_changed,
    default_changed,
    major_version_changed,
    ingress_opened,
)

RULES: dict[str, Rule] = {module.RULE.id: module.RULE for module in (*_HISTORY_MODULES, *_TERRAFORM_MODULES)}
TERRAFORM_CHECKS = tuple(module.check_change for module in _TERRAFORM_MODULES)
