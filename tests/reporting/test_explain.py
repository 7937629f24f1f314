"""`explain` lists the fixes of a file, block or symbol."""

import json

import pytest

import foreshock
from cli_runner import run_cli
from foreshock import ForeshockError

TOTAL = "def compute_total(prices, discount):\n    subtotal = sum(prices)\n    return subtotal {} discount\n"
TAX = "def compute_tax(total, percentage):\n    rate = percentage / {}\n    return total * rate\n"
BUCKET = 'resource "aws_s3_bucket" "logs" {{\n  bucket = "access-logs-of-the-shop"\n  days   = {}\n}}\n'
QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs-of-the-shop"\n}\n'


def make_module(operator, divisor):
    return f"{TOTAL.format(operator)}\n\n{TAX.format(divisor)}"


def list_fixes(repo_builder, location):
    history = foreshock.open(repo_builder.path).explain(location)
    return [(fix.commit, [cause.commit for cause in fix.inducing]) for fix in history.fixes]


@pytest.fixture
def commits(repo_builder):
    first = repo_builder.commit("Add the cart", {"shop/cart.py": make_module("+", 10)})
    total_fix = repo_builder.commit("Fix the discount sign", {"shop/cart.py": make_module("-", 10)})
    tax_fix = repo_builder.commit("Fix the tax rate", {"shop/cart.py": make_module("-", 100)})
    return first, total_fix, tax_fix


def test_a_symbol_has_only_its_own_fixes_and_a_file_has_all(repo_builder, commits):
    first, total_fix, tax_fix = commits
    assert list_fixes(repo_builder, "shop/cart.py:2") == [(total_fix, [first])]
    assert list_fixes(repo_builder, "shop/cart.py:7") == [(tax_fix, [first])]
    assert list_fixes(repo_builder, "shop/cart.py") == [(tax_fix, [first]), (total_fix, [first])]


def test_history_follows_a_renamed_file_and_a_moved_function(repo_builder, commits):
    first, total_fix, tax_fix = commits
    repo_builder.commit("Rename", {"shop/cart.py": None, "shop/basket.py": make_module("-", 100)})
    assert list_fixes(repo_builder, "shop/basket.py:1") == [(total_fix, [first])]
    repo_builder.commit(
        "Split", {"shop/basket.py": TOTAL.format("-"), "shop/tax.py": "import math\n\n\n" + TAX.format(100)}
    )
    assert list_fixes(repo_builder, "shop/tax.py:5") == [(tax_fix, [first])]


def test_history_crosses_a_merge(repo_builder, commits):
    repo_builder.create_branch("topic")
    branch_fix = repo_builder.commit("Fix the discount again", {"shop/cart.py": make_module("*", 100)})
    repo_builder.switch_branch("main")
    repo_builder.commit("Use per mille", {"shop/cart.py": make_module("-", 1000)})
    repo_builder.merge("topic")
    assert [fix for fix, _ in list_fixes(repo_builder, "shop/cart.py:3")] == [branch_fix, commits[1]]


def test_a_fix_that_only_deletes_a_line_counts(repo_builder):
    body = "def send(payload):\n    connection = connect()\n{}    connection.write(payload)\n"
    repo_builder.commit("Add sending", {"net.py": body.format("    connection.close()\n")})
    fix = repo_builder.commit("Fix the crash on write", {"net.py": body.format("")})
    assert [commit for commit, _ in list_fixes(repo_builder, "net.py:1")] == [fix]


def test_a_block_keeps_its_fixes_and_reverts_in_another_file(repo_builder):
    first = repo_builder.commit("Add storage", {"main.tf": QUEUE + BUCKET.format(1)})
    fix = repo_builder.commit("Fix the retention", {"main.tf": QUEUE + BUCKET.format(30)})
    change = repo_builder.commit("Keep logs longer", {"main.tf": QUEUE + BUCKET.format(90)})
    message = f'Revert "Keep logs longer"\n\nThis reverts commit {change}.'
    revert = repo_builder.commit(message, {"main.tf": QUEUE + BUCKET.format(30)})
    repo_builder.commit("Split", {"main.tf": QUEUE, "storage.tf": BUCKET.format(30)})
    history = foreshock.open(repo_builder.path).explain("storage.tf:2")
    assert (history.block, history.symbol, history.change_count) == ("resource.aws_s3_bucket.logs", None, 4)
    assert [(entry.commit, entry.inducing[0].commit) for entry in history.fixes] == [(fix, first)]
    assert [(entry.commit, entry.inducing[0].commit) for entry in history.reverts] == [(revert, change)]
    assert list_fixes(repo_builder, "main.tf:1") == []


def test_the_line_is_one_of_the_work_tree_on_an_unmerged_branch(repo_builder, commits):
    repo_builder.create_branch("topic")
    repo_builder.commit("Import math", {"shop/cart.py": "import math\n" + make_module("-", 100)})
    repo_builder.write_files({"shop/cart.py": "def added():\n    pass\n" * 4 + make_module("-", 100)})
    assert list_fixes(repo_builder, "shop/cart.py:9") == [(commits[1], [commits[0]])]
    history = foreshock.open(repo_builder.path).explain("shop/cart.py:1")
    assert (history.symbol, history.fixes, len(history.notes)) == ("added", (), 1)


def test_paths_are_relative_to_the_directory_or_the_root(repo_builder, commits):
    project = foreshock.open(repo_builder.path / "shop")
    for location in ("cart.py:2", "shop/cart.py:2", "./cart.py:2:5", f"{repo_builder.path}/shop/cart.py:2"):
        assert project.explain(location).symbol == "compute_total"


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("shop/card.py", "did you mean 'shop/cart.py'"),
        ("../outside.py:1", "not a committed file"),
        ("shop", "not a committed file"),
        ("a\0b", "not a committed file"),
        ("shop/cart.py:99", "from 1 to 8"),
        ("shop/cart.py:0", "from 1 to 8"),
    ],
)
def test_a_bad_location_is_an_error(repo_builder, commits, location, expected):
    (repo_builder.path.parent / "outside.py").write_text("def secret():\n    pass\n")
    with pytest.raises(ForeshockError, match=expected):
        foreshock.open(repo_builder.path).explain(location)


def test_the_command_prints_text_and_json(repo_builder, commits):
    first, total_fix, _ = commits
    assert run_cli("explain", "shop/cart.py:2", cwd=repo_builder.path).stdout.splitlines() == [
        "shop/cart.py:1-3  compute_total",
        "1 fix and 0 reverts in 2 changes.",
        "",
        "Fixes",
        f"  {total_fix[:10]}  2020-09-15  Fix the discount sign",
        f"    traced to {first[:10]}  2020-09-14  Add the cart",
    ]
    document = json.loads(
        run_cli("explain", "shop/cart.py:2", "--format", "json", cwd=repo_builder.path).stdout
    )
    assert document["fixes"][0]["inducing"][0]["commit"] == first


@pytest.mark.parametrize("suffix", ["", ":2", ":2:5", ":1-3"])
def test_unmerged_changes_are_counted_in_a_note(repo_builder, commits, suffix):
    repo_builder.create_branch("topic")
    repo_builder.commit("Fix the discount", {"shop/cart.py": make_module("*", 100)})
    history = foreshock.open(repo_builder.path).explain(f"shop/cart.py{suffix}")
    assert history.symbol == ("compute_total" if suffix else None)
    assert history.notes == ("This leaves out 1 change not yet merged into main.",)
