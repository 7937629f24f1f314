"""Runs every rule on a change."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from foreshock.findings.example_paths import is_example_path
from foreshock.findings.history.analysis import find_history_findings
from foreshock.findings.records import Finding, sort_findings
from foreshock.findings.terraform.analysis import find_terraform_findings
from foreshock.findings.terraform.source_tree import SourceTree
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.mining.config import MiningConfig
from foreshock.store.history_store import StoredHistory

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from foreshock.findings.terraform.plan_reader import Plan


class ChangeChecker:
    """Checks the changes of `walker`, which extends `history`, under the roles and exclusions of `config`."""

    def __init__(self, walker: HistoryWalker, history: StoredHistory, config: MiningConfig) -> None:
        self._walker, self._history, self._config = walker, history, config

    def find_findings(
        self,
        change: Change,
        messages: Sequence[str],
        before: SourceTree,
        after: SourceTree,
        plans: Sequence[Plan] = (),
    ) -> list[Finding]:
        """Return the findings of `change` from `before` to `after`, most severe first.

        `messages` are those of the commits that make up the change.
        """
        files = change.analysis.files
        roles = {file.path: file.role for file in files}

        def is_example(path: str) -> bool:
            role = roles.get(path) or self._walker.analyzer.path_roles.tip_classifier(path)[0]
            is_production = role not in ("test", "docs", "generated")
            return not is_production or (is_example_path(path) and not self._has_configured_role(path))

        changed_paths = [(file.old_path, file.path if file.diff.blob else None) for file in files]
        findings = find_terraform_findings(changed_paths, before, after, plans, is_example)
        findings += (
            replace(finding, severity="note") if is_example(finding.file) else finding
            for finding in find_history_findings(change, messages, self._walker, self._history, self._config)
        )
        excluded_paths = {file.path for file in files if file.is_excluded}
        return sort_findings(finding for finding in findings if finding.file not in excluded_paths)

    def _has_configured_role(self, path: str) -> bool:
        return bool(self._config.metadata.role_patterns) and self._role_patterns.match_file(path)

    @cached_property
    def _role_patterns(self) -> GitIgnoreSpec:
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(pattern for pattern, _ in self._config.metadata.role_patterns)
