"""Classifies commits as bug fixes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foreshock.config.settings import FixSettings
from foreshock.fix_detection.diff_shape import ChangedFile
from foreshock.fix_detection.fix_model import FixModel, load_fix_model
from foreshock.fix_detection.issue_tracker import Issue, IssueTracker
from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH, MessageClassification, classify_message
from foreshock.fix_detection.messages import is_bot
from foreshock.fix_detection.pull_requests import parse_pull_request
from foreshock.fix_detection.references import find_inducing_commit_ids, find_reverted_commit_id
from foreshock.git.records import Commit

BUG_RULE = "bug in the tracker"
NON_BUG_RULE = "not a bug in the tracker"
# A larger merge, such as a release, names issues that most of its commits have no relation to.
MAX_COMMITS_PER_ISSUE = 20
# A pull request with more commits contains changes besides the fix that its title describes.
MAX_COMMITS_PER_TITLE = 3
# These files have the role `build`, but reverting a version in one fixes a production defect.
_VERSION_PIN_FILE = re.compile(
    r"(?:^|/)(?:requirements\.txt|pyproject\.toml|package\.json|go\.mod|pom\.xml|Cargo\.toml|Gemfile"
    r"|\.(?:terraform|terragrunt|opentofu)-version)$"
)
_UPGRADE_VERB = re.compile(r"\b(?:bump|updat|upgrad|pin|lock)(?:e|e?s|n?ed|n?ing)?\b", re.I)


@dataclass(frozen=True, slots=True)
class FixClassification:
    """Whether a commit is a bug fix, and what its message and the issue tracker say about the bug."""

    is_fix: bool
    fixes_production_code: bool
    """False for a fix of only the build, CI or tests."""
    rule: str
    """The name of the rule that decided `is_fix`."""
    reverted_commit_id: str | None = None
    """The possibly abbreviated id of the commit that a revert undoes."""
    referenced_commit_ids: tuple[str, ...] = ()
    """The possibly abbreviated ids that the message identifies as bug-inducing."""
    reported_at: int | None = None
    """The creation timestamp of the earliest referenced bug report."""
    probability: float = 0.0
    """The probability that the commit is a fix. It is 0 or 1 if the settings or the tracker decide."""


@dataclass(frozen=True, slots=True)
class ClassifierInput:
    """The arguments of `FixClassifier.classify_commit` and the derived values that all fix rules use."""

    commit: Commit
    files: Sequence[ChangedFile]
    pull_request_title: str | None
    merged_commit_count: int
    issues: Sequence[Issue]
    """The tracker issues that the message or the merge commit references."""
    override: MessageClassification | None
    """The result of the configured patterns or the issue tracker, which takes precedence over keywords."""


class FixClassifier:
    """Classifies commits by `settings`, then by `tracker`, then by the message, title and diff.

    `model` replaces the bundled learned model. Instances are picklable.
    A subclass replaces the last step by overriding `apply_fix_rule`.
    """

    def __init__(
        self, settings: FixSettings, tracker: IssueTracker | None = None, model: FixModel | None = None
    ) -> None:
        self._model = model
        self._tracker, self._tracker_path = tracker, settings.tracker
        self._listed_ids = tuple(commit_id.lower() for commit_id in settings.commits)
        self._ignored_ids = tuple(commit_id.lower() for commit_id in settings.ignore_commits)
        self._pattern, self._extra_pattern, self._ignore_pattern = (
            re.compile(pattern, re.I | re.M) if pattern else None
            for pattern in (settings.pattern, settings.extra_pattern, settings.ignore_pattern)
        )

    def classify_commit(
        self,
        commit: Commit,
        files: Sequence[ChangedFile],
        merge: Commit | None = None,
        merged_commit_count: int = 1,
    ) -> FixClassification:
        """Classify `commit`, which changes `files`.

        `merge` is the mainline commit that merges `commit`, and `merged_commit_count` is the number of
        non-merge commits that it merges.
        """
        for candidate in filter(None, (commit, merge)):
            if candidate.id.startswith(self._ignored_ids):
                return FixClassification(False, False, "listed in ignore_commits")
            if candidate.id.startswith(self._listed_ids):
                return _build_fix_classification(commit, True, "listed in commits")
        if len(commit.parents) > 1:
            return FixClassification(False, False, "merge")
        pull_request = parse_pull_request(merge.message[:MAX_MESSAGE_LENGTH], True) if merge else None
        title = pull_request.subject if pull_request else None
        text = commit.message[:MAX_MESSAGE_LENGTH]
        if squashed_request := parse_pull_request(text, False):
            text += f"\n{squashed_request.title}"
        if title and merged_commit_count <= MAX_COMMITS_PER_TITLE:
            text += f"\n{title}"
        issues = self._find_issues(commit, merge if merged_commit_count <= MAX_COMMITS_PER_ISSUE else None)
        override = self._classify_by_patterns(text) or _classify_by_issues(commit, issues)
        return self.apply_fix_rule(
            ClassifierInput(commit, files, title, merged_commit_count, issues, override)
        )

    def apply_fix_rule(self, inputs: ClassifierInput) -> FixClassification:
        """Classify `inputs.commit`, a non-merge commit that is not listed by id in the settings."""
        classification = inputs.override or _classify_by_content(inputs, self._model or load_fix_model())
        if not classification.is_fix:
            return FixClassification(
                False, False, classification.rule, probability=classification.probability or 0.0
            )
        roles = {file.role for file in inputs.files}
        if roles == {"docs"}:
            return FixClassification(False, False, "changes only docs")
        message_type = classification.message_type
        fixes_production_code = (message_type in ("fix", "revert") and bool(roles & {"code", "data"})) or (
            message_type == "revert" and any(_VERSION_PIN_FILE.search(file.path) for file in inputs.files)
        )
        reported_at = min(
            (issue.created_at for issue in inputs.issues if issue.is_bug and issue.created_at is not None),
            default=None,
        )
        return _build_fix_classification(
            inputs.commit,
            fixes_production_code,
            classification.rule,
            reported_at,
            classification.probability or 1.0,
        )

    def list_tracker_warnings(self, rules: Iterable[str]) -> list[str]:
        """Return the warnings about the tracker export, given the `rules` that classified the history."""
        if self._tracker is None:
            return []
        warnings = list(self._tracker.warnings)
        if not any(rule in (BUG_RULE, NON_BUG_RULE) for rule in rules):
            example_key = next(iter(self._tracker.issues.values())).key[:40]
            warnings.append(
                f"{self._tracker_path} matches no commit. Check that commit messages or merges name its keys,"
                f" such as {example_key!r}, or set `key` under [fixes.tracker_columns]."
            )
        return warnings

    def _find_issues(self, commit: Commit, merge: Commit | None) -> list[Issue]:
        """Return the tracker issues that `commit` references, followed by those of its `merge`."""
        if self._tracker is None:
            return []
        issues = []
        for source in filter(None, (commit, merge)):
            message = source.message[:MAX_MESSAGE_LENGTH]
            if request := parse_pull_request(message, source is merge):
                text = f"{request.title}\n{request.description}"
                issues += self._tracker.find_referenced_issues(text, request.branch)
            else:
                issues += self._tracker.find_referenced_issues(message)
        return issues

    def _classify_by_patterns(self, text: str) -> MessageClassification | None:
        """Match `text` against the configured patterns. Return None if they do not decide."""
        if self._ignore_pattern and self._ignore_pattern.search(text):
            return MessageClassification("other", False, "matches ignore_pattern")
        if self._extra_pattern and self._extra_pattern.search(text):
            return MessageClassification("fix", True, "matches extra_pattern")
        if self._pattern and self._pattern.search(text):
            return MessageClassification("fix", True, "matches pattern")
        return MessageClassification("other", False, "does not match pattern") if self._pattern else None


def _build_fix_classification(
    commit: Commit,
    fixes_production_code: bool,
    rule: str,
    reported_at: int | None = None,
    probability: float = 1.0,
) -> FixClassification:
    is_revert = classify_message(commit.message).message_type == "revert"
    return FixClassification(
        is_fix=True,
        fixes_production_code=fixes_production_code,
        rule=rule,
        reverted_commit_id=find_reverted_commit_id(commit.message) if is_revert else None,
        referenced_commit_ids=find_inducing_commit_ids(commit.message),
        reported_at=reported_at,
        probability=probability,
    )


def _classify_by_issues(commit: Commit, issues: Sequence[Issue]) -> MessageClassification | None:
    """Classify `commit` by the type of the first of `issues`. Return None if they do not decide."""
    if not issues:
        return None
    message_type = classify_message(commit.message).message_type
    if message_type == "revert":
        return None
    # The first key identifies the commit's issue; later keys are often only related issues.
    if not issues[0].is_bug:
        return MessageClassification("other", False, NON_BUG_RULE)
    if message_type in ("docs", "style"):
        return None
    fix_type = message_type if message_type in ("test", "build") else "fix"
    return MessageClassification(fix_type, True, BUG_RULE)


def _classify_by_content(inputs: ClassifierInput, model: FixModel) -> MessageClassification:
    """Classify `inputs.commit` with `model`, or by its pull request title if the message is uninformative."""
    commit, title, commit_count = inputs.commit, inputs.pull_request_title, inputs.merged_commit_count
    if is_bot(commit):
        # The model would read the release notes that a bot quotes as a description of the commit.
        by_keywords = classify_message(commit.message)
        is_non_revert_fix = by_keywords.is_fix and by_keywords.message_type != "revert"
        if is_non_revert_fix and _UPGRADE_VERB.search(commit.subject):
            return MessageClassification("upgrade", False, "a bot's upgrade")
        return by_keywords
    by_message = model.classify_change(commit.message, inputs.files)
    if not title:
        return by_message
    if by_message.is_vague and commit_count > 1 and not classify_message(title).is_fix:
        return MessageClassification("other", False, "touches up its own pull request")
    is_uninformative = by_message.message_type == "other" or (
        commit_count == 1 and by_message.message_type in ("feature", "refactor", "upgrade")
    )
    if is_uninformative and " and " not in title and commit_count <= MAX_COMMITS_PER_TITLE:
        by_title = model.classify_change(title, inputs.files)
        if by_title.is_fix:
            return by_title._replace(rule="pull request title")
    return by_message
