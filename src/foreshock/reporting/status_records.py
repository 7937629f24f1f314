"""The result of `status`. The JSON output has the same fields."""

from dataclasses import dataclass
from typing import Literal

from foreshock.replication.terraform_study.criteria import Criterion
from foreshock.reporting.accuracy import Accuracy

MIN_RELIABLE_AUC = 0.7
"""The Terraform study's threshold for reliable predictions."""


@dataclass(frozen=True)
class StoreSummary:
    """The size and content of the store in the directory `folder`."""

    folder: str
    bytes: int
    commits: int
    blocks: int
    """The number of block changes, counting each block once per commit."""
    commits_with_missing_files: int
    named_models: tuple[str, ...]


@dataclass(frozen=True)
class FixCounts:
    """The numbers of `fixes` and of `defective_commits` among `commits`."""

    commits: int
    """Excluding bot commits and merges."""
    fixes: int
    product_fixes: int
    defective_commits: int
    doubt: str | None
    """A warning, if the fix rate is implausible."""
    suggestion: str | None
    """Set if an issue tracker export would detect more fixes."""


@dataclass(frozen=True)
class ModelAge:
    """The training set size and age of the model `name` at the last checkpoint."""

    name: str
    trained_on: int
    defective: int
    trained_through: str | None
    age_days: int
    """Relative to the last mainline commit."""
    commits_since: int


@dataclass(frozen=True)
class Reliability:
    """A reliability `level` for the repository's predictions, explained by `text`."""

    level: Literal["good", "fair", "low", "unknown"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Status:
    """The state of the store, labels and model for `ref` at the commit `tip`."""

    schema: int = 1
    ref: str
    tip: str
    profile: str
    trust: Reliability
    stored: StoreSummary
    fixes: FixCounts
    model: ModelAge
    accuracy: tuple[Accuracy, ...]
    criteria: tuple[Criterion, ...]


def assess_reliability(fixes: FixCounts, accuracy: Accuracy) -> Reliability:
    """Rate predictions by the fix rate in `fixes` and by `accuracy`, ignoring the study's criteria."""
    subject = f"Scores of {accuracy.level}s"
    if fixes.doubt:
        return Reliability(
            "low", "The model learns from fixes, and those found here look wrong. Mend that first."
        )
    if accuracy.auc is None or accuracy.verdict == "too-few-defects":
        return Reliability(
            "unknown",
            f"Too few defects to check the scores: {accuracy.defective:,} among {accuracy.tested:,} "
            f"{accuracy.level}s old enough to judge. Take a score as a hint, and do not gate on it.",
        )
    if accuracy.trend.fallen and (accuracy.trend.recent_auc or 0) < MIN_RELIABLE_AUC:
        return Reliability(
            "low", f"{subject} used to rank better than they do now. Take them as hints for now."
        )
    if accuracy.auc < MIN_RELIABLE_AUC:
        return Reliability(
            "low", f"{subject} have ranked defects poorly here. Take them as hints, and do not gate on them."
        )
    if accuracy.verdict == "beats-size":
        return Reliability(
            "good",
            f"{subject} have ranked defects well here, and better than size does. Use them to steer review.",
        )
    if accuracy.auc < (accuracy.size_auc or 0):
        qualifier = "" if accuracy.verdict == "behind-size" else ", though not clearly"
        return Reliability(
            "fair", f"{subject} have ranked defects well here, but worse than size alone does{qualifier}."
        )
    return Reliability(
        "fair", f"{subject} have ranked defects well here, but not clearly better than size alone does."
    )
