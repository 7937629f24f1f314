"""Writes a repository's HTML report."""

from pathlib import Path

from foreshock.errors import ForeshockError
from foreshock.formatters.report.repository import render_report
from foreshock.io.atomic_write import write_atomically
from foreshock.reporting.report import build_report
from foreshock.session.snapshot import HistorySnapshot


def validate_report_path(out: Path) -> None:
    """Raise `ForeshockError` unless `out` names an HTML file in an existing directory."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise ForeshockError(f"{out} is not an HTML file name", "pass --out a file that ends in .html")
    if not out.parent.is_dir():
        raise ForeshockError(f"the directory {out.parent} does not exist", "create it first")


def write_report(snapshot: HistorySnapshot, out: Path, title: str | None = None) -> None:
    """Write the report on `snapshot` to the file `out`. `title` defaults to the repository's name."""
    validate_report_path(out)
    write_atomically(out, render_report(build_report(snapshot, title)).encode())
