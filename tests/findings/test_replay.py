from datetime import UTC, date, datetime

import pytest

import foreshock
from foreshock.findings import replay, rule_rates
from foreshock.findings.records import RuleRate, RuleRates
from foreshock.formatters.backtest import render_evaluation

BUGGY = "def load(path):\n    size = 1\n    return read(path, size)\n"
FIXED = BUGGY.replace("size = 1", "size = 2")
VARIABLE = 'variable "size" {\n  default = 1\n}\n'


@pytest.fixture
def commits(repo_builder):
    """A fix that is undone on 2020-09-16 and made again on the 18th, and a change of a default."""
    return [
        repo_builder.commit("Add the loader", {"app.py": BUGGY, "variables.tf": VARIABLE}),
        repo_builder.commit("Fix the crash in the loader", {"app.py": FIXED}),
        repo_builder.commit("Tidy up", {"app.py": BUGGY}),
        repo_builder.commit("Raise the size", {"variables.tf": VARIABLE.replace("1", "2")}),
        repo_builder.commit("Fix the crash again", {"app.py": FIXED}),
        repo_builder.commit("Describe the loader", {"README.md": "Loads files.\n"}),
    ]


def test_export_has_a_labeled_row_for_each_finding(repo_builder, commits):
    frame = foreshock.open(repo_builder.path).table("findings")
    assert frame.select("commit", "rule", "file", "line", "related_commit", "defective").rows() == [
        (commits[2], "fix-undone", "app.py", 2, commits[1], 1),
        (commits[3], "default-changed", "variables.tf", 2, None, 0),
    ]
    assert frame["label_known_at"][0].date() == date(2020, 9, 18)


@pytest.mark.parametrize("as_of", ["2020-09-16", date(2020, 9, 16), datetime(2020, 9, 16, 13, tzinfo=UTC)])
def test_export_as_of_hides_later_commits_and_fixes(repo_builder, commits, as_of):
    project = foreshock.open(repo_builder.path)
    all_columns = project.table("findings").schema
    frame = project.table("findings", as_of=as_of)
    assert frame.select("commit", "defective", "label_known_at").rows() == [(commits[2], 0, None)]
    assert project.table("findings", as_of=date(2020, 1, 1)).schema == all_columns


def test_replay_is_cached_and_survives_a_corrupt_cache(repo_builder, commits, tmp_path, monkeypatch):
    project = foreshock.open(repo_builder.path, store=tmp_path / "store")
    expected = project.table("findings").rows()
    [cache_path] = (tmp_path / "store").rglob(replay.CACHE_FILE_NAME)
    cache_path.write_bytes(cache_path.read_bytes()[:-9])
    assert project.table("findings").rows() == expected
    monkeypatch.setattr(replay, "ChangeChecker", None)
    assert project.table("findings").rows() == expected


def test_cached_findings_cite_subjects_that_the_store_lacks(repo_builder, commits, tmp_path):
    project = foreshock.open(repo_builder.path, store=tmp_path / "store")
    subject = repo_builder.run_git("log", "-1", "--format=%s", commits[1]).strip()
    for _ in range(2):
        [result] = project.run(
            lambda snapshot: replay.replay_rules(
                snapshot.datasets, [2], tmp_path / "store", snapshot.reporter
            )
        )
        assert result.findings == list(project.score(commits[2]).findings)
        assert subject in result.findings[0].message
    assert not any(subject.encode() in path.read_bytes() for path in (tmp_path / "store").rglob("*.*"))


def test_backtest_compares_each_rule_with_the_base_rate(repo_builder, commits, monkeypatch):
    monkeypatch.setattr(rule_rates, "MAX_REPLAYED_COMMITS", 4)
    result = foreshock.open(repo_builder.path).backtest()
    rules = (RuleRate("default-changed", "warning", 1, 0), RuleRate("fix-undone", "warning", 1, 1))
    assert result.findings == RuleRates(4, 3, 1, rules)
    text = " ".join(render_evaluation(result).split())
    assert "the last 4 commits" in text
    assert "fix-undone warning 1 (33.3%) 1 (100.0%) Any change to code 3 (100.0%) 1 (33.3%)" in text
