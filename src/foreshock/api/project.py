"""The Python API. Each method of `Project` does what the command of that name does."""

# Lets `inspect.signature` work on methods whose types are imported only for type checking.
from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foreshock.config.settings import FailOn, ProfileName
from foreshock.errors import ForeshockError
from foreshock.progress import ProgressReporter
from foreshock.session.options import SessionOptions
from foreshock.session.repository_session import RepositorySession
from foreshock.session.snapshot import HistorySnapshot

if TYPE_CHECKING:
    import polars as pl

    from foreshock.api.train import TrainingSummary
    from foreshock.evaluation.results import EvaluationResult
    from foreshock.evaluation.symbol_backtest import SymbolBacktest
    from foreshock.models.rows import Level
    from foreshock.reporting.explain_records import LocationHistory
    from foreshock.reporting.fix_records import FixAudit
    from foreshock.reporting.hotspots import Hotspots
    from foreshock.reporting.status_records import Status
    from foreshock.reporting.trace_records import Trace
    from foreshock.scoring.records import Assessment

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class MiningSummary:
    """The numbers of commits and fixes in the store, and of commits that this call added (`new`)."""

    commits: int
    fixes: int
    new: int


@dataclass(frozen=True)
class Project:
    """A repository. It holds nothing open between calls, so threads can share it and it sees new commits."""

    options: SessionOptions

    def open_session(self) -> RepositorySession:
        """Open a long-lived handle on the repository. The caller closes it."""
        return RepositorySession(self.options)

    def run[Outcome](self, work: Callable[[HistorySnapshot], Outcome]) -> Outcome:
        """Update the store, and return the result of calling `work` with a snapshot of it."""
        with self.open_session() as session:
            return session.run(work)

    def score(
        self,
        change: str | None = None,
        *,
        staged: bool = False,
        committed: bool = False,
        base: str | None = None,
        model: str = "default",
        fail_above: float | None = None,
        fail_on: FailOn | None = None,
        plans: PathLike | Sequence[PathLike] = (),
    ) -> Assessment:
        """Assess `change` (a commit or a range `A..B`), the index if `staged`, or else the current branch.

        The branch includes uncommitted edits unless `committed`, and `base` overrides where it starts.
        `model` names the model, and `plans` are Terraform plans in JSON. The gate fails above the percentile
        `fail_above`, and on a finding of the severity `fail_on` or worse.
        """
        from foreshock.scoring.assessment import assess_change
        from foreshock.scoring.target import TargetOptions

        target = TargetOptions(change, staged, committed, base)
        plan_paths = [Path(plan) for plan in ([plans] if isinstance(plans, str | os.PathLike) else plans)]
        return self.run(
            lambda snapshot: assess_change(snapshot, target, model, fail_above, fail_on, plan_paths)
        )

    def backtest(
        self,
        *,
        level: str | None = None,
        models: str | Sequence[str] = "default",
        protocol: str = "rolling",
        population: str = "reviewable",
        importance: bool = False,
        szz: str | None = None,
        runs: int | None = None,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
    ) -> EvaluationResult:
        """Evaluate `models` on the repository's history at `level`, split by `protocol`, against size.

        `szz` selects the labels, and `importance` adds a ranking of features. Each model is fitted `runs`
        times from `seed` on, with the hyperparameters in `settings`. The metrics cover `population`:
        "reviewable" (people's changes that add production code) or "all".
        """
        from foreshock.api.backtest import run_backtest_with_rules

        if level == "symbol":
            raise ForeshockError("the back-test of symbols has its own result", "call `backtest_symbols()`")
        return self.run(
            partial(
                run_backtest_with_rules,
                level=level,
                models=models,
                protocol=protocol,
                population=population,
                importance=importance,
                szz=szz,
                runs=runs,
                seed=seed,
                settings=settings,
            )
        )

    def train(
        self,
        model: str,
        *,
        level: Level | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> TrainingSummary:
        """Fit `model` at `level` with `settings` and `seed`, and save it for `score`."""
        from foreshock.api.train import train_model

        return self.run(lambda snapshot: train_model(snapshot, model, level, settings or {}, seed))

    def status(self) -> Status:
        """Summarize the store, the fixes found and the model's recent accuracy."""
        from foreshock.reporting.status import build_status

        return self.run(build_status)

    def fixes(self, sample: int = 10, *, seed: int = 0) -> FixAudit:
        """Count the commits classified as fixes, and list `sample` of each class, drawn with `seed`."""
        from foreshock.api.fixes import audit_fixes

        return self.run(lambda snapshot: audit_fixes(snapshot, sample, seed))

    def report(self, out: PathLike, *, title: str | None = None) -> None:
        """Write the HTML report to the file `out`. `title` defaults to the repository's name."""
        from foreshock.api.report import validate_report_path, write_report

        validate_report_path(Path(out))
        self.run(lambda snapshot: write_report(snapshot, Path(out), title))

    def mine(self) -> MiningSummary:
        """Read new commits into the store."""
        return self.run(_summarize_mining)

    def trace(self, fix: str, *, szz: str = "default", use_message: bool = True) -> Trace:
        """Find what induced `fix` by the SZZ variant `szz`. Its message is read only if `use_message`."""
        from foreshock.api.trace import trace_fix

        return self.run(lambda snapshot: trace_fix(snapshot, fix, szz, use_message))

    def backtest_symbols(self, *, szz: str | None = None, seed: int = 0) -> SymbolBacktest:
        """Measure how often the first symbols of a commit that `szz` blames hold its defect, against size.

        `seed` seeds the confidence intervals.
        """
        from foreshock.evaluation.symbol_backtest import run_symbol_backtest

        return self.run(lambda snapshot: run_symbol_backtest(snapshot.datasets, snapshot.reporter, szz, seed))

    def explain(self, location: str) -> LocationHistory:
        """List the fixes and reverts of `location`: `PATH`, or the block or symbol at `PATH:LINE`."""
        from foreshock.reporting.location_history import explain_location

        return self.run(lambda snapshot: explain_location(snapshot, location, self.options.path))

    def hotspots(self) -> Hotspots:
        """List the directories, files, blocks and symbols whose changes most often needed a fix."""
        from foreshock.reporting.hotspots import find_hotspots

        return self.run(
            lambda snapshot: find_hotspots(
                snapshot.history, snapshot.repository.objects, snapshot.context.tip
            )
        )

    def table(self, name: str, *, as_of: str | date | None = None) -> pl.DataFrame:
        """Export the table `name`, with only the rows and labels known by the date `as_of`, if given."""
        from foreshock.api.export import export_table

        return self.run(lambda snapshot: export_table(snapshot, name, as_of))


def open(
    path: PathLike = ".",
    *,
    ref: str | None = None,
    store: PathLike | None = None,
    config: PathLike | None = None,
    profile: ProfileName = "default",
    jobs: int | None = None,
    reporter: ProgressReporter | None = None,
) -> Project:
    """Return the project of the repository at `path`.

    `ref`, `store`, `config`, `profile` and `jobs` are the command line's options of those names.
    `reporter` receives progress and warnings.
    """
    store_directory, config_path = (
        None if value is None else Path(value).absolute() for value in (store, config)
    )
    return Project(
        SessionOptions(
            Path(path).absolute(),
            ref,
            store_directory,
            config_path,
            profile,
            jobs,
            reporter or ProgressReporter(),
        )
    )


def _summarize_mining(snapshot: HistorySnapshot) -> MiningSummary:
    history = snapshot.history
    return MiningSummary(history.commit_count, history.count_fixes(), snapshot.new_commit_count)
