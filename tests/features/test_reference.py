import re
import runpy
from pathlib import Path

from foreshock.features.registry import FEATURES

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "feature_reference.py"))


def test_reference_page_is_up_to_date():
    committed_page = GENERATOR["PAGE_PATH"].read_text(encoding="utf-8")
    assert committed_page == GENERATOR["render_page"](), "run python benchmarks/feature_reference.py"


def test_reference_page_lists_every_study_column():
    page = GENERATOR["render_page"]()
    study_columns = {
        feature.study_column.removesuffix("_delta") for features in FEATURES.values() for feature in features
    }
    assert [column for column in study_columns if not re.search(rf"\b{re.escape(column)}\b", page)] == []
