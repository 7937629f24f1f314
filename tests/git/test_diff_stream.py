"""Merges are first diffed without rename detection, which must not change a result."""

from contextlib import closing

import pytest

from foreshock.git.command import encode_lines
from foreshock.git.diff_stream import DIFF_TREE_ARGUMENTS, get_patch_options, parse_diffs, stream_diffs
from foreshock.git.repository import Repository

LINES = [f"value_{number} = {number}\n" for number in range(20)]


@pytest.mark.parametrize("side_path", ["a.py", "renamed.py"])
@pytest.mark.parametrize("main_changes", [{"other.py": "x\n"}, {"a.py": "".join(LINES[:-1])}])
def test_merge_diffs_equal_those_with_rename_detection(repo_builder, side_path, main_changes):
    repo_builder.commit("Add", {"a.py": "".join(LINES)})
    repo_builder.create_branch("side")
    repo_builder.commit("Edit on the side", {"a.py": None, side_path: "".join(LINES[1:])})
    repo_builder.switch_branch("main")
    repo_builder.commit("Edit on main", main_changes)
    merge_ids = [repo_builder.merge("side")]
    with closing(Repository.open(repo_builder.path)) as repository:
        objects = repository.objects
        output = objects.git.run(
            *DIFF_TREE_ARGUMENTS, *get_patch_options(True), stdin=encode_lines(merge_ids)
        )
        expected = list(parse_diffs(output, merge_ids))
        assert list(stream_diffs(objects, merge_ids, objects.read_parent_map(merge_ids))) == expected
    assert [len(diff.parent_files) for diff in expected[0]] == ([2] if "a.py" in main_changes else [])
