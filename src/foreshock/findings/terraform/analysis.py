"""Runs the Terraform rules on a change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from foreshock.findings.example_paths import is_example_path
from foreshock.findings.records import Finding, sort_findings
from foreshock.findings.terraform.source_tree import SourceTree, is_terraform_path

if TYPE_CHECKING:
    from foreshock.findings.terraform.plan_reader import Plan


def find_terraform_findings(
    changed_paths: Iterable[tuple[str | None, str | None]],
    before: SourceTree,
    after: SourceTree,
    plans: Sequence[Plan] = (),
    is_example: Callable[[str], bool] = is_example_path,
) -> list[Finding]:
    """Return the findings of the change from `before` to `after`, most severe first.

    `changed_paths` has the old and the new path of each changed file, with None where it does not exist.
    A finding in a file for which `is_example` is true is a note.
    """
    terraform_paths = [pair for pair in changed_paths if any(map(is_terraform_path, filter(None, pair)))]
    if not terraform_paths and not plans:
        return []
    # A change without Terraform does not pay for these imports.
    from foreshock.findings.registry import TERRAFORM_CHECKS
    from foreshock.findings.terraform.change import TerraformChange
    from foreshock.findings.terraform.context import RuleContext

    context = RuleContext(TerraformChange(terraform_paths, before, after, is_example), plans)
    return sort_findings(
        replace(finding, severity="note") if is_example(finding.file) else finding
        for check in TERRAFORM_CHECKS
        for finding in check(context)
    )
