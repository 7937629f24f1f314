import runpy
from pathlib import Path

REFERENCE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "findings_reference.py"))


def test_reference_page_is_current():
    page = REFERENCE["PAGE_PATH"].read_text(encoding="utf-8")
    assert page == REFERENCE["render_page"](), "run python benchmarks/findings_reference.py"
