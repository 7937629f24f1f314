import pickle
from array import array
from dataclasses import replace

import pytest

import foreshock
from foreshock.features.content.extraction import extract_content_features
from foreshock.features.line_features import LINE_FEATURES
from foreshock.features.registry import COLUMN_INDICES, FEATURES
from foreshock.features.row_layout import RowLayout


def make_module(user_data):
    return f'resource "aws_instance" "web" {{\n  ami = var.ami\n  user_data = "{user_data}"\n}}\n'


@pytest.fixture
def project(repo_builder):
    repo_builder.commit("Add a server", {"main.tf": make_module("old-literal"), "job.py": "first = 1\n"})
    repo_builder.commit("Fix the data", {"main.tf": make_module("new-literal"), "job.py": "second = 2\n"})
    return foreshock.open(repo_builder.path)


def test_content_features_are_picklable_and_hold_no_source_text(project):
    def extract_last_commit(snapshot):
        (change,) = snapshot.datasets.walker.reread_commits([1])
        edits = snapshot.context.profile.select_block_edits(change.analysis)
        return extract_content_features(change.commit, change.analysis.files, edits)

    content = project.run(extract_last_commit)
    assert [row.summary.address for row in content.block_rows] == ["resource.aws_instance.web"]
    pickled = pickle.dumps(content)
    assert pickle.loads(pickled) == content
    assert [text for text in (b"literal", b"second", b"Fix the data") if text in pickled] == []


def test_inherited_columns_equal_their_source_columns(project):
    rows = project.run(lambda snapshot: snapshot.history.get_feature_rows(1))
    (block_row,) = rows.blocks
    (file_row,) = [row for row in rows.files if row.revision_id == block_row.revision_id]
    values = {"commit": rows.values, "file": file_row.values, "block": block_row.values}

    def get_packed_value(level, feature_id):
        offset = 4 * COLUMN_INDICES[level][feature_id]
        return values[level][offset : offset + 4]

    for level in ("file", "block"):
        inherited_features = [feature for feature in FEATURES[level] if feature.source_level]
        assert inherited_features
        for feature in inherited_features:
            expected = get_packed_value(feature.source_level, feature.source_id)
            assert get_packed_value(level, feature.id) == expected, feature.id


def test_row_layout_sorts_inputs_into_registry_order():
    layout = RowLayout("line", line=LINE_FEATURES[::-1], file=FEATURES["file"])
    line_count, column_count = len(LINE_FEATURES), len(FEATURES["line"])
    inputs = array("f", [*reversed(range(line_count)), *range(line_count, column_count)])
    assert layout.assemble_row(inputs.tobytes()) == array("f", range(column_count)).tobytes()


def test_row_layout_rejects_a_feature_without_a_column():
    unregistered_feature = replace(LINE_FEATURES[0], id="unregistered")
    with pytest.raises(ValueError, match="unregistered"):
        RowLayout("line", line=(*LINE_FEATURES, unregistered_feature), file=FEATURES["file"])
