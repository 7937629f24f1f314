"""A blob's comment states must not depend on which commits an analyzer saw earlier."""

from codecs import BOM_UTF8
from contextlib import closing

from hypothesis import example, given, settings
from hypothesis import strategies as st

from cli_runner import get_exported_row, make_numbered_lines
from foreshock.diff_analysis.comment_states import CommentStateCache
from foreshock.git.diff_stream import stream_diffs
from foreshock.git.repository import Repository
from foreshock.languages.registry import get_comment_syntax
from repo_builder import GitRepoBuilder

FRAGMENTS = [
    b"x = 1",
    b"y = 2",
    b"",
    b'"""',
    b's = """',
    b"'''",
    b'\\"""',
    b"/*",
    b"*/",
    b"`",
    b"\\`",
    b"# '''",
]
LINES = st.lists(st.sampled_from([*FRAGMENTS, BOM_UTF8 + b'"""']), max_size=3)
EDITS = st.lists(
    st.tuples(st.integers(0, 8), st.integers(0, 2), LINES, st.booleans()), min_size=2, max_size=6
)


@settings(max_examples=25)
@given(EDITS)
@example([(0, 0, [b"`", b"x = 1", b"`"], True), (1, 1, [b"\\`"], True)])
@example([(0, 0, [b"`", b"\\`"], False), (2, 0, [b"x = 1"], True)])
@example([(0, 0, [BOM_UTF8 + b'"""', b"x = 1"], True), (0, 0, [b"y = 2"], True)])
def test_derived_states_equal_the_states_of_the_whole_blob(tmp_path_factory, edits):
    repo_builder, lines, commit_ids = GitRepoBuilder(tmp_path_factory.mktemp("states")), [], []
    for start, deleted_count, added_lines, has_final_newline in edits:
        lines[start : start + deleted_count] = added_lines
        content = b"\n".join(lines) + b"\n" * has_final_newline
        commit_ids.append(repo_builder.commit("Edit", {"a.py": content, "a.js": content}))
    with closing(Repository.open(repo_builder.path)) as repository:
        objects = repository.objects
        warm_cache = CommentStateCache(objects)
        for diffs in stream_diffs(objects, commit_ids, objects.read_parent_map(commit_ids[-1:])):
            for diff in (diff for diff in diffs if diff.hunks):
                assert warm_cache.strip_hunks(diff) == CommentStateCache(objects).strip_hunks(diff)
                syntax = get_comment_syntax(diff.path)
                expected_states = CommentStateCache(objects).get_states(diff.blob, syntax)
                assert warm_cache.get_states(diff.blob, syntax) == expected_states


def test_lines_merged_into_a_block_comment_are_comments(repo_builder):
    code = make_numbered_lines(20)
    extended_code = code.replace("(9)\n", "(9)\nfirst = 1\nsecond = 2\n")
    repo_builder.commit("Add it", {"a.c": code})
    repo_builder.create_branch("side")
    repo_builder.commit("Extend it", {"a.c": extended_code})
    repo_builder.switch_branch("main")
    repo_builder.commit("Disable it", {"a.c": f"/*\n{code}*/\n"})
    repo_builder.merge("side")
    edit = repo_builder.commit("Edit it", {"a.c": f"/*\n{extended_code}*/\n".replace("second", "other")})
    row = get_exported_row(repo_builder, edit)
    assert (row["lines_added"], row["fresh_lines"]) == (1, 0)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*FRAGMENTS, b"\n", b"//", b'"']), max_size=12).map(b"".join),
    st.sampled_from(["a.py", "a.go", "a.java"]),
)
def test_skipping_line_comments_gives_the_same_states(text, path):
    syntax = get_comment_syntax(path)
    assert syntax.compute_states(text) == syntax.strip_comments(text)[1]
