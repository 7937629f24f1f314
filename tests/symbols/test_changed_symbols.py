"""Assigning a commit's edits to symbols, and the exported table."""

import pytest

import foreshock
from foreshock.symbols.changed_symbols import find_changed_symbols

CART = """\
LIMIT = 3


class Cart:
    currency = "EUR"

    def add(self, item):
        check(item)
        self.items.append(item)

    def total(self):
        result = sum(self.items)
        log(result)


def checkout(cart):
    return pay(cart)
"""


def find_last_edits(repo_builder):
    def find_edits(snapshot):
        walker = snapshot.datasets.walker
        (change,) = walker.reread_commits([snapshot.history.commit_count - 1])
        changed = find_changed_symbols(change, walker.objects)
        return {edit.symbol and edit.symbol.name: edit for edit in changed.symbols}

    return foreshock.open(repo_builder.path).run(find_edits)


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_old_lines"),
    [
        ("check(item)", "validate(item)\n        count(item)", {"Cart.add": [7, 8, 9]}),
        ('"EUR"', '"USD"', {"Cart": [4, 5, 6, 10]}),
        ("LIMIT = 3", "LIMIT = 4", {None: [1]}),
        ("        check(item)\n", "", {"Cart.add": [7, 8, 9]}),
        ("        log(result)\n", "", {"Cart.total": [11, 12, 13]}),
        ("\n\ndef checkout(cart):\n    return pay(cart)\n", "", {None: [14, 15, 16, 17]}),
        ("def checkout(", "def purchase(", {"purchase": [16, 17]}),
        ("pay(cart)\n", "pay(cart)\n\n\ndef refund():\n    undo()\n", {"refund": []}),
        ("check(item)", "check(item)  # raises", {}),
    ],
)
def test_edit_belongs_to_innermost_symbol(repo_builder, old_text, new_text, expected_old_lines):
    repo_builder.commit("add cart", {"cart.py": CART})
    repo_builder.commit("edit cart", {"cart.py": CART.replace(old_text, new_text)})
    edits = find_last_edits(repo_builder)
    assert {name: edit.old_lines for name, edit in edits.items()} == expected_old_lines


def test_export_labels_only_the_blamed_symbol_from_the_day_of_its_fix(repo_builder):
    inducing = repo_builder.commit("add cart", {"cart.py": CART})
    repo_builder.commit(
        "fix crash in total", {"cart.py": CART.replace("sum(self.items)", "sum(self.prices)")}, 10
    )
    project = foreshock.open(repo_builder.path)
    rows = project.table("symbols").filter(commit=inducing)
    assert rows.select("symbol", "kind", "start_line", "end_line", "defective").rows() == [
        ("Cart", "class", 4, 13, 0),
        ("Cart.add", "method", 7, 9, 0),
        ("Cart.total", "method", 11, 13, 1),
        ("checkout", "function", 16, 17, 0),
    ]
    earlier_rows = project.table("symbols", as_of=rows["landed_at"][0].date().isoformat())
    assert earlier_rows["defective"].to_list() == [0, 0, 0, 0]
    assert earlier_rows.drop("defective", "label_known_at").equals(rows.drop("defective", "label_known_at"))


def test_export_without_symbols_is_empty(repo_builder):
    repo_builder.commit("add notes", {"notes.md": "text\n"})
    table = foreshock.open(repo_builder.path).table("symbols")
    assert table.is_empty()
    assert {"symbol", "share", "added_characters"} <= set(table.columns)


def test_fix_to_workflow_labels_its_job(repo_builder):
    workflow = "on: push\njobs:\n  lint:\n    runs-on: linux\n  test:\n    timeout-minutes: 1\n"
    repo_builder.commit("add workflow", {".github/workflows/ci.yml": workflow})
    repo_builder.commit("fix timeout of the job", {".github/workflows/ci.yml": workflow.replace("1", "20")})
    assert foreshock.open(repo_builder.path).table("symbols").filter(defective=1)["symbol"].to_list() == [
        "test"
    ]
