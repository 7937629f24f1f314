import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foreshock
from cli_runner import make_numbered_lines
from foreshock.datasets.net_changes import load_recent_changes
from foreshock.mining import miner
from foreshock.scoring.change_features import extract_commit_features, extract_net_features
from foreshock.scoring.target import TargetOptions, open_target
from repo_builder import GitRepoBuilder


def make_resources(prefix, count, size=1):
    return "".join(
        f'resource "aws_db_instance" "{prefix}_{index}" {{\n  size = {size}\n}}\n' for index in range(count)
    )


BASE_FILES = {
    "prod/main.tf": make_resources("primary", 3),
    "cart.py": make_numbered_lines(12, "cart"),
    "old.py": make_numbered_lines(8, "old"),
    "README.md": "Text\n",
}
counts = st.integers(1, 12)
changes = st.fixed_dictionaries(
    {"network.tf": counts.map(lambda count: make_resources("network", count))},
    optional={
        "prod/main.tf": st.none() | counts.map(lambda count: make_resources("primary", count, size=2)),
        "cart.py": counts.map(lambda count: make_numbered_lines(12 + count, "cart")),
        "old.py": st.none(),
        "logo.png": st.just(b"\0\1"),
        "README.md": st.just("Other text\n"),
    },
)


def commit_squashed(builder, files):
    builder.commit("Add", files, days=0)


def commit_split(builder, files):
    builder.commit("Add", {"scratch.py": make_numbered_lines(50)}, days=0)
    for path, content in [*files.items(), ("scratch.py", None)]:
        builder.commit("Add", {path: content}, days=0)


def commit_in_merge(builder, files):
    builder.create_branch("side")
    builder.commit("Add", days=0)
    builder.switch_branch("topic")
    builder.run_git("merge", "-q", "--no-ff", "--no-commit", "side")
    builder.commit("Merge", files, days=0)


def commit_through_rename(builder, files):
    builder.commit("Add", {"third_party/network.tf": files["network.tf"]}, days=0)
    builder.commit("Add", files | {"third_party/network.tf": None}, days=0)


def commit_partly(builder, files):
    builder.commit("Add", {"network.tf": "\n"}, days=0)
    builder.write_files(files)


def get_verdict(assessment):
    change = assessment.change
    return change.risk, change.percentile, assessment.files, assessment.blocks, assessment.findings


@settings(max_examples=4)
@given(files=changes)
def test_a_change_keeps_its_verdict_however_it_is_written(tmp_path_factory, files):
    builder = GitRepoBuilder(tmp_path_factory.mktemp("project"))
    builder.commit("Start", BASE_FILES)
    project = foreshock.open(builder.path)

    def score_variant(write_change):
        builder.create_branch("topic")
        write_change(builder, files)
        assessment = project.score()
        builder.run_git("add", "-A")
        builder.run_git("checkout", "-qf", "main")
        builder.run_git("branch", "-D", "topic")
        return assessment

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"@{builder.timestamp} +0000")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Ada")
            patch.setenv(f"GIT_{role}_EMAIL", "ada@example.com")
        variants = (commit_squashed, commit_split, commit_in_merge, commit_through_rename, commit_partly)
        squashed, *others = map(score_variant, variants)
        staged, unstaged = map(score_variant, (GitRepoBuilder.stage, GitRepoBuilder.write_files))
    for assessment in others:
        assert get_verdict(assessment) == get_verdict(squashed)
    assert staged == unstaged
    assert {block.block for block in staged.blocks} == {block.block for block in squashed.blocks}
    assert staged.findings == squashed.findings
    for assessment in (squashed, staged):
        listed_files = (*assessment.files, *assessment.skipped)
        assert {path for file in listed_files for path in (file.file, file.old_file) if path} == set(files)


@pytest.fixture
def merging_repo(repo_builder):
    repo_builder.commit("Start", BASE_FILES)
    for index in range(6):
        repo_builder.create_branch(f"topic_{index}")
        repo_builder.commit("Add", {f"module_{index}.py": make_numbered_lines(3 + index, f"module_{index}")})
        repo_builder.commit("Fix crash", {"cart.py": BASE_FILES["cart.py"].replace("(1)", f"({index}00)")})
        repo_builder.switch_branch("main")
        repo_builder.merge(f"topic_{index}")
    return repo_builder


def test_a_branch_of_one_commit_has_one_percentile(merging_repo):
    merging_repo.create_branch("topic")
    merging_repo.commit("Add", {"tax.py": make_numbered_lines(7, "tax")})
    project = foreshock.open(merging_repo.path)
    assert get_verdict(project.score()) == get_verdict(project.score("HEAD"))


