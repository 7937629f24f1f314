import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from foreshock.git.command import GitError
from foreshock.git.diff_stream import parse_diffs
from foreshock.git.records import DiffSkipReason, Hunk
from git_streams import capture_diff_outputs


@pytest.fixture(scope="module")
def diff_outputs(tmp_path_factory):
    return capture_diff_outputs(tmp_path_factory.mktemp("diffs"))


def test_parses_additions_renames_edits_and_deletions(diff_outputs):
    ids, output = diff_outputs[0]
    added, empty, moved, edited = ({diff.path: diff for diff in diffs} for diffs in parse_diffs(output, ids))
    assert added["a.py"].hunks == [Hunk(0, 0, 0, 5, b"", b"a\nb\nc\nd\ne")]
    assert added["b.bin"].skip_reason is DiffSkipReason.BINARY
    assert added["c"].hunks == [Hunk(0, 0, 0, 1, b"", b"x")]
    assert empty == {}
    assert moved["a.py"].hunks == [Hunk(0, 1, 0, 1, b"a", b"A")]
    assert (moved["d"].parent_files[0].path, moved["d"].hunks) == ("c", [])
    assert edited["a.py"].hunks == [Hunk(4, 1, 4, 2, b"e", b"E\nf")]
    assert edited["b.bin"].blob is None


def test_parses_merge_hunks_against_each_parent(diff_outputs):
    ids, output = diff_outputs[1]
    ((diff,),) = parse_diffs(output, ids)
    assert [parent.hunks for parent in diff.parent_files] == [[Hunk(0, 1, 0, 1)], [Hunk(4, 1, 4, 2)]]


def test_removing_bytes_raises_git_error_or_affects_only_their_commits(diff_outputs):
    parsed_count = 0
    for ids, output in diff_outputs:
        expected = list(parse_diffs(output, ids))
        boundaries = [*(output.index(commit_id.encode() + b"\0") for commit_id in ids), len(output)]
        for offset in range(len(output)):
            for length in (1, 7, 41, 90, len(output)):
                try:
                    actual = list(parse_diffs(output[:offset] + output[offset + length :], ids))
                except GitError:
                    continue
                parsed_count += 1
                assert len(actual) == len(ids)
                for index in range(len(ids)):
                    if boundaries[index + 1] <= offset or offset + length <= boundaries[index]:
                        assert actual[index] == expected[index]
    assert parsed_count > 100


def test_output_truncated_before_last_commit_raises_git_error(diff_outputs):
    ids, output = diff_outputs[0]
    for length in range(output.index(ids[-1].encode()) + len(ids[-1])):
        with pytest.raises(GitError, match="truncated or malformed"):
            list(parse_diffs(output[:length], ids))


COMMIT_ID = "a" * 40
RECORD = b":100644 100644 1 2 M\0f\0"
MERGE_RECORD = b"::100644 100644 100644 1 2 3 MM\0f\0f\0f\0"
FRAGMENTS = [
    *(COMMIT_ID.encode(), b"\0", RECORD, MERGE_RECORD, b":", b" "),
    *(b"diff --git a/f b/f", b"\ndiff --combined f\nindex 1,2..3"),
    *(b"\n@@ -1 +1,2 @@", b"\n@@@ -1,1 -1,1 +1,2 @@@"),
    *(b"\n+x", b"\n-y", b"\n +z", b"\n", b"R", b"\xff"),
]


@given(st.sampled_from([RECORD, MERGE_RECORD]), st.lists(st.sampled_from(FRAGMENTS), max_size=12))
@example(RECORD, [])
@example(MERGE_RECORD, [])
def test_malformed_patch_raises_git_error_or_preserves_raw_record(record, fragments):
    try:
        (diffs,) = parse_diffs(COMMIT_ID.encode() + b"\0" + record + b"".join(fragments), [COMMIT_ID])
    except GitError:
        assert fragments
        return
    expected_blobs = ["1", "2"] if record == RECORD else ["1", "2", "3"]
    assert diffs[0].path == "f"
    assert [*(parent.blob for parent in diffs[0].parent_files), diffs[0].blob] == expected_blobs
