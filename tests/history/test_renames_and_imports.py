import pytest

from cli_runner import find_inducing_commits, get_exported_row, make_numbered_lines

VARIABLE = 'variable "size" {\n  default = 1\n}\n'
OUTPUTS = "".join(f'output "o{index}" {{\n  value = var.size + {index}\n}}\n' for index in range(3))
RESOURCE = 'resource "disk" "old" {\n  size = 1\n  kind = "ssd"\n  zone = "a"\n  tier = "b"\n}\n'


@pytest.mark.parametrize("outputs", [OUTPUTS, OUTPUTS.replace("+ 2", "+ 5")], ids=["exact", "edited"])
def test_dependents_follow_a_renamed_directory(repo_builder, outputs):
    repo_builder.commit("Add", {"old/variables.tf": VARIABLE, "old/outputs.tf": OUTPUTS})
    deleted_files = {"old/variables.tf": None, "old/outputs.tf": None}
    repo_builder.commit("Rename", deleted_files | {"new/variables.tf": VARIABLE, "new/outputs.tf": outputs})
    edit = repo_builder.commit("Grow", {"new/variables.tf": VARIABLE.replace("1", "2")})
    assert get_exported_row(repo_builder, edit, "blocks")["variable.size"]["dependents"] == 3


def test_a_block_fixed_and_renamed_in_one_merge_keeps_its_fix(repo_builder):
    repo_builder.commit("Add", {"main.tf": RESOURCE})
    repo_builder.create_branch("topic")
    fixed = RESOURCE.replace("1", "2")
    repo_builder.commit("Fix wrong size", {"main.tf": fixed})
    repo_builder.commit("Rename", {"main.tf": fixed.replace("old", "new")})
    repo_builder.switch_branch("main")
    repo_builder.merge("topic")
    edit = repo_builder.commit("Grow", {"main.tf": fixed.replace("old", "new").replace("2", "3")})
    assert get_exported_row(repo_builder, edit, "blocks")["resource.disk.new"]["fixes"] == 1


def test_blame_crosses_subtree_imports_whose_paths_exist_at_the_root(repo_builder):
    repo_builder.commit("Start", {"cart.py": make_numbered_lines(4, "root")})
    repo_builder.run_git("checkout", "-q", "--orphan", "library")
    text = make_numbered_lines(4)
    for version in (text, text.replace("(1)", "(5)")):
        cause = repo_builder.commit("Write the library", {"cart.py": version})
        repo_builder.switch_branch("main")
        repo_builder.run_git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "library")
        repo_builder.commit("Import", {"lib/shop/cart.py": version})
        repo_builder.switch_branch("library")
    repo_builder.switch_branch("main")
    fix = repo_builder.commit("Fix wrong total", {"lib/shop/cart.py": text.replace("(1)", "(6)")})
    assert find_inducing_commits(repo_builder, fix, "ma") == {cause}
