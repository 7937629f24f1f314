import re

import polars as pl
import pytest

import foreshock
from defect_repos import build_defect_repo, make_resource
from foreshock.cli.main import main
from foreshock.reporting.hotspots import Hotspot


def test_first_section_shows_backtest_verdict(sample_report):
    repo_builder, report, path = sample_report
    result = foreshock.open(repo_builder.path, jobs=1).backtest()
    first_section = path.read_text().partition("<main>")[2].partition("</section>")[0]
    assert "Does this beat counting lines here?" in first_section
    percentages = re.findall(r"<b>(.*?)</b>", first_section)[:2]
    assert percentages == [f"{result.models[0].measures.auc:.1%}", f"{result.size.measures.auc:.1%}"]
    assert f'class="card {result.models[0].verdict}"' in first_section
    assert report.levels[0].curves.recall[[0, 5, -1]].tolist() == pytest.approx(
        [0, result.models[0].measures.found_in_top_changes, 1]
    )


def test_risky_commits_match_highest_scores(sample_report):
    repo_builder, report, _ = sample_report
    project = foreshock.open(repo_builder.path, jobs=1)
    recent = repo_builder.run_git("rev-list", f"-{report.recent_commit_count}", "HEAD").split()
    risks = project.run(
        lambda _: sorted((project.score(commit).change.risk for commit in recent), reverse=True)
    )
    assert [entry.assessment.change.risk for entry in report.risky_commits] == risks[
        : len(report.risky_commits)
    ]
    defective = set(project.table("commits").filter(pl.col("defective") == 1)["commit"])
    assert [entry.defective for entry in report.risky_commits] == [
        entry.assessment.change.head in defective for entry in report.risky_commits
    ]


def test_size_group_is_most_important_when_long_blocks_are_defective(sample_report):
    first = sample_report[1].levels[0].importances[0]
    assert first.group == "size"


def test_page_contains_no_author_or_source_text(sample_report):
    assert not re.search(r"Quillfeather|Thistlewood|example\.com|value \d+ of", sample_report[2].read_text())


def test_page_is_deterministic(sample_report, tmp_path):
    repo_builder, _, path = sample_report
    foreshock.open(repo_builder.path, jobs=1, store=tmp_path / "cold").report(tmp_path / "cold.html")
    assert (tmp_path / "cold.html").read_bytes() == path.read_bytes()


def test_hotspots_follow_renames_and_exclude_deleted_code(repo_builder, generate_report):
    def make_blocks(limit, spare=""):
        return make_resource("kept", 9, limit) + make_resource("sound", 3, 1) + spare

    repo_builder.commit(
        "Add all", {"old/a.tf": make_blocks(0, make_resource("spare", 2, 5)), "gone.py": "size = 0\n"}
    )
    repo_builder.commit(
        "Fix crash on a zero limit", {"old/a.tf": make_blocks(2, make_resource("spare", 2, 5))}
    )
    repo_builder.commit("Fix crash in the spare", {"old/a.tf": make_blocks(2, make_resource("spare", 2, 6))})
    repo_builder.commit("Fix crash on a zero size", {"gone.py": "size = 1\n"})
    repo_builder.commit("Drop the spares", {"old/a.tf": make_blocks(2), "gone.py": None})
    repo_builder.commit("Move it", {"old/a.tf": None, "new/a.tf": make_blocks(2)})
    hotspots = generate_report(repo_builder)[0].hotspots
    assert hotspots.directories == (Hotspot("new", None, change_count=3, defect_count=1),)
    assert hotspots.files == (Hotspot("new/a.tf", None, change_count=3, defect_count=1),)
    assert hotspots.blocks == (
        Hotspot("new/a.tf", "resource.aws_thing.kept", change_count=2, defect_count=1),
    )


@pytest.mark.parametrize("files", [{}, {"logo.png": b"\0\1"}, {"a.py": "x = 1\n"}, {"a.tf": "broken {"}])
def test_single_commit_page_has_no_metrics(repo_builder, generate_report, files):
    repo_builder.commit("", files)
    page = generate_report(repo_builder)[1].read_text()
    assert "Too early to tell" in page or "No commit changes a file" in page
    assert "<svg" not in page


@pytest.mark.parametrize("date", [0, 2**40])
def test_constant_timestamps_are_plotted(repo_builder, generate_report, date):
    for index in range(5):
        repo_builder.commit(f"Add {index}", {f"{index}.py": f"size{index} = 0\n"}, date=date)
        repo_builder.commit(f"Fix crash in {index}", {f"{index}.py": f"size{index} = 1\n"}, date=date)
    assert generate_report(repo_builder)[1].read_text().count("<svg") == 4


def test_report_supports_paper_profile(tmp_path, generate_report):
    report, _ = generate_report(build_defect_repo(tmp_path / "plant", 12), profile="paper")
    assert [entry.result.setup.profile for entry in report.levels] == ["paper", "paper"]


@pytest.mark.parametrize(
    ("output_name", "cause"), [("main.tf", "ends in .html"), ("no/r.html", "does not exist")]
)
def test_invalid_output_path_is_rejected_before_mining(repo_builder, capsys, output_name, cause):
    repo_builder.commit("Add", {"main.tf": "locals {}\n"})
    with pytest.raises(SystemExit) as exit_info:
        main(["report", "-C", str(repo_builder.path), "--out", str(repo_builder.path / output_name)])
    assert exit_info.value.code == 2
    assert cause in capsys.readouterr().err
    assert (repo_builder.path / "main.tf").read_text() == "locals {}\n"
    assert not (repo_builder.path / ".git/foreshock").exists()
