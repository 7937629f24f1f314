import subprocess
import sys

import pytest

import foreshock
from cli_runner import export_tables, make_numbered_lines, run_cli, score_as_json
from foreshock.git import diff_stream
from histories import generate_history
from repo_builder import GitRepoBuilder


def run_expecting_error(*arguments, **options):
    process = run_cli(*arguments, **options)
    assert (process.returncode, process.stdout) == (2, "")
    assert "Traceback" not in process.stderr
    assert "internal error" not in process.stderr
    return process.stderr


def test_bare_clone_worktree_and_subdirectory_give_identical_results(tmp_path):
    repo_builder = generate_history(tmp_path / "project", 1, 25)
    expected = export_tables(repo_builder.path), foreshock.open(repo_builder.path).score()
    repo_builder.run_git("branch", "-m", "trunk")
    repo_builder.run_git("clone", "-q", "--bare", ".", "../bare")
    repo_builder.run_git("clone", "-q", ".", "../clone")
    repo_builder.run_git("-C", "../clone", "checkout", "-q", "--detach")
    repo_builder.run_git("worktree", "add", "-q", "--detach", "../linked")
    (repo_builder.path / "deep/er").mkdir(parents=True)
    for index, directory in enumerate(["bare", "clone", "linked", "project/deep/er"]):
        options = {"store": tmp_path / f"store{index}"}
        assert (
            export_tables(tmp_path / directory, **options),
            foreshock.open(tmp_path / directory, **options).score(),
        ) == expected


def test_open_errors_report_their_cause(tmp_path, repo_builder):
    (tmp_path / "plain").mkdir()
    assert "not a git repository" in run_expecting_error("score", "-C", tmp_path / "plain")
    assert "not a directory" in run_expecting_error("score", "-C", tmp_path / "missing")
    assert "no commits" in run_expecting_error("score", "-C", repo_builder.path)
    repo_builder.commit("one", {"a.py": "x = 1\n"})
    repo_builder.commit("two", {"a.py": "x = 2\n"})
    for revision in ("nope", "HEAD:a.py", "nope..HEAD", "^HEAD"):
        assert "unknown revision" in run_expecting_error("score", revision, "-C", repo_builder.path)
    assert "--store" in run_expecting_error(
        "score", "-C", repo_builder.path, "--store", repo_builder.path / "a.py/store"
    )
    repo_builder.run_git("clone", "-q", "--depth=1", repo_builder.path.as_uri(), "../shallow")
    assert "git fetch --unshallow" in run_expecting_error("score", "-C", tmp_path / "shallow")


def test_missing_or_outdated_git_is_reported(tmp_path, repo_builder):
    assert "git was not found" in run_expecting_error(
        "score", cwd=repo_builder.path, env={"PATH": str(tmp_path)}
    )
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.20.1\n")
    (tmp_path / "git").chmod(0o755)
    assert "2.20.1 is too old" in run_expecting_error(
        "score", cwd=repo_builder.path, env={"PATH": str(tmp_path)}
    )


@pytest.fixture
def large_file_repo(repo_builder):
    repo_builder.run_git("config", "uploadpack.allowFilter", "true")
    repo_builder.commit("Start", {"a.py": make_numbered_lines(9), "big.sql": make_numbered_lines(900)})
    repo_builder.create_branch("side")
    repo_builder.commit(
        "Move it",
        {"big.sql": None, "data/big.sql": make_numbered_lines(901), "b.py": make_numbered_lines(3, "b")},
    )
    repo_builder.switch_branch("main")
    for index in range(4):
        repo_builder.commit("Fix it", {"a.py": make_numbered_lines(9).replace("(1)", f"(1, {index})")})
    repo_builder.merge("side")
    repo_builder.commit("Rename", {"data/big.sql": None, "data/large.sql": make_numbered_lines(901)})
    repo_builder.commit(
        "Grow", {"data/large.sql": make_numbered_lines(902), "b.py": make_numbered_lines(4, "b")}
    )
    return repo_builder