def test_a_merged_range_is_measured_from_the_history_before_it(merging_repo, tmp_path, monkeypatch):
    merge = merging_repo.run_git("rev-parse", "HEAD~1")
    unmerged = foreshock.open(merging_repo.path, ref=f"{merge}^", store=tmp_path / "before").score(merge)
    for batch_size in (4, 500):
        monkeypatch.setattr(miner, "COMMIT_BATCH_SIZE", batch_size)
        merged = foreshock.open(merging_repo.path, store=tmp_path / str(batch_size)).score(merge)
        assert replace(merged, commits=()) == replace(unmerged, commits=())


def test_reference_changes_are_measured_as_targets_are(merging_repo):
    def compare_rows(snapshot):
        rows = load_recent_changes(snapshot.datasets, snapshot.history.commit_count)
        assert len(rows) == 7
        for commit_id, values in zip(rows.commits, rows.values, strict=True):
            with open_target(snapshot.context, TargetOptions(commit_id)) as target:
                net_change = extract_net_features(snapshot, target, extract_commit_features(snapshot, target))
            np.testing.assert_array_equal(np.frombuffer(net_change.features.values, np.float32), values)

    foreshock.open(merging_repo.path).run(compare_rows)


@pytest.mark.parametrize("pattern", ["prod/", "./prod/"])
@pytest.mark.parametrize("files", [{}, {"dev/main.tf": BASE_FILES["prod/main.tf"]}])
def test_a_gate_applies_to_a_file_that_leaves_its_path(repo_builder, pattern, files):
    repo_builder.commit("Start", BASE_FILES | {"foreshock.toml": f'[gate.paths]\n"{pattern}" = 7\n'})
    repo_builder.commit("Remove", files | {"prod/main.tf": None})
    assessment = foreshock.open(repo_builder.path).score()
    assert (assessment.gate.threshold, assessment.gate.pattern) == (7, pattern)
    assert assessment.places() == []


def test_code_is_listed_before_documentation(repo_builder):
    repo_builder.commit("Start", BASE_FILES)
    repo_builder.commit("Add", {"CHANGELOG.md": make_numbered_lines(300), "tax.py": "rate = 1\n"})
    assert foreshock.open(repo_builder.path).score().places()[0].file == "tax.py"


def test_findings_fail_the_gate_unless_waived_or_ignored(repo_builder):
    repo_builder.commit("Start", BASE_FILES)
    repo_builder.write_files({"prod/main.tf": BASE_FILES["prod/main.tf"].replace("primary_0", "renamed")})
    project = foreshock.open(repo_builder.path)
    assessment = project.score(fail_on="error")
    assert [finding.rule for finding in assessment.findings] == ["resource-renamed"]
    assert (assessment.gate.failed, assessment.gate.finding_count) == (True, 1)
    repo_builder.commit("Rename\n\nRisk-Accepted: the database is empty")
    assert "trailer" in project.score(fail_on="warning").gate.waiver
    repo_builder.write_files({"foreshock.toml": '[findings]\nignore = ["resource-renamed"]'})
    assert project.score("HEAD").findings == ()
    repo_builder.write_files({"foreshock.toml": '[findings]\nignore = ["resource-rename"]'})
    with pytest.raises(foreshock.ForeshockError, match="did you mean 'resource-renamed'"):
        project.score()


def test_a_saved_model_from_another_repository_is_reported(merging_repo, tmp_path):
    foreshock.open(merging_repo.path).train("size", level="commit")
    other = GitRepoBuilder(tmp_path / "other")
    other.commit("Begin", {"a.py": make_numbered_lines(5)})
    shutil.copytree(merging_repo.path / ".git/foreshock/models", other.path / ".git/foreshock/models")
    for builder, expected in ((merging_repo, False), (other, True)):
        notes = foreshock.open(builder.path).score(model="size").notes
        assert any("another repository" in note for note in notes) is expected


def test_scoring_a_merge_at_the_tip_replays_no_commit(repo_builder, monkeypatch):
    for index in range(3):
        repo_builder.commit("Add a module", {f"module_{index}.py": f"value = {index}\n"})
    repo_builder.create_branch("topic")
    for index in range(2):
        repo_builder.commit("Add a helper", {f"helper_{index}.py": f"limit = {index}\n"})
    repo_builder.switch_branch("main")
    repo_builder.merge("topic")
    project = foreshock.open(repo_builder.path)
    expected = project.score("HEAD")
    monkeypatch.setattr("foreshock.mining.reducer.Reducer._reduce_commit", None)
    assert project.score("HEAD") == expected
    assert len(expected.commits) == 2
