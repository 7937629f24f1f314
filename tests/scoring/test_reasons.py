from dataclasses import replace

import pytest

import foreshock
from cli_runner import make_numbered_lines
from foreshock.formatters.markdown import render_markdown
from foreshock.formatters.text import render_text


def make_module(total="price", tax="rate"):
    return (
        f"def compute_total(price):\n    check(price)\n    return {total}\n\n\n"
        f"def compute_tax(rate):\n    check(rate)\n    return {tax}\n"
    )


def make_resources(primary="1", replica="1", extra=""):
    return (
        f'resource "aws_db_instance" "primary" {{\n  size = {primary}\n{extra}}}\n\n'
        f'resource "aws_db_instance" "replica" {{\n  size = {replica}\n}}\n'
    )


def get_reasons(builder, change="HEAD"):
    assessment = foreshock.open(builder.path).score(change)
    return (
        {"": assessment.change.reasons}
        | {file.file: file.reasons for file in assessment.files}
        | {block.block: block.reasons for block in assessment.blocks}
        | {symbol.symbol: symbol.reasons for symbol in assessment.symbols}
    )


def get_citations(reasons):
    return {reason.feature: reason.related_commit for reason in reasons}


@pytest.mark.parametrize(
    ("path", "make_content", "fixed_name", "other_name"),
    [
        ("cart.py", make_module, "compute_total", "compute_tax"),
        ("main.tf", make_resources, "resource.aws_db_instance.primary", "resource.aws_db_instance.replica"),
    ],
)
def test_fixes_are_cited_only_under_the_location_that_they_edited(
    repo_builder, path, make_content, fixed_name, other_name
):
    repo_builder.commit("Add the module", {path: make_content("1", "1")})
    repo_builder.commit("Fix the wrong total", {path: make_content("2", "1")}, days=30)
    fix = repo_builder.commit("Fix the overflow", {path: make_content("3", "1")}, days=30)
    repo_builder.commit("Rename the module", {path: None, f"lib/{path}": make_content("3", "1")})
    change = repo_builder.commit("Raise both values", {f"lib/{path}": make_content("4", "4")}, days=30)
    repo_builder.commit("Fix a later crash", {f"lib/{path}": make_content("5", "5")})
    reasons = get_reasons(repo_builder, change)
    assert get_citations(reasons[fixed_name]) == {"replaced_fix_lines": fix, "fixes": fix}
    assert reasons[fixed_name][0].text == f'Changes 1 line written by the fix {fix[:10]} "Fix the overflow".'
    assert reasons[fixed_name][1].text.startswith("Fixed twice since ")
    assert reasons[other_name] == ()
    assert get_citations(reasons[""]) == {"replaced_fix_lines": fix}


@pytest.mark.parametrize("path", ["CHANGELOG.md", "docs/guide.md", "tests/test_cart.py"])
def test_a_file_that_fixes_only_accompany_has_no_reason(repo_builder, path):
    for count, message in enumerate(["Add the cart", "Fix the total", "Fix the crash", "Add a discount"], 1):
        repo_builder.commit(message, {"cart.py": make_module(count), path: make_module(count)})
    reasons = get_reasons(repo_builder)
    assert "fixes" in get_citations(reasons["cart.py"])
    assert reasons[path] == ()


def test_a_history_without_fixes_gives_no_reason_about_fixes(repo_builder):
    repo_builder.commit("Add the cart", {"cart.py": make_module()})
    earlier = repo_builder.commit("Apply the discount", {"cart.py": make_module("price - 1")})
    repo_builder.commit("Raise the discount", {"cart.py": make_module("price - 2")})
    reasons = get_reasons(repo_builder)
    assert get_citations(reasons["compute_total"]) == {"replaced_recent_lines": earlier}
    assert not any("fix" in reason.text.lower() for group in reasons.values() for reason in group)


@pytest.mark.parametrize(
    ("author", "expected_features"),
    [
        ("Ada <ada@example.com>", {"replaced_recent_lines", "recent_changes"}),
        ("dependabot[bot] <support@github.com>", set()),
    ],
)
def test_automated_updates_are_not_cited_as_recent_changes(repo_builder, author, expected_features):
    repo_builder.commit("Add the cart", {"cart.py": make_module()})
    for version in range(1, 4):
        repo_builder.commit(f"Bump the total to {version}", {"cart.py": make_module(version)}, author=author)
    repo_builder.commit("Add a discount", {"cart.py": make_module(4)})
    assert set(get_citations(get_reasons(repo_builder)["compute_total"])) == expected_features


def test_an_evenly_distributed_change_names_no_file(repo_builder):
    repo_builder.commit("Add the cart", {"cart.py": make_module()})
    repo_builder.commit("Add modules", {f"module_{index}.py": make_numbered_lines(5) for index in range(6)})
    [reason] = get_reasons(repo_builder)[""]
    assert reason.text == "Adds or rewrites 30 lines of code in 6 files."


def test_a_fix_that_created_a_symbol_or_edited_many_files_did_not_repair_it(repo_builder):
    others = [f"module_{index}.py" for index in range(12)]
    repo_builder.commit("Add modules", dict.fromkeys(others, "size = 1\n"))
    repo_builder.commit("Fix the missing cart", {"cart.py": make_module()})
    repo_builder.commit("Fix the crash", dict.fromkeys(others, "size = 2\n") | {"cart.py": make_module(1)})
    repo_builder.commit("Add a discount", {"cart.py": make_module(2)}, days=30)
    assert get_reasons(repo_builder)["compute_total"] == ()


def test_counts_and_names_are_those_of_the_block(repo_builder):
    repo_builder.commit("Add databases", {"main.tf": make_resources(extra="  port = 1\n")})
    attributes = "".join(f"  key_{index} = {index}\n" for index in range(30))
    content = make_resources("var.size", extra="  engine = 2\n") + f'\nresource "a" "b" {{\n{attributes}}}\n'
    repo_builder.commit("Add a resource", {"main.tf": content, "cart.py": make_numbered_lines(40)}, days=30)
    texts = {name: [reason.text for reason in reasons] for name, reasons in get_reasons(repo_builder).items()}
    assert texts["resource.aws_db_instance.primary"] == [
        "Now depends on `var.size`.",
        "Now sets `engine`, and no longer sets `port`.",
    ]
    assert texts["resource.a.b"] == ["New, with 32 lines of code."]
    assert texts[""] == ["Adds or rewrites 74 lines of code in 2 files, 40 of them in cart.py."]


@pytest.mark.parametrize("render", [render_text, render_markdown])
def test_a_commit_subject_is_quoted_once(repo_builder, render):
    repo_builder.commit("Add the cart", {"cart.py": make_module()})
    fix = repo_builder.commit("Fix the overflow", {"cart.py": make_module(1, 1)})
    repo_builder.commit("Raise both values", {"cart.py": make_module(2, 2)})
    assessment = foreshock.open(repo_builder.path).score("HEAD")
    output = render(replace(assessment, change=replace(assessment.change, level="high")))
    assert output.count("overflow") == 1
    assert output.count(fix[:10]) > 1


def test_a_change_of_documentation_has_nothing_to_read_first(repo_builder):
    repo_builder.commit("Add the cart", {"cart.py": make_module()})
    repo_builder.commit("Release", {"CHANGELOG.md": make_numbered_lines(50)})
    assert "Read first" not in render_text(foreshock.open(repo_builder.path).score("HEAD"))
