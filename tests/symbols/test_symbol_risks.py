"""Symbols in `score` and `backtest`."""

import json

import pytest

import foreshock
from cli_runner import run_cli

MODULE = """\
class Cart:
    def get_id(self):
        return self.id

    def compute_total(self, rate):
        total = 0
{body}        return total
"""
BODY = """\
        for item in self.items:
            if item.discount > 0 and not item.is_gift:
                total += apply_discount(item.price, item.discount) * rate
            elif item.price >= limit(rate):
                total += round(item.price / rate)
"""


@pytest.fixture
def cart_repo(repo_builder):
    repo_builder.commit("add cart", {"cart.py": MODULE.format(body="")})
    return repo_builder


def test_places_name_several_symbols_of_a_file(cart_repo):
    test_source = "def test_total():\n" + BODY * 3
    source = MODULE.format(body=BODY).replace("self.id", "self.key")
    cart_repo.commit("add discounts", {"cart.py": source, "tests/test_cart.py": test_source})
    assessment = foreshock.open(cart_repo.path).score("HEAD")
    assert [place.symbol for place in assessment.places()] == [
        "Cart.compute_total",
        "Cart.get_id",
        "test_total",
    ]
    first = assessment.symbols[0]
    assert (first.file, first.kind, first.start_line, first.end_line) == ("cart.py", "method", 5, 12)
    assert 7 <= first.line <= 11
    file_risks = {file.file: file.risk for file in assessment.files}
    assert all(0 < symbol.risk <= file_risks[symbol.file] for symbol in assessment.symbols)
    assert sum(symbol.risk for symbol in assessment.symbols) == pytest.approx(assessment.change.risk)


def test_uncommitted_edit_has_symbols(cart_repo):
    cart_repo.write_files({"cart.py": MODULE.format(body=BODY)})
    assert [symbol.symbol for symbol in foreshock.open(cart_repo.path).score().symbols] == [
        "Cart.compute_total"
    ]


def test_top_level_edits_stay_a_place_beside_a_small_symbol(cart_repo):
    script = "def get_id():\n    return 1\n\n\nif ready:\n" + BODY
    cart_repo.commit("add script", {"script.py": script})
    places = foreshock.open(cart_repo.path).score("HEAD").places()
    assert [(place.symbol, place.line > 4) for place in places] == [(None, True), ("get_id", False)]


def test_unparsable_file_falls_back_to_its_hunks_and_says_so(cart_repo):
    cart_repo.commit("add discounts", {"cart.py": MODULE.format(body="        total = = 1\n")})
    assessment = foreshock.open(cart_repo.path).score("HEAD")
    assert [(place.file, place.line, place.symbol) for place in assessment.places()] == [("cart.py", 7, None)]
    assert any("cart.py (syntax error at line 7)" in note for note in assessment.notes)


def test_backtest_counts_defective_commits_of_three_symbols(repo_builder):
    repo_builder.commit("add cart", {"cart.py": MODULE.format(body=BODY)})
    repo_builder.commit("fix wrong total", {"cart.py": MODULE.format(body=BODY.replace("round", "floor"))})
    process = run_cli("backtest", "--level", "symbol", "--format", "json", cwd=repo_builder.path)
    result = json.loads(process.stdout)
    assert result["commit_count"] == 1
    assert [ranking["top_1"] for ranking in result["rankings"]] == [1, 1, 1, pytest.approx(1 / 3)]
    refused = run_cli("backtest", "--level", "symbol", "--model", "lr", cwd=repo_builder.path)
    assert refused.returncode == 2
    assert "--model does not apply" in refused.stderr
