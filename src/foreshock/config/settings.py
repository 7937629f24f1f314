"""The schema of `foreshock.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

FileRole = Literal["code", "test", "docs", "build", "data", "generated"]
ProfileName = Literal["default", "paper"]
FailOn = Literal["error", "warning"]
Percentile = Annotated[float, Meta(ge=0, le=100)]


class TrackerColumns(Struct, frozen=True):
    """The `[fixes.tracker_columns]` table, which names headings of the export that are not recognized."""

    key: str | None = None
    type: str | None = None
    created: str | None = None
    bug_types: tuple[str, ...] = ()
    """The types or labels that mean bug. They replace the built-in English ones."""


class FixSettings(Struct, frozen=True):
    """The `[fixes]` table, which controls how commits are classified as fixes."""

    pattern: str | None = None
    """A regular expression that replaces the built-in message rule: only matching commits are fixes."""
    extra_pattern: str | None = None
    """A regular expression for messages that are fixes in addition to those that the rule detects."""
    ignore_pattern: str | None = None
    """A regular expression for messages that are never fixes."""
    commits: tuple[str, ...] = ()
    """Ids of commits that are fixes, regardless of their messages."""
    ignore_commits: tuple[str, ...] = ()
    """Ids of commits that are never fixes."""
    tracker: str | None = None
    """The path of an issue tracker's CSV export, relative to the configuration file."""
    tracker_columns: TrackerColumns = TrackerColumns()


class FindingSettings(Struct, frozen=True):
    """The `[findings]` table."""

    ignore: tuple[str, ...] = ()
    """Ids of rules whose findings are not reported."""


class GateSettings(Struct, frozen=True):
    """The `[gate]` table, which sets the percentiles and the findings at which `score` fails."""

    fail_above: Percentile | None = None
    fail_on: FailOn | None = None
    """The lowest severity of a finding that fails the gate."""
    paths: dict[str, Percentile] = field(default_factory=dict)
    """Thresholds by gitignore-style pattern; the last match wins."""
    waiver_label: str = "risk-accepted"
    waiver_trailer: str = "Risk-Accepted"


class Settings(Struct, frozen=True):
    """The top-level table of `foreshock.toml`."""

    mainline: str | None = None
    """The branch that work lands on. It is detected by default, and `--ref` overrides it."""
    exclude: tuple[str, ...] = ()
    """Gitignore-style patterns of paths that are neither scored nor blamed."""
    pool: str | None = None
    """The path of a pretrained model that replaces the bundled one, relative to the configuration file."""
    roles: dict[str, FileRole] = field(default_factory=dict)
    """File roles by gitignore-style pattern; the last match wins."""
    fixes: FixSettings = FixSettings()
    findings: FindingSettings = FindingSettings()
    gate: GateSettings = field(default_factory=GateSettings)
