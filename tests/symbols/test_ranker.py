"""Fitting, storing and testing the symbol ranker."""

import numpy as np
import pytest

from foreshock.errors import ForeshockError
from foreshock.evaluation.symbol_backtest import compute_hits, summarize_hits
from foreshock.formatters.symbol_backtest import render_symbol_backtest
from foreshock.models.tree_ensemble import TreeEnsemble
from foreshock.symbols.dataset import SymbolSample
from foreshock.symbols.features import SYMBOL_COLUMNS
from foreshock.symbols.ranker import load_ranker, predict_shares
from foreshock.symbols.training import build_ranker_file, fit_ranker


def make_sample(defective, **columns):
    values = np.zeros((len(defective), len(SYMBOL_COLUMNS)), np.float32)
    for column, column_values in columns.items():
        values[:, SYMBOL_COLUMNS.index(column)] = column_values
    return SymbolSample(values, np.array(defective, bool))


def make_samples(informative_column):
    """Return commits whose defect is in the last and smallest symbol, which `informative_column` marks."""
    labels = [0, 0, 0, 1]
    return [make_sample(labels, added_characters=[5, 5, 5, 5], **{informative_column: labels})] * 100


def test_ranker_learns_what_size_does_not_tell():
    samples = make_samples("branches")
    ranker = fit_ranker(samples)
    assert predict_shares(ranker, samples[0].values).sum() == pytest.approx(1)
    result = summarize_hits(compute_hits(ranker, samples))
    assert [ranking.top_1 for ranking in result.rankings] == [1, 0, 0, 0.25]
    assert "beats size" in render_symbol_backtest(result)


def test_training_repository_gets_a_fit_that_left_it_out(tmp_path):
    samples_by_root = {"first": make_samples("branches"), "second": make_samples("calls")}
    path = tmp_path / "ranker.safetensors"
    path.write_bytes(build_ranker_file(samples_by_root))
    values = samples_by_root["first"][0].values
    assert predict_shares(load_ranker(frozenset(["first"]), path), values)[-1] == pytest.approx(0.25)
    assert predict_shares(load_ranker(frozenset(["unknown"]), path), values)[-1] > 0.5


def test_baselines_and_population():
    samples = [
        make_sample([0, 1, 0, 0], added_characters=[9, 2, 1, 8], is_production=[0, 1, 1, 0]),
        make_sample([1, 0, 0], is_top_level=[0, 0, 1]),
        make_sample([0, 0, 0, 1], is_top_level=[0, 0, 0, 1]),
    ]
    hits = compute_hits(TreeEnsemble.from_constant(0), samples)
    assert hits.tolist() == [[[0, 1], [0, 1], [1, 1], [0.25, pytest.approx(0.75)]]]
    with pytest.raises(ForeshockError, match="no defective commit changes 3 symbols"):
        summarize_hits(hits[:0])
