"""`variable-type-changed`: a variable's type accepts less than before."""

from collections.abc import Iterator

from foreshock.findings.phrases import MAX_LISTED_NAMES
from foreshock.findings.records import Finding, Rule
from foreshock.findings.terraform.change import map_readable
from foreshock.findings.terraform.context import RuleContext
from foreshock.findings.terraform.module_change import BlockChange
from foreshock.findings.terraform.type_constraints import list_incompatibilities, parse_type

RULE = Rule(
    id="variable-type-changed",
    severity="warning",
    summary="A variable's type no longer accepts what it did",
    meaning=(
        "A value that was valid is now rejected, or one of its attributes is discarded. Changes that "
        "Terraform's conversions absorb are not reported: a new `optional()` attribute, `number` to "
        "`string`, `list` to `set`. Nor is the first type of a variable that had none."
    ),
    remedy="Make new attributes `optional()`, or update the callers and release a major version.",
)


def check_change(context: RuleContext) -> Iterator[Finding]:
    return map_readable(_check_variable, context.change.list_modified("variable"))


def _check_variable(pair: BlockChange) -> Finding | None:
    old_type, new_type = (parse_type(block.body.get_value("type")) for block in (pair.old, pair.new))
    problems = list(dict.fromkeys(list_incompatibilities(old_type, new_type, pair.new.name)))
    if not problems:
        return None
    if len(problems) > MAX_LISTED_NAMES + 1:
        problems[MAX_LISTED_NAMES:] = [f"and {len(problems) - MAX_LISTED_NAMES} more"]
    message = f"The type of variable `{pair.new.name}` no longer accepts what it did: {'; '.join(problems)}."
    return RULE.create_finding(*pair.new.locate(pair.find_changed_line("type")), message)
