import dataclasses
import json

import polars as pl
import pytest

import foreshock
from cli_runner import make_numbered_lines, run_cli, score_as_json
from foreshock.formatters.json import render_json
from histories import generate_history

BUCKET = 'resource "aws_s3_bucket" "logs" {\n  bucket = "logs"\n  days = 30\n}\n'


@pytest.fixture
def topic_repo(repo_builder):
    repo_builder.commit("Start", {"a.py": make_numbered_lines(20), "main.tf": BUCKET})
    repo_builder.create_branch("topic")
    repo_builder.commit("Add b", {"b.py": make_numbered_lines(5, "b"), "main.tf": BUCKET.replace("30", "31")})
    repo_builder.commit(
        "Grow",
        {
            "b.py": None,
            "c.py": "top = first()\n" + make_numbered_lines(5, "b"),
            "main.tf": "\n\n" + BUCKET.replace("30", "31"),
        },
    )
    return repo_builder


def test_a_branch_is_scored_from_its_base_with_line_numbers_at_head(topic_repo):
    assessment = foreshock.open(topic_repo.path).score()
    assert [commit.subject for commit in assessment.commits] == ["Add b", "Grow"]
    assert assessment.change.base == topic_repo.run_git("rev-parse", "main")
    assert {(line.file, line.line) for line in assessment.lines} == {
        ("main.tf", 5),
        *(("c.py", line) for line in range(1, 7)),
    }
    assert [(block.block, block.start_line, block.end_line, block.line) for block in assessment.blocks] == [
        ("resource.aws_s3_bucket.logs", 3, 6, 5)
    ]
    assert (
        assessment
        == foreshock.open(topic_repo.path).score("main...topic")
        == foreshock.open(topic_repo.path).score(base="main")
    )


def test_a_release_branch_is_used_as_the_base(topic_repo):
    topic_repo.run_git("branch", "release/1.0")
    topic_repo.commit("Backport", {"d.py": "x = 1\n"})
    assert [commit.subject for commit in foreshock.open(topic_repo.path).score().commits] == ["Backport"]


def test_a_merge_is_scored_as_its_merged_commits(topic_repo):
    topic_repo.switch_branch("main")
    topic_repo.merge("topic")
    assert [commit.subject for commit in foreshock.open(topic_repo.path).score().commits] == ["Add b", "Grow"]


@pytest.mark.parametrize("arguments", [{"staged": True}, {"change": "HEAD..HEAD"}])
def test_an_empty_change_is_not_assessed(topic_repo, arguments):
    assessment = foreshock.open(topic_repo.path).score(**arguments)
    assert (assessment.change.risk, assessment.change.level) == (None, "not-assessed")
    assert assessment.notes


def test_a_root_commit_uses_the_pretrained_model_and_adds_a_note(repo_builder):
    repo_builder.commit("Start", {"a.py": make_numbered_lines(20)})
    assessment = foreshock.open(repo_builder.path).score()
    assert 0 < assessment.change.risk < 1
    assert assessment.model.trained_on == 0
    assert "pooled" in assessment.notes[0]


def test_an_implausible_fix_rate_adds_a_note(repo_builder):
    for index in range(75):
        repo_builder.commit(f"PROJ-{index} work", {"a.py": make_numbered_lines(index)})
    assert any("implausibly few" in note for note in foreshock.open(repo_builder.path).score().notes)


def test_json_has_the_fields_of_the_python_result(topic_repo):
    assessment = foreshock.open(topic_repo.path).score()
    assert score_as_json("-C", topic_repo.path) == json.loads(json.dumps(dataclasses.asdict(assessment)))


def test_untrusted_names_are_escaped_in_terminal_and_csv_output(repo_builder, tmp_path):
    name = "=cmd|\x1b[31m\n::error::x\udce9.py"
    repo_builder.commit("Start", {name: make_numbered_lines(9)})
    repo_builder.commit(
        "Fix \x1b]0;title\x07 crash ##[error]", {name: make_numbered_lines(9).replace("(1)", "(11)")}
    )
    for command in (["score"], ["score", "--format", "json"], ["trace", "HEAD"], ["fixes"]):
        result = run_cli(*command, "-C", repo_builder.path)
        assert result.returncode == 0, result.stderr
        assert not {"\x1b", "\x07"} & set(result.stdout)
        assert "##[" not in result.stdout
        assert not any(line.lstrip().startswith("::") for line in result.stdout.splitlines())
    run_cli("export", "links", "--out", tmp_path / "links.csv", "-C", repo_builder.path)
    assert pl.read_csv(tmp_path / "links.csv")["file"][0].startswith("'=cmd")


def test_results_and_store_contain_no_source_text_or_author_email(tmp_path):
    repo_builder = generate_history(tmp_path / "project", 5, 60)
    assessment = foreshock.open(repo_builder.path).score("HEAD~5..HEAD")
    stored_bytes = b"".join(
        path.read_bytes() for path in (repo_builder.path / ".git/foreshock").rglob("*") if path.is_file()
    )
    for private_text in ("compute(", "value-", "example.com"):
        assert private_text not in render_json(assessment)
        assert private_text.encode() not in stored_bytes


def test_a_saved_model_warns_about_commits_in_its_training_set(tmp_path):
    repo_builder = generate_history(tmp_path / "project", 5, 120)
    project = foreshock.open(repo_builder.path)
    training = project.train("lr", level="commit")
    repo_builder.commit("Add", {"new.py": make_numbered_lines(9)})
    seen, unseen = project.score("HEAD~6..HEAD~1", model="lr"), project.score(model="lr")
    assert seen.model.trained_through == unseen.model.trained_through == training.trained_through
    assert any("training set" in note for note in seen.notes)
    assert not any("training set" in note for note in unseen.notes)


def test_as_of_excludes_later_rows_and_labels(repo_builder):
    repo_builder.commit("Add", {"a.py": make_numbered_lines(9)})
    repo_builder.commit("Fix crash", {"a.py": make_numbered_lines(9).replace("(1)", "(11)")}, days=10)
    project = foreshock.open(repo_builder.path)
    assert project.table("commits", as_of="2020-09-23")["defective"].to_list() == [0]
    assert project.table("commits", as_of="2020-09-24")["defective"].to_list() == [1, 0]
    assert project.table("links", as_of="2020-09-23").is_empty()
    with pytest.raises(foreshock.ForeshockError, match="2024-03-31"):
        project.table("commits", as_of="01/02/2020")


def test_a_warm_score_imports_no_heavy_library(tmp_path):
    repo_builder = generate_history(tmp_path / "project", 5, 60)
    run_cli("score", "-C", repo_builder.path)
    imported = run_cli("score", "-C", repo_builder.path, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imported
    assert not [
        name for name in ("sklearn", "scipy", "lightgbm", "polars", "torch", "httpx") if name in imported
    ]


@pytest.mark.parametrize("gate", ["fail_above = 0.95", 'paths = { "x/" = 0.95 }'])
def test_a_fractional_threshold_is_rejected(topic_repo, gate):
    (topic_repo.path / "foreshock.toml").write_text(f"[gate]\n{gate}\n")
    with pytest.raises(foreshock.ForeshockError, match="write 95"):
        foreshock.open(topic_repo.path).score()
