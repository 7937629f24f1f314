import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foreshock
from cli_runner import make_numbered_lines
from foreshock.history import blame
from foreshock.history.line_origin import get_commit_index
from histories import generate_history, list_mainline_commits
from repo_builder import GitRepoBuilder


def assert_agrees_with_blame(repo_builder, commits=("HEAD",)):
    def compare_blame(snapshot):
        walker = snapshot.datasets.walker
        for commit in (repo_builder.run_git("rev-parse", name) for name in commits):
            for path, blob in walker.objects.list_files(commit).items():
                expected_ids = re.findall(
                    r"(?m)^([0-9a-f]{40,}) \d+ \d+", repo_builder.run_git("blame", "-p", commit, "--", path)
                )
                origins = walker.blame.find_blame(
                    walker.commits.find_commit_index(commit), path, blob
                ).origins
                assert [walker.commits[get_commit_index(origin)].id for origin in origins] == expected_ids, (
                    path
                )

    foreshock.open(repo_builder.path).run(compare_blame)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_blame_matches_git_on_generated_histories(tmp_path_factory, seed):
    repo_builder = generate_history(tmp_path_factory.mktemp("blame"), seed, 60)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blame, "SNAPSHOT_INTERVAL", 4)
        assert_agrees_with_blame(repo_builder, list_mainline_commits(repo_builder)[::-15])


def test_blame_follows_an_octopus_merge_of_one_file(repo_builder):
    text = make_numbered_lines(30)
    repo_builder.commit("start", {"a.py": text})
    for name, line in (("one", 3), ("two", 14), ("three", 25)):
        repo_builder.create_branch(name, "main")
        repo_builder.commit(name, {"a.py": text.replace(f"({line})", f"({line}, 0)\nmore_{line} = 1")})
    repo_builder.switch_branch("main")
    repo_builder.merge("one", "two", "three")
    assert_agrees_with_blame(repo_builder)


def test_blame_follows_a_second_root_merged_as_a_subtree(repo_builder):
    repo_builder.commit("start", {"a.py": make_numbered_lines(5)})
    repo_builder.run_git("checkout", "-q", "--orphan", "library")
    repo_builder.commit("library", {"a.py": None, "lib.py": make_numbered_lines(9, "lib")})
    repo_builder.commit("grow", {"lib.py": make_numbered_lines(12, "lib")})
    repo_builder.switch_branch("main")
    repo_builder.run_git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "library")
    repo_builder.run_git("read-tree", "--prefix=lib/", "-u", "library")
    repo_builder.commit("Merge the library")
    assert_agrees_with_blame(repo_builder)


def test_blame_follows_a_rename_merged_with_an_edit(repo_builder):
    repo_builder.commit("start", {"a.py": make_numbered_lines(20)})
    repo_builder.create_branch("side")
    repo_builder.commit("edit", {"a.py": make_numbered_lines(20).replace("(4)", "(44)")})
    repo_builder.switch_branch("main")
    repo_builder.commit("rename", {"a.py": None, "pkg/b.py": make_numbered_lines(21)})
    repo_builder.merge("side")
    assert_agrees_with_blame(repo_builder)


@pytest.mark.parametrize("back_merge", [False, True])
def test_identical_edit_on_both_sides_is_attributed_to_the_first_parent(repo_builder, back_merge):
    repo_builder.commit("start", {"a.py": make_numbered_lines(5)})
    repo_builder.create_branch("side")
    repo_builder.commit("edit", {"a.py": make_numbered_lines(7)})
    repo_builder.switch_branch("main")
    repo_builder.commit("picked", {"a.py": make_numbered_lines(7)})
    if back_merge:
        repo_builder.switch_branch("side")
        repo_builder.merge("main")
        repo_builder.commit("more", {"a.py": make_numbered_lines(8)})
        repo_builder.switch_branch("main")
    repo_builder.merge("side")
    assert_agrees_with_blame(repo_builder)