def test_missing_blobs_are_skipped_without_fetching(large_file_repo, tmp_path, monkeypatch):
    repo_builder, clone = large_file_repo, tmp_path / "clone"
    repo_builder.run_git(
        "clone", "-q", "--bare", "--filter=blob:limit=10k", repo_builder.path.as_uri(), str(clone)
    )
    packs = sorted((clone / "objects").rglob("*"))
    assessment = foreshock.open(clone).score()
    assert [(skipped.file, skipped.why) for skipped in assessment.skipped] == [
        ("data/large.sql", "not in this clone")
    ]
    assert [file.file for file in assessment.files] == ["b.py"]
    assert sorted((clone / "objects").rglob("*")) == packs
    expected = export_tables(clone)
    monkeypatch.setattr(diff_stream, "LISTING_BATCH_SIZE", 2)
    assert export_tables(clone, store=tmp_path / "small-listing-batches") == expected
    monkeypatch.setattr(diff_stream, "DIFF_BATCH_SIZE", 1)
    assert export_tables(clone, store=tmp_path / "small-diff-batches") == expected
    repo_builder.run_git("-C", str(clone), "fetch", "-q", "--refetch", "--no-filter", "origin", "main")
    assert export_tables(clone) == export_tables(repo_builder.path)


def test_blobless_clone_error_suggests_working_command(large_file_repo, tmp_path):
    repo_builder, clone = large_file_repo, tmp_path / "clone"
    repo_builder.run_git("clone", "-q", "--filter=blob:none", repo_builder.path.as_uri(), str(clone))
    command = run_expecting_error("score", "-C", clone).split("`")[-2]
    subprocess.run(command, shell=True, cwd=clone, check=True, capture_output=True)
    assert export_tables(clone) == export_tables(repo_builder.path)


@pytest.mark.parametrize("setting", ["core.splitIndex", "index.version"])
def test_hook_scores_the_index_being_committed(repo_builder, tmp_path, setting):
    repo_builder.run_git("config", setting, "true" if setting == "core.splitIndex" else "4")
    repo_builder.commit("Start", {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    repo_builder.stage({"a.py": "x = 2\n"})
    (repo_builder.path / "b.py").write_text("y = 2\n")
    hook = repo_builder.path / ".git/hooks/pre-commit"
    hook.write_text(
        f"#!/bin/sh\n{sys.executable} -m foreshock score --staged --format json > {tmp_path}/output\n"
    )
    hook.chmod(0o755)
    repo_builder.run_git("commit", "-qm", "Only b", "b.py")
    output = (tmp_path / "output").read_text()
    assert '"b.py"' in output
    assert '"a.py"' not in output


def test_hook_variables_do_not_override_explicit_repository(repo_builder, tmp_path):
    repo_builder.commit("Start", {"a.py": "x = 1\n"})
    other = GitRepoBuilder(tmp_path / "other")
    head = other.commit("Other", {"b.py": "y = 1\n"})
    assert (
        score_as_json("-C", other.path, cwd=repo_builder.path, env={"GIT_DIR": ".git"})["change"]["head"]
        == head
    )


def test_files_without_line_diffs_are_skipped_and_not_assessed(repo_builder):
    repo_builder.commit("Start", {"run.sh": "echo\n"})
    (repo_builder.path / "run.sh").chmod(0o755)
    (repo_builder.path / "link").symlink_to("run.sh")
    GitRepoBuilder(repo_builder.path / "module").commit("Inner")
    files = {
        "logo.png": b"\x89PNG\0\0",
        "model.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n",
        "secret.tfvars": b"\0GITCRYPT\0abc",
        "vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n6162\n",
        "long.js": "x" * 10_000_000,
    }
    repo_builder.commit("Add things", files)
    output = score_as_json("-C", repo_builder.path, "--fail-above", "0")
    assert (output["change"]["risk"], output["change"]["level"]) == (None, "not-assessed")
    assert {skipped["file"] for skipped in output["skipped"]} == {*files, "run.sh", "link", "module"}
