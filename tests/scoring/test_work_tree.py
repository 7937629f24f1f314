import os

import pytest

import foreshock
from cli_runner import make_numbered_lines
from foreshock.git import worktree
from foreshock.git.records import MAX_FILE_BYTES

SOURCE = make_numbered_lines(9)


@pytest.fixture
def score(repo_builder, tmp_path):
    repo_builder.commit(
        "Start", {"a.py": SOURCE, "lib/b.py": make_numbered_lines(9, "b"), ".gitignore": "*.o\n"}
    )
    return foreshock.open(repo_builder.path, store=tmp_path / "store").score


def get_statuses(assessment):
    return {file.file: file.status for file in assessment.files}


def test_staged_unstaged_and_untracked_edits_are_scored_with_the_branch(repo_builder, score):
    repo_builder.create_branch("topic")
    repo_builder.commit("Add c", {"c.py": "c = 1\n"})
    repo_builder.stage({"staged.py": "s = 1\n"})
    repo_builder.write_files(
        {"a.py": SOURCE + "z = 1\n", "lib/b.py": None, "-né w.py": "n = 1\n", "x.o": "x"}
    )
    assessment = score()
    assert assessment.target.description == "1 commit and uncommitted edits since main"
    added_files = dict.fromkeys(("c.py", "staged.py", "-né w.py"), "added")
    assert get_statuses(assessment) == added_files | {"a.py": "modified", "lib/b.py": "deleted"}
    assert get_statuses(score(committed=True)) == {"c.py": "added"}
    assert get_statuses(score(staged=True)) == {"staged.py": "added"}


@pytest.mark.parametrize("uses_split_index", [False, True])
def test_no_program_runs_and_the_repository_is_unchanged(repo_builder, score, tmp_path, uses_split_index):
    repo_builder.run_git("config", "filter.crypt.clean", "tr a-y b-z")
    repo_builder.run_git("config", "core.splitIndex", str(uses_split_index))
    repo_builder.commit(
        "Add", {".gitattributes": "*.tf filter=crypt\n", "old.tf": "a = 1\n", "new.tf": "a = 2\n"}
    )
    program = repo_builder.path / ".git/hooks/post-index-change"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/executed\n")
    program.chmod(0o755)
    for name in ("filter.crypt.clean", "filter.crypt.process", "core.fsmonitor"):
        repo_builder.run_git("config", name, str(program))
    assert not score().target.uncommitted
    repo_builder.write_files({"new.tf": "a = 3\n", "copy.py": SOURCE, "c.py": "c = 1\n"})

    def get_modification_times():
        return {path: path.stat().st_mtime_ns for path in repo_builder.path.rglob("*")}

    expected_times = get_modification_times()
    assessment = score()
    assert get_modification_times() == expected_times
    assert not (tmp_path / "executed").exists()
    assert set(get_statuses(assessment)) == {"copy.py", "c.py"}
    assert [(file.file, file.why) for file in assessment.skipped] == [
        ("new.tf", "stored through a git filter")
    ]


@pytest.mark.parametrize("mechanism", ["autocrlf", "eol"])
def test_converted_line_endings_are_not_edits(repo_builder, score, mechanism):
    if mechanism == "eol":
        repo_builder.commit("Convert", {".gitattributes": "*.py text eol=crlf\n"})
    else:
        repo_builder.run_git("config", "core.autocrlf", "true")
    repo_builder.write_files({"a.py": SOURCE.replace("\n", "\r\n")})
    assert not score().target.uncommitted
    repo_builder.write_files({"a.py": f"{SOURCE}z = 1\n".replace("\n", "\r\n")})
    assert [(line.file, line.line) for line in score().lines] == [("a.py", 10)]


@pytest.mark.parametrize("option", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(repo_builder, score, option):
    repo_builder.run_git("sparse-checkout", "set", "--cone", option, "other")
    assert not (repo_builder.path / "lib").exists()
    assert not score().target.uncommitted
    repo_builder.write_files({"a.py": SOURCE + "z = 1\n"})
    assert get_statuses(score()) == {"a.py": "modified"}


def test_unreadable_entries_are_skipped_and_never_low_risk(repo_builder, score):
    os.symlink("a.py", repo_builder.path / "link.py")
    repo_builder.run_git("init", "-q", "nested")
    repo_builder.write_files({"large.py": "x = 1\n" * (MAX_FILE_BYTES // 5), "README.md": "Text\n"})
    assessment = score()
    assert [file.file for file in assessment.skipped] == ["large.py", "link.py", "nested/"]
    assert assessment.change.level == "not-assessed"


def test_a_file_can_become_a_directory(repo_builder, score):
    repo_builder.write_files({"a.py": None, "a.py/c.py": "c = 1\n", "lib/b.py": None})
    (repo_builder.path / "lib").rmdir()
    repo_builder.write_files({"lib": "text\n"})
    assert get_statuses(score()) == {
        "a.py": "deleted",
        "a.py/c.py": "added",
        "lib/b.py": "deleted",
        "lib": "added",
    }


def test_a_store_in_the_work_tree_is_not_an_edit(repo_builder, score):
    expected = score()
    assert foreshock.open(repo_builder.path, store=repo_builder.path / "store").score() == expected


def test_too_many_untracked_files_name_the_limit(repo_builder, score, monkeypatch):
    monkeypatch.setattr(worktree, "MAX_UNTRACKED_FILES", 2)
    repo_builder.write_files({f"build/{index}.js": "x" for index in range(3)})
    with pytest.raises(foreshock.ForeshockError, match=r"limit of 2.*--committed"):
        score()


def test_an_unfinished_merge_is_scored_once_resolved_without_the_merged_branch(repo_builder, score):
    repo_builder.create_branch("topic")
    repo_builder.commit("Edit", {"a.py": SOURCE + "topic = 1\n"})
    repo_builder.switch_branch("main")
    repo_builder.commit("Edit", {"a.py": SOURCE + "main = 1\n", "other.py": "o = 1\n"})
    repo_builder.switch_branch("topic")
    repo_builder.run_git("merge", "main", check=False)
    with pytest.raises(foreshock.ForeshockError, match="unresolved conflicts"):
        score()
    repo_builder.stage({"a.py": SOURCE + "main = 1\ntopic = 1\n"})
    assert [(line.file, line.line) for line in score().lines] == [("a.py", 11)]