def test_blame_follows_a_file_split_into_copies(repo_builder):
    repo_builder.commit("start", {"a.py": make_numbered_lines(20)})
    repo_builder.commit(
        "split",
        {
            "a.py": None,
            "b.py": make_numbered_lines(21),
            "c.py": "first = 1\n" + make_numbered_lines(18),
            "d.py": make_numbered_lines(20),
        },
    )
    assert_agrees_with_blame(repo_builder)


def test_blame_follows_a_rename_to_another_language_inside_a_comment(repo_builder):
    text = f'"""\n{make_numbered_lines(20)}"""\n'
    repo_builder.commit("start", {"a.py": text})
    repo_builder.commit("rename", {"a.py": None, "a.txt": text.replace("(7)", "(77)")})
    assert_agrees_with_blame(repo_builder)


UNUSUAL_CONTENTS = {
    "a stored patch": b"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n"
    b"-old\n+new\n\\ No newline at end of file\n",
    "CRLF": b"one = 1\r\ntwo = 2\r\n",
    "a lone CR and form feeds": b"one\rstill one\x0c\n\x0c\ntwo\x1c\x85\n",
    "Latin-1": b"caf\xe9 = 1\n",
    "a byte-order mark": b"\xef\xbb\xbfone = 1\n",
    "no final newline": b"one\ntwo",
}


@pytest.mark.parametrize("text", UNUSUAL_CONTENTS.values(), ids=UNUSUAL_CONTENTS)
@pytest.mark.parametrize("name", ["a.py", "a.tf"])
def test_blame_handles_unusual_file_contents(repo_builder, text, name):
    repo_builder.commit("start", {name: text})
    repo_builder.commit("grow", {name: text + b"\nmiddle\n" + text})
    repo_builder.commit("shrink", {name: b"top\nmiddle\n" + text})
    assert_agrees_with_blame(repo_builder)


def test_blame_handles_unusual_paths(repo_builder):
    names = [
        "a b.py",
        'q"uote.py',
        "t\tab.py",
        "new\nline.py",
        "naïve.py",
        "caf\udce9.py",
        "--all",
        "HEAD",
        ":x",
    ]
    repo_builder.commit(
        "start", {name: make_numbered_lines(9, f"v{index}") for index, name in enumerate(names)}
    )
    moved = {f"d/{name}": make_numbered_lines(10, f"v{index}") for index, name in enumerate(names)}
    repo_builder.commit("move", dict.fromkeys(names) | moved)
    assert_agrees_with_blame(repo_builder)


def test_blame_handles_deletion_recreation_and_type_changes(repo_builder):
    repo_builder.commit("start", {"a.py": make_numbered_lines(5), "b.py": make_numbered_lines(4, "b")})
    repo_builder.commit("delete", {"a.py": None, "b.py": None})
    (repo_builder.path / "b.py").symlink_to("elsewhere")
    repo_builder.commit("", {"a.py": make_numbered_lines(5)})
    (repo_builder.path / "b.py").unlink()
    (repo_builder.path / "a.py").chmod(0o755)
    repo_builder.commit("a file again", {"b.py": make_numbered_lines(4, "b")})
    repo_builder.commit("nothing")
    assert_agrees_with_blame(repo_builder)


def test_sha256_repository_is_supported(tmp_path):
    repo_builder = GitRepoBuilder(tmp_path, "trunk", "sha256")
    repo_builder.commit("start", {"a.py": make_numbered_lines(5)})
    head = repo_builder.commit("Fix it", {"a.py": make_numbered_lines(5).replace("(2)", "(22)")})
    assert_agrees_with_blame(repo_builder)
    repo_builder.stage({"b.py": "x = 1\n"})
    project = foreshock.open(repo_builder.path)
    assert project.score(committed=True).change.head == head
    assert project.score(staged=True).files[0].file == "b.py"
