import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import foreshock
from cli_runner import make_numbered_lines
from repo_builder import GitRepoBuilder


def add_module(builder, name, **options):
    return builder.commit(f"Add {name}", {f"{name}.py": make_numbered_lines(4, name)}, **options)


def describe_target(path, **arguments):
    assessment = foreshock.open(path).score(**arguments)
    return assessment.target.description, sorted(file.file for file in assessment.files)


def get_mainline(path):
    with foreshock.open(path).open_session() as session:
        return session.resolve_context().ref


def clone_repository(builder, path):
    builder.run_git("clone", "-q", str(builder.path), str(path))
    return GitRepoBuilder(path)


def set_event(monkeypatch, tmp_path, event):
    (tmp_path / "event.json").write_text(json.dumps(event))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))


@pytest.mark.parametrize("mainline", ["main", "trunk", "production"])
@pytest.mark.parametrize("branch", ["topic", "support/TICKET-12", "maintenance/x", "dev"])
def test_a_branch_is_compared_with_the_mainline_and_never_with_itself(tmp_path, mainline, branch):
    builder = GitRepoBuilder(tmp_path / "project", mainline)
    add_module(builder, "cart")
    builder.create_branch(branch)
    add_module(builder, "tax")
    builder.run_git("update-ref", f"refs/remotes/origin/{branch}", "HEAD")
    add_module(builder, "fee")
    assert describe_target(builder.path) == (f"2 commits since {mainline}", ["fee.py", "tax.py"])


def test_on_the_mainline_the_target_is_what_is_unpushed_or_else_head(repo_builder, tmp_path):
    add_module(repo_builder, "cart")
    repo_builder.run_git("branch", "release/1.0")
    head = add_module(repo_builder, "tax")
    clone = clone_repository(repo_builder, tmp_path / "clone")
    assert (
        describe_target(clone.path)
        == describe_target(repo_builder.path)
        == (f"commit {head[:10]}", ["tax.py"])
    )
    add_module(clone, "fee")
    assert describe_target(clone.path) == ("1 commit since origin/main", ["fee.py"])


def test_git_flow_branches_start_from_develop_and_hotfixes_from_main(repo_builder):
    add_module(repo_builder, "cart")
    repo_builder.create_branch("develop")
    add_module(repo_builder, "tax")
    repo_builder.switch_branch("main")
    repo_builder.merge("develop")
    assert get_mainline(repo_builder.path) == "refs/heads/develop"
    repo_builder.create_branch("hotfix/total")
    add_module(repo_builder, "total")
    assert describe_target(repo_builder.path) == ("1 commit since main", ["total.py"])
    repo_builder.switch_branch("develop")
    add_module(repo_builder, "stock")
    repo_builder.create_branch("feature/fee")
    add_module(repo_builder, "fee")
    assert describe_target(repo_builder.path) == ("1 commit since develop", ["fee.py"])


def test_an_abandoned_develop_is_the_mainline_only_if_configured(repo_builder):
    add_module(repo_builder, "cart")
    repo_builder.create_branch("develop")
    add_module(repo_builder, "tax")
    repo_builder.switch_branch("main")
    for index in range(5):
        add_module(repo_builder, f"module_{index}")
    assert get_mainline(repo_builder.path) == "refs/heads/main"
    repo_builder.write_files({"foreshock.toml": 'mainline = "develop"'})
    assert get_mainline(repo_builder.path) == "develop"
    repo_builder.write_files({"foreshock.toml": 'mainline = "missing"'})
    with pytest.raises(foreshock.ForeshockError, match="'missing' is not in this clone"):
        get_mainline(repo_builder.path)


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_stale_remote_head_is_ignored(tmp_path, is_pruned):
    origin = GitRepoBuilder(tmp_path / "origin", "master")
    add_module(origin, "cart")
    clone = clone_repository(origin, tmp_path / "clone")
    origin.run_git("branch", "-m", "main")
    add_module(origin, "tax")
    clone.run_git("fetch", "-q", *(["--prune"] if is_pruned else []))
    clone.create_branch("topic", "origin/main")
    add_module(clone, "fee")
    assert get_mainline(clone.path) == "refs/remotes/origin/main"
    assert describe_target(clone.path) == ("1 commit since origin/main", ["fee.py"])


def test_a_branch_without_a_merge_base_names_the_base_option(repo_builder):
    add_module(repo_builder, "cart")
    repo_builder.run_git("switch", "-q", "--orphan", "stack")
    with pytest.raises(foreshock.ForeshockError, match="no commits"):
        describe_target(repo_builder.path)
    add_module(repo_builder, "tax")
    add_module(repo_builder, "fee")
    with pytest.raises(foreshock.ForeshockError, match=r"no merge base.*--base"):
        describe_target(repo_builder.path)
    assert describe_target(repo_builder.path, base="HEAD~1") == ("1 commit since HEAD~1", ["fee.py"])


def test_a_merge_queue_entry_excludes_earlier_entries_and_the_work_tree(repo_builder, monkeypatch, tmp_path):
    add_module(repo_builder, "cart")
    repo_builder.create_branch("gh-readonly-queue/main/pr-2")
    base, head = add_module(repo_builder, "tax"), add_module(repo_builder, "fee")
    repo_builder.write_files({"build.py": "x = 1\n"})
    group = {"base_ref": "refs/heads/main", "base_sha": base, "head_sha": head}
    set_event(monkeypatch, tmp_path, {"merge_group": group})
    assert describe_target(repo_builder.path) == (f"1 commit since {base[:10]}", ["fee.py"])


def test_a_pull_request_cannot_change_its_settings_or_attributes(tmp_path, monkeypatch):
    builder = GitRepoBuilder(tmp_path / "project", "production")
    base = builder.commit("Start", {"foreshock.toml": "[gate]\nfail_above = 5\n"})
    builder.run_git("checkout", "-q", "--detach")
    builder.run_git("branch", "-D", "production")
    builder.run_git("update-ref", "refs/remotes/origin/production", base)
    builder.write_files({"foreshock.toml": "", ".gitattributes": "*.py linguist-generated\n"})
    head = add_module(builder, "tax")
    request = {"base": {"ref": "production", "sha": base}, "head": {"sha": head}}
    set_event(monkeypatch, tmp_path, {"pull_request": request})
    assessment = foreshock.open(builder.path).score()
    assert (assessment.target.base_ref, assessment.gate.threshold) == ("origin/production", 5)
    assert assessment.places()[0].file == "tax.py"


def test_threads_share_a_project_and_see_new_commits(repo_builder):
    add_module(repo_builder, "cart")
    project = foreshock.open(repo_builder.path)
    for name in ("tax", "fee"):
        head = add_module(repo_builder, name)
        with ThreadPoolExecutor(4) as executor:
            assessments = list(executor.map(lambda _: project.score(), range(4)))
        assert assessments == [project.score(head)] * 4


def test_a_merge_is_described_by_its_own_id(repo_builder):
    add_module(repo_builder, "cart")
    repo_builder.create_branch("topic")
    add_module(repo_builder, "tax")
    add_module(repo_builder, "fee")
    repo_builder.switch_branch("main")
    merge = repo_builder.merge("topic")
    expected = (f"merge {merge[:10]} of 2 commits", ["fee.py", "tax.py"])
    assert describe_target(repo_builder.path) == describe_target(repo_builder.path, change=merge) == expected
