"""Measures how often the first symbols of a defective commit hold its defect."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foreshock.datasets.loader import DatasetLoader
from foreshock.errors import ForeshockError
from foreshock.evaluation.bootstrap import (
    MIN_BOOTSTRAP_COMMITS,
    RESAMPLE_COUNT,
    ConfidenceInterval,
    compute_interval,
)
from foreshock.models.rows import FloatArray
from foreshock.models.tree_ensemble import TreeEnsemble
from foreshock.progress import ProgressReporter
from foreshock.symbols.dataset import SymbolSample, sample_defective_commits
from foreshock.symbols.features import SYMBOL_COLUMNS
from foreshock.symbols.ranker import load_ranker

MIN_CHANGED_SYMBOLS = 3
MAX_TESTED_COMMITS = 1000
RANKING_NAMES = ("model", "most added characters", "most added characters, production code first", "random")


@dataclass(frozen=True)
class RankingResult:
    """The fractions of commits whose first symbol, and one of whose first three, holds a defective line."""

    name: str
    top_1: float
    top_3: float
    lead_interval: ConfidenceInterval | None
    """The interval of the model's `top_1` minus this one. None for the model, and for few commits."""


@dataclass(frozen=True)
class SymbolBacktest:
    """The result of each of `RANKING_NAMES` on `commit_count` defective commits."""

    commit_count: int
    rankings: tuple[RankingResult, ...]
    level: str = "symbol"


def run_symbol_backtest(
    datasets: DatasetLoader, reporter: ProgressReporter, szz: str | None = None, seed: int = 0
) -> SymbolBacktest:
    """Test the ranker on the latest commits that the variant `szz` blames. `seed` seeds the bootstrap."""
    samples = sample_defective_commits(datasets, szz or "default", MAX_TESTED_COMMITS, reporter)
    return summarize_hits(compute_hits(load_ranker(datasets.root_commit_ids), samples), seed)


def compute_hits(ranker: TreeEnsemble, samples: Iterable[SymbolSample]) -> FloatArray:
    """Return hit probabilities with the shape (commits, `RANKING_NAMES`, top 1 and top 3).

    A commit counts if it changes `MIN_CHANGED_SYMBOLS` symbols or more and one of them is defective.
    """
    hits = []
    for all_values, all_labels in samples:
        is_symbol = all_values[:, SYMBOL_COLUMNS.index("is_top_level")] == 0
        values, defective = all_values[is_symbol], all_labels[is_symbol]
        if len(values) < MIN_CHANGED_SYMBOLS or not defective.any():
            continue
        characters = values[:, SYMBOL_COLUMNS.index("added_characters")]
        orders = (
            np.argsort(-ranker.predict(values), kind="stable"),
            np.argsort(-characters, kind="stable"),
            np.lexsort((-characters, -values[:, SYMBOL_COLUMNS.index("is_production")])),
        )
        miss_probabilities = np.cumprod(1 - defective.sum() / (len(values) - np.arange(3)))
        hits.append(
            [
                *([defective[order[0]], defective[order[:3]].any()] for order in orders),
                1 - miss_probabilities[[0, 2]],
            ]
        )
    return np.array(hits, np.float64).reshape(-1, len(RANKING_NAMES), 2)


def summarize_hits(hits: FloatArray, seed: int = 0) -> SymbolBacktest:
    """Average the `hits` of `compute_hits`, and bootstrap the model's lead from `seed`."""
    if not len(hits):
        raise ForeshockError(
            f"no defective commit changes {MIN_CHANGED_SYMBOLS} symbols or more", "try --level line"
        )
    resamples = np.random.default_rng(seed).integers(len(hits), size=(RESAMPLE_COUNT, len(hits)))
    rankings = []
    for index, name in enumerate(RANKING_NAMES):
        leads = hits[:, 0, 0] - hits[:, index, 0]
        has_interval = index > 0 and len(hits) >= MIN_BOOTSTRAP_COMMITS
        interval = compute_interval(leads[resamples].mean(axis=1)) if has_interval else None
        top_1, top_3 = hits[:, index].mean(axis=0).tolist()
        rankings.append(RankingResult(name, top_1, top_3, interval))
    return SymbolBacktest(len(hits), tuple(rankings))
