import pytest

import foreshock
from cli_runner import find_inducing_commits, get_exported_row, make_numbered_lines

PYTHON = '''\
def run(job):
    """Runs it.

    Slowly.
    """
    limit = 30
    return job.start(limit, retries=3)
'''
C = "/*\n * Runs it.\n */\nint run(int *p) {\n  int limit = 30;\n  *p = limit;\n}\n"
COSMETIC_EDITS = {
    "indentation": ("a.py", PYTHON, PYTHON.replace("    ", "\t")),
    "a comment": ("a.py", PYTHON, PYTHON.replace("30", "30  # seconds")),
    "inside a docstring": ("a.py", PYTHON, PYTHON.replace("Slowly", "Quickly")),
    "wrapping": ("a.py", PYTHON, PYTHON.replace("limit, ", "\n        limit,\n        ")),
    "line endings": ("a.py", PYTHON, PYTHON.replace("\n", "\r\n")),
    "inside a block comment": ("a.c", C, C.replace("Runs it", "Starts it")),
}


@pytest.mark.parametrize(("name", "before", "after"), COSMETIC_EDITS.values(), ids=COSMETIC_EDITS)
def test_cosmetic_edit_is_neither_substantive_nor_blamed(repo_builder, name, before, after):
    inducing_commit = repo_builder.commit("Add it", {name: before})
    cosmetic_commit = repo_builder.commit("Tidy", {name: after})
    fix = repo_builder.commit("Fix the limit", {name: after.replace("30", "60")})
    assert get_exported_row(repo_builder, cosmetic_commit)["fresh_lines"] == 0
    assert find_inducing_commits(repo_builder, cosmetic_commit, "ma") == set()
    assert (
        find_inducing_commits(repo_builder, fix, "ma")
        == find_inducing_commits(repo_builder, fix)
        == {inducing_commit}
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", "int f() {\n  *p = 30;\n}\n"),
        ("a.c", 'char *url = "http://host/30";\n'),
        ("a.py", 'colour = "#30"\n'),
        ("a.py", 'query = """\nselect\n# 30\n"""\n'),
        ("a.go", "var s = `\n// 30\n`\n"),
        ("a.sh", "echo ${#list[30]}\n"),
    ],
)
def test_comment_marker_in_a_string_or_expression_is_code(repo_builder, name, text):
    inducing_commit = repo_builder.commit("Add it", {name: text})
    assert find_inducing_commits(
        repo_builder, repo_builder.commit("Fix it", {name: text.replace("30", "60")}), "ma"
    ) == {inducing_commit}


def test_unchanged_lines_inside_a_new_block_comment_become_comments(repo_builder):
    repo_builder.commit("Add it", {"a.c": make_numbered_lines(9)})
    repo_builder.commit("Disable it", {"a.c": f"/*\n{make_numbered_lines(9)}*/\n"})
    edit = repo_builder.commit("Fix it", {"a.c": f"/*\n{make_numbered_lines(9)}*/\n".replace("(4)", "(44)")})
    assert find_inducing_commits(repo_builder, edit, "ma") == set()


def test_moved_lines_are_counted_separately_and_keep_their_origin(repo_builder):
    kept, moving = make_numbered_lines(30, "kept"), make_numbered_lines(4, "moving")
    inducing_commit = repo_builder.commit("Add it", {"a.py": kept + moving, "b.py": make_numbered_lines(30)})
    move = repo_builder.commit(
        "Move it", {"a.py": kept, "b.py": moving + "new = 1\n" + make_numbered_lines(30)}
    )
    fix = repo_builder.commit(
        "Fix it", {"b.py": moving.replace("(2)", "(22)") + "new = 1\n" + make_numbered_lines(30)}
    )
    row = get_exported_row(repo_builder, move)
    assert (row["lines_added"], row["fresh_lines"], row["moved_lines"]) == (5, 1, 4)
    assert find_inducing_commits(repo_builder, fix, "ma") == {inducing_commit}
    assert (
        find_inducing_commits(repo_builder, fix, "b")
        == find_inducing_commits(repo_builder, fix, "ag")
        == {move}
    )
    assert foreshock.open(repo_builder.path).table("links").row(0)[:5] == (
        fix,
        inducing_commit,
        "a.py",
        None,
        33,
    )


def test_ignored_revisions_are_neither_substantive_nor_blamed(repo_builder):
    inducing_commit = repo_builder.commit("Add it", {"a.py": "name = 'x'\nsize = 1\n"})
    restyle = repo_builder.commit("Restyle", {"a.py": 'name = "x"\nsize = 1\n'})
    repo_builder.commit("Ignore it", {".git-blame-ignore-revs": f"# quotes\n{restyle}\n"})
    fix = repo_builder.commit("Fix the name", {"a.py": 'name = "y"\nsize = 1\n'})
    assert get_exported_row(repo_builder, restyle)["fresh_lines"] == 0
    assert find_inducing_commits(repo_builder, fix) == {inducing_commit}


@pytest.mark.parametrize(
    "path", ["poetry.lock", "vendor/x.go", "api/made.py", "sub/deep/x.gen.c", "private/x.py"]
)
def test_generated_and_excluded_files_are_neither_substantive_nor_blamed(repo_builder, path):
    attributes = {
        ".gitattributes": "api/** linguist-generated\n",
        "sub/.gitattributes": "*.gen.c linguist-vendored=true\n",
    }
    repo_builder.commit("Set up", attributes | {"foreshock.toml": 'exclude = ["private/"]\n'})
    added = repo_builder.commit("Add it", {path: make_numbered_lines(5)})
    fix = repo_builder.commit("Fix it", {path: make_numbered_lines(5).replace("(2)", "(22)")})
    assert get_exported_row(repo_builder, added)["fresh_lines"] == 0
    assert find_inducing_commits(repo_builder, fix) == set()
    assert [skipped.file for skipped in foreshock.open(repo_builder.path).score().skipped] == [path]


def test_fix_merged_with_its_inducing_commit_labels_nothing(repo_builder):
    repo_builder.commit("Start", {"a.py": make_numbered_lines(3)})
    repo_builder.create_branch("topic")
    inducing_commit = repo_builder.commit("Add it", {"b.py": make_numbered_lines(3, "b")})
    repo_builder.commit(
        "Fix crash on an empty list", {"b.py": make_numbered_lines(3, "b").replace("(1)", "(11)")}
    )
    repo_builder.switch_branch("main")
    repo_builder.merge("topic")
    assert get_exported_row(repo_builder, inducing_commit)["defective"] == 0


def test_author_identity_ignores_case_and_follows_the_mailmap(repo_builder):
    repo_builder.commit("Map", {".mailmap": "Ada <ada@example.com> <old@example.org>\n"})
    identities = ["A <ADA@Example.com>", "Ada L <old@example.org>", "Bo <bo@example.com>"]
    commits = [
        repo_builder.commit("Add", {f"{index}.py": "x = 1\n"}, author=author)
        for index, author in enumerate(identities)
    ]
    assert [get_exported_row(repo_builder, commit)["author_experience"] for commit in commits] == [1, 2, 0]
