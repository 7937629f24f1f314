import pytest

from foreshock.api.project import open as open_project


def make_block(name, *lines):
    return "\n".join([f'resource "a" "{name}" {{', *lines, "}\n"])


def get_block_labels(repo_builder, commit, profile="paper"):
    """Return whether each block of `commit` is defective under `profile`, by address."""
    blocks = open_project(repo_builder.path, profile=profile, jobs=1).run(
        lambda snapshot: snapshot.datasets.get_dataset("block")
    )
    mask = blocks.rows.commits == commit
    return dict(zip(blocks.block[mask], blocks.defective[mask], strict=True))


BLOCK = make_block("b", "c = 1")


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("Merged the networks", {"main.tf": BLOCK}),
        ("Tidy\n\n* reverting a change", {"main.tf": BLOCK}),
        ("Add", {"main.tf": BLOCK} | {f"{number}.txt": "a" for number in range(100)}),
        ("Add", {"examples/main.tf": BLOCK}),
        ("Add", {"latest.tf": BLOCK}),
        ("Add", {"docs/main.tf": BLOCK}),
        ("Add", {"terragrunt.hcl": BLOCK}),
        ("Add", {"main.tf": 'terraform {\nrequired_version = "1.0"\n}\n'}),
        ("Add", {"main.tf": 'variable "a" { default = 1 }\n'}),
        ("Add", {"main.tf": 'variable "a" {\ndescription = "b"\n}\n'}),
    ],
)
def test_study_profile_excludes_rows_that_the_default_includes(repo_builder, message, files):
    commit = repo_builder.commit(message, files)
    assert not get_block_labels(repo_builder, commit)
    assert get_block_labels(repo_builder, commit, "default")


@pytest.mark.parametrize(
    ("message", "path"),
    [
        ("Add an emergency exit", "docker/main.tf"),
        ("Add\n" + "\n* a step" * 30 + "\n* mend the merge", "main.tf"),
    ],
)
def test_study_profile_includes_near_matches_of_its_filters(repo_builder, message, path):
    assert list(get_block_labels(repo_builder, repo_builder.commit(message, {path: BLOCK}))) == [
        "resource.a.b"
    ]


def test_study_profile_excludes_a_large_deletion(repo_builder):
    repo_builder.commit(
        "Add", {"main.tf": make_block("b", "c = 1", "d = 2") + make_block("e", "f = [", "1,", "]", "g = 3")}
    )
    commit = repo_builder.commit("Trim", {"main.tf": make_block("b", "c = 1") + make_block("e", "g = 3")})
    assert list(get_block_labels(repo_builder, commit)) == ["resource.a.b"]


def test_study_profile_blames_changed_and_equivalent_lines_but_not_a_deleted_file(repo_builder):
    kept, wrong, rewritten = (
        make_block("kept", "a = 1"),
        make_block("wrong", "b = 2"),
        make_block("rewritten", 'c = "${d}"'),
    )
    first = repo_builder.commit(
        "Add", {"main.tf": kept + wrong + rewritten, "old.tf": make_block("gone", "e = 5")}
    )
    fixed = (
        make_block("kept", "a   = 1 # why") + make_block("wrong", "b = 3") + make_block("rewritten", "c = d")
    )
    repo_builder.commit("Fix the size", {"main.tf": fixed, "old.tf": None})
    assert {block for block, blamed in get_block_labels(repo_builder, first).items() if blamed} == {
        "resource.a.wrong",
        "resource.a.rewritten",
    }
