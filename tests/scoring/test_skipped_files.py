"""Symbolic links, submodules and unread files are listed as skipped, with the status that git gives them."""

import pytest

import foreshock
from foreshock.git.records import MAX_FILE_BYTES
from repo_builder import GitRepoBuilder


def list_skipped_files(repo_builder, **arguments):
    assessment = foreshock.open(repo_builder.path).score(**arguments)
    return [(file.file, file.status, file.old_file) for file in assessment.skipped]


@pytest.mark.parametrize("mode", ["120000", "160000"], ids=["symlink", "submodule"])
def test_an_entry_that_is_not_a_regular_file_has_its_status(repo_builder, mode):
    repo_builder.commit("Start", {"a.py": "a = 1\n"})

    def commit_entries(entries):
        repo_builder.run_git("rm", "-rq", "--cached", "--ignore-unmatch", "old", "new")
        for path, content in entries.items():
            blob = repo_builder.run_git("hash-object", "-w", "--stdin", stdin=content)
            object_id = blob if mode == "120000" else blob[::-1]
            repo_builder.run_git("update-index", "--add", "--cacheinfo", f"{mode},{object_id},{path}")
        repo_builder.run_git("commit", "-qm", "Edit the entry")
        return list_skipped_files(repo_builder, change="HEAD")

    assert commit_entries({"old": b"first"}) == [("old", "added", None)]
    assert commit_entries({"old": b"second"}) == [("old", "modified", None)]
    assert commit_entries({"new": b"second"}) == [("new", "renamed", "old")]
    assert commit_entries({}) == [("new", "deleted", None)]


def test_an_unread_file_of_the_work_tree_has_its_status(repo_builder):
    repo_builder.commit("Start", {"old.csv": "1\n"})
    repo_builder.write_files(dict.fromkeys(("old.csv", "new.csv"), "1" * (MAX_FILE_BYTES + 1)))
    assert list_skipped_files(repo_builder) == [("new.csv", "added", None), ("old.csv", "modified", None)]


def test_a_submodule_is_an_edit_only_if_it_is_at_another_commit(repo_builder):
    submodule = GitRepoBuilder(repo_builder.path / "lib")
    submodule.commit("Start", {"b.py": "b = 1\n"})
    repo_builder.commit("Start", {"a.py": "a = 1\n"})
    submodule.write_files({"b.py": "b = 2\n"})
    assert not foreshock.open(repo_builder.path).score().target.uncommitted
    submodule.commit("Edit b")
    assert list_skipped_files(repo_builder) == [("lib", "modified", None)]
