"""The argument of every Terraform rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from foreshock.findings.terraform.change import TerraformChange
from foreshock.findings.terraform.module_change import BlockChange
from foreshock.findings.terraform.renames import RenameDetector
from foreshock.findings.terraform.state_changes import StateChanges

if TYPE_CHECKING:
    from foreshock.findings.terraform.plan_reader import Plan


@dataclass(frozen=True)
class RuleContext:
    """A change and its plans. Each analysis runs once, when a rule first needs it."""

    change: TerraformChange
    plans: Sequence[Plan]

    @cached_property
    def state_changes(self) -> StateChanges:
        return StateChanges(self.change)

    @cached_property
    def rename_detector(self) -> RenameDetector:
        return RenameDetector(self.change, self.state_changes)

    @cached_property
    def block_changes(self) -> list[BlockChange]:
        """Every block that exists before and after with other content, whether or not it moved."""
        renamed = [
            BlockChange(old.change.before, old.block, new.change.after, new.block)
            for old, new, _ in self.rename_detector.renames
            if old.call is None and new.call is None
        ]
        modified = [pair for module in self.change.modules for pair in module.modified]
        pairs = [*modified, *self.state_changes.moved, *renamed, *self.change.modified_inputs]
        return list(dict.fromkeys(pairs))
