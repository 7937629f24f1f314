import pytest

import foreshock
from defect_repos import build_defect_repo
from foreshock.formatters.report.repository import render_report
from foreshock.reporting.report import build_report


def write_report_page(repo_builder, output_path, **options):
    report = foreshock.open(repo_builder.path, jobs=1, **options).run(build_report)
    output_path.write_text(render_report(report), encoding="utf-8")
    return report, output_path


@pytest.fixture
def generate_report(tmp_path):
    """A function that writes a repository's report, and returns its record and the page's path."""
    return lambda repo_builder, **options: write_report_page(
        repo_builder, tmp_path / "report.html", **options
    )


@pytest.fixture(scope="session")
def sample_report(tmp_path_factory):
    """The builder of a repository with defects, its report record and the page's path."""
    directory = tmp_path_factory.mktemp("report")
    repo_builder = build_defect_repo(directory / "plant")
    return repo_builder, *write_report_page(repo_builder, directory / "report.html")
