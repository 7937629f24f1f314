import pytest

import foreshock

BODY = "".join(f"int value_{index} = read_{index * 37}(source);\n" for index in range(8))


def get_last_row(repo_builder, old_files, new_files):
    repo_builder.commit("Start", old_files)
    repo_builder.commit("Change", new_files)
    return foreshock.open(repo_builder.path, jobs=1).table("commits").row(-1, named=True)


def test_inserted_code_is_counted_by_operation(repo_builder):
    inserted = "buffer = malloc(size + 1);\nif (buffer == NULL)\n    return ENOMEM;\n"
    row = get_last_row(
        repo_builder, {"a.c": BODY}, {"a.c": BODY + inserted, "tests/a.c": inserted * 2 + "x;\n"}
    )
    expected = dict.fromkeys(
        ("insertions", "new_conditions", "jumps", "allocations", "null_values", "comparisons", "arithmetic"),
        1,
    )
    assert {name: row[name] for name in expected} == expected
    assert row["inserted_code_lines"] == 3


def test_repeated_edit_counts_once(repo_builder):
    old_files = {f"{name}.c": f"{name}_first();\nold_call({name});\n" for name in "abcd"}
    new_files = {path: text.replace("old_call", "new_call") for path, text in old_files.items()}
    row = get_last_row(repo_builder, old_files, new_files)
    assert (row["code_hunks"], row["distinct_edits"], row["new_names"], row["insertions"]) == (4, 1, 1, 0)


def test_near_copy_of_deleted_code_compresses_better_than_new_code(repo_builder):
    repo_builder.commit("Add", {"a.c": BODY})
    repo_builder.commit("Edit", {"a.c": BODY.replace("source", "origin")})
    table = foreshock.open(repo_builder.path, jobs=1).table("commits")
    assert table["fresh_code_characters"].n_unique() == 1
    assert table["compressed_code_bytes"][1] < 0.7 * table["compressed_code_bytes"][0]


def test_counts_of_long_code_are_extrapolated(repo_builder):
    code = "".join(f"total_{index:04} = allocate({index:04});\n" for index in range(2000))
    assert get_last_row(repo_builder, {"a.c": BODY}, {"b.c": code})["allocations"] == pytest.approx(
        2000, rel=0.01
    )
