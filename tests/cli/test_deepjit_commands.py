"""`train` and `score` with DeepJIT, with labels mined from a repository."""

import os
from pathlib import Path

import pytest

import foreshock
from repo_builder import GitRepoBuilder

pytest.importorskip("torch")

SETTINGS = {"learning_rate": 0.003, "batch": 8, "epochs": 20, "filters": 16, "hidden": 32}


def make_source_file(index, call):
    return {f"p{index}.py": f"a{index} = 1\nb{index} = 2\nx{index} = {call}(y)\nc{index} = 3\nd{index} = 4\n"}


@pytest.fixture(scope="module")
def trained_project(tmp_path_factory):
    repo_builder = GitRepoBuilder(tmp_path_factory.mktemp("deepjit"))
    for index in range(30):
        repo_builder.commit(f"Add part {index}", make_source_file(index, "read" if index % 3 else "eval"))
        if not index % 3:
            repo_builder.commit("Fix a crash", make_source_file(index, "parse"))
    project = foreshock.open(repo_builder.path, jobs=1)
    return repo_builder, project, Path(project.train("deepjit", settings=SETTINGS).file)


def test_score_ranks_defective_line_first_and_notes_training_commits(trained_project):
    repo_builder, project, _ = trained_project
    training_commit = repo_builder.get_head()
    repo_builder.create_branch("work")
    safe, risky = (
        project.score(repo_builder.commit("Add part", make_source_file(index, call)), model="deepjit")
        for index, call in ((98, "read"), (99, "eval"))
    )
    repo_builder.switch_branch("main")
    assert risky.change.risk > 2 * safe.change.risk
    assert (risky.lines[0].file, risky.lines[0].line) == ("p99.py", 3)
    assert not any("training set" in note for note in risky.notes)
    assert any("training set" in note for note in project.score(training_commit, model="deepjit").notes)


def test_interrupted_write_preserves_previous_model_file(trained_project, monkeypatch):
    _, project, model_path = trained_project
    original_content = model_path.read_bytes()

    pending_contents = []

    def interrupt_write(descriptor):
        pending_contents.append(os.pread(descriptor, os.fstat(descriptor).st_size, 0))
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", interrupt_write)
        with pytest.raises(KeyboardInterrupt):
            project.train("deepjit", settings=SETTINGS, seed=1)
    (pending_content,) = pending_contents
    assert pending_content not in (b"", original_content)
    assert (model_path.read_bytes(), list(model_path.parent.glob("*deepjit*"))) == (
        original_content,
        [model_path],
    )


def test_repeated_training_writes_identical_model_file(trained_project):
    _, project, model_path = trained_project
    original_content = model_path.read_bytes()
    model_path.unlink()
    project.train("deepjit", settings=SETTINGS)
    assert model_path.read_bytes() == original_content
