import pickle
from datetime import UTC, datetime

import pytest

import foreshock
from foreshock.szz.candidates import collect_fix_evidence
from foreshock.szz.records import CandidateLine
from foreshock.szz.variants import PUBLISHED_VARIANTS


def trace_fix(repo_builder, fix, szz="default", use_message=True):
    return foreshock.open(repo_builder.path, jobs=1).trace(fix, szz=szz, use_message=use_message).inducing


def find_inducing_ids(repo_builder, fix, szz="default", use_message=True):
    return {inducing.commit for inducing in trace_fix(repo_builder, fix, szz, use_message)}


def find_inducing_lines(repo_builder, fix):
    return {
        (inducing.commit, line.file, line.line)
        for inducing in trace_fix(repo_builder, fix)
        for line in inducing.lines
    }


def make_block(name, *attributes):
    return f'resource "aws_vpc" "{name}" {{\n' + "".join(f"  {line}\n" for line in attributes) + "}\n"


def test_published_variants_blame_expected_commits(repo_builder):
    old_text = "first = load(1)\nsecond = load(2)\n"
    large = repo_builder.commit("add", {"job.py": old_text, "more.py": "a = 1\nb = 2\nc = 3\n"})
    small = repo_builder.commit("tune", {"job.py": old_text.replace("2)", "20)")})
    comment = repo_builder.commit("note", {"job.py": "# loads\n" + old_text.replace("2)", "20)")})
    spacing = repo_builder.commit("space", {"job.py": "# loads\nfirst  =  load(1)\nsecond = load(20)\n"})
    fix = repo_builder.commit("fix", {"job.py": "first = load(3)\nsecond = load(4)\n"})
    assert {szz: find_inducing_ids(repo_builder, fix, szz) for szz in PUBLISHED_VARIANTS} == {
        "b": {comment, spacing, small},
        "ag": {large, small},
        "ma": {large, small},
        "l": {large},
        "r": {small},
    }


def test_only_meta_aware_variants_follow_moves(repo_builder):
    body = "".join(f"result_{n} = compute_something({n})\n" for n in range(6))
    inducing_id = repo_builder.commit(
        "add", {"a.py": "import first_module\n" * 9 + body, "b.py": "import second\n"}
    )
    move = repo_builder.commit(
        "move", {"a.py": "import first_module\n" * 9, "b.py": "import second\n" + body}
    )
    fix = repo_builder.commit("fix", {"b.py": "import second\n" + body.replace("(3)", "(30)")})
    assert [find_inducing_ids(repo_builder, fix, szz) for szz in ("ag", "ma", "default")] == [
        {move},
        {inducing_id},
        {inducing_id},
    ]


def test_recent_line_outranks_old_line(repo_builder):
    repo_builder.commit("add", {"job.py": "a = 1\nb = 2\nc = 3\n"})
    recent = repo_builder.commit("tune", {"job.py": "a = 1\nb = 2\nc = 30\n"}, days=300)
    fix = repo_builder.commit("fix", {"job.py": "a = 4\nb = 5\nc = 6\n"}, days=3)
    assert find_inducing_lines(repo_builder, fix) == {(recent, "job.py", 3)}


def test_insertion_only_fix_blames_adjacent_lines(repo_builder):
    inducing_id = repo_builder.commit("add", {"job.c": "p = find();\nuse(p);\n"})
    repo_builder.commit("note", {"job.c": "p = find();\n// may be long\n\nuse(p);\n"})
    fix = repo_builder.commit("fix", {"job.c": "p = find();\n// may be long\nif (!p) return;\n\nuse(p);\n"})
    assert find_inducing_lines(repo_builder, fix) == {(inducing_id, "job.c", 1), (inducing_id, "job.c", 2)}
    assert find_inducing_ids(repo_builder, fix, "ma") == set()


def test_rare_identifier_finds_incomplete_change(repo_builder):
    padding = "".join(f"  step({n});\n" for n in range(30))
    repo_builder.commit("add", {"job.c": f"run() {{\n  start();\n{padding}  stop();\n}}\n"})
    inducing_id = repo_builder.commit(
        "lock", {"job.c": f"run() {{\n  start();\n  lock(queue_mutex);\n{padding}  stop();\n}}\n"}, days=300
    )
    fixed = f"run() {{\n  start();\n  lock(queue_mutex);\n{padding}  unlock(queue_mutex);\n  stop();\n}}\n"
    assert find_inducing_lines(repo_builder, repo_builder.commit("fix", {"job.c": fixed})) == {
        (inducing_id, "job.c", 3)
    }


@pytest.mark.parametrize(
    ("fixed_text", "changes_scope"),
    [
        ("def job():\n  for n in all:\n    send(n)\n  close()\n", True),
        ("def job():\n    for n in all:\n        send(n)\n        close()\n", False),
        ("def job():\n  for n in all:\n    send(n)  # one by one\n    close()\n", False),
    ],
)
def test_indentation_counts_only_if_scope_changes(repo_builder, fixed_text, changes_scope):
    inducing_id = repo_builder.commit(
        "add", {"job.py": "def job():\n  for n in all:\n    send(n)\n    close()\n"}
    )
    assert find_inducing_ids(repo_builder, repo_builder.commit("fix", {"job.py": fixed_text})) == (
        {inducing_id} if changes_scope else set()
    )


def test_docs_and_generated_files_are_not_blamed(repo_builder):
    inducing_id = repo_builder.commit("add", {"job.py": "a = 1\n"})
    repo_builder.commit("describe", {"README.md": "one\n", "yarn.lock": "one\n"}, days=300)
    fix = repo_builder.commit("fix", {"job.py": "a = 2\n", "README.md": "two\n", "yarn.lock": "two\n"})
    assert find_inducing_ids(repo_builder, fix) == {inducing_id}


def test_each_fixed_block_has_separate_inducing_commit(repo_builder):
    first = repo_builder.commit("a", {"main.tf": make_block("a", "size = 1")})
    second = repo_builder.commit(
        "b", {"main.tf": make_block("a", "size = 1") + make_block("b", "size = 2")}, days=300
    )
    repo_builder.commit("c", {"other.tf": make_block("c", "size = 3")}, days=-1)
    fixed_files = {
        "main.tf": make_block("a", "size = 10") + make_block("b", "size = 20"),
        "other.tf": make_block("c", "size = 3", "zone = 1"),
    }
    assert find_inducing_lines(repo_builder, repo_builder.commit("fix", fixed_files, days=300)) == {
        (first, "main.tf", 2),
        (second, "main.tf", 5),
    }


def test_insertion_blames_only_enclosing_block_and_new_block_blames_nothing(repo_builder):
    inducing_id = repo_builder.commit("a", {"main.tf": make_block("a", "size = 1")})
    repo_builder.commit("b", {"main.tf": make_block("a", "size = 1") + make_block("b", "size = 2")}, days=300)
    text = make_block("a", "size = 1", "zone = 1") + make_block("b", "size = 2")
    assert find_inducing_ids(repo_builder, repo_builder.commit("fix", {"main.tf": text})) == {inducing_id}
    assert (
        find_inducing_ids(
            repo_builder, repo_builder.commit("fix", {"main.tf": text + make_block("c", "name = 3")})
        )
        == set()
    )


def test_large_fix_blames_nothing(repo_builder):
    inducing_id = repo_builder.commit("add", {f"job{n}.py": f"a = {n}\n" for n in range(25)})
    fix = repo_builder.commit("fix", {f"job{n}.py": f"b = {n}\n" for n in range(25)})
    assert (find_inducing_ids(repo_builder, fix), find_inducing_ids(repo_builder, fix, "ma")) == (
        set(),
        {inducing_id},
    )


@pytest.mark.parametrize("message", ["Fix the size\n\nFixes: {}", "Adjust the size, broken since {}"])
def test_commit_referenced_in_message_takes_precedence(repo_builder, message):
    referenced = repo_builder.commit("add", {"a.py": "a = 1\n"})
    recent = repo_builder.commit("add", {"b.py": "b = 1\n"})
    fix = repo_builder.commit(message.format(referenced[:10]), {"b.py": "b = 2\n"})
    assert (
        find_inducing_ids(repo_builder, fix),
        find_inducing_ids(repo_builder, fix, use_message=False),
    ) == ({referenced}, {recent})


def test_referenced_non_ancestor_is_ignored(repo_builder):
    inducing_id = repo_builder.commit("add", {"a.py": "a = 1\n"})
    repo_builder.create_branch("side")
    other = repo_builder.commit("elsewhere", {"b.py": "b = 1\n"})
    repo_builder.switch_branch("main")
    assert find_inducing_ids(
        repo_builder, repo_builder.commit(f"Fix\n\nFixes: {other}", {"a.py": "a = 2\n"})
    ) == {inducing_id}


def test_revert_blames_deletion_only_target(repo_builder):
    repo_builder.commit("add", {"a.py": "a = 1\nb = 2\nc = 3\n"})
    target = repo_builder.commit("drop", {"a.py": "a = 1\nc = 3\n"})
    repo_builder.run_git("revert", "--no-edit", target)
    assert find_inducing_ids(repo_builder, repo_builder.get_head()) == {target}


def test_revert_of_merge_blames_merged_commits(repo_builder):
    repo_builder.commit("add", {"a.py": "a = 1\n"})
    repo_builder.create_branch("side")
    merged_ids = {
        repo_builder.commit("one", {"a.py": "a = 2\n"}),
        repo_builder.commit("two", {"b.py": "b = 1\n"}),
    }
    repo_builder.switch_branch("main")
    repo_builder.run_git("revert", "--no-edit", "-m", "1", repo_builder.merge("side"))
    assert find_inducing_ids(repo_builder, repo_builder.get_head()) == merged_ids


@pytest.mark.parametrize(
    ("path", "text"),
    [("main.tf", 'module "vpc" {{\n  version = "{}"\n}}\n'), ("requirements.txt", "requests=={}\n")],
)
def test_rollback_labels_version_bump(repo_builder, path, text):
    repo_builder.commit("add", {path: text.format("1.0")})
    bump = repo_builder.commit(
        "Bump to 2.0", {path: text.format("2.0")}, author="renovate[bot] <bot@example.com>"
    )
    repo_builder.commit("Roll back to 1.0", {path: text.format("1.0")})
    commits = foreshock.open(repo_builder.path, jobs=1).table("commits")
    assert commits.filter(commits["defective"].cast(bool))["commit"].to_list() == [bump]


def test_commits_after_bug_report_are_excluded(repo_builder):
    inducing_id = repo_builder.commit("add", {"job.py": "a = 1\nb = 2\n"})
    reported_at = datetime.fromtimestamp(repo_builder.timestamp, UTC).isoformat()
    later = repo_builder.commit("tune", {"job.py": "a = 1\nb = 3\n"}, days=30)
    fix = repo_builder.commit("AB-1 wait longer", {"job.py": "a = 4\nb = 5\n"})
    assert find_inducing_ids(repo_builder, fix) == {later}
    (repo_builder.path / "issues.csv").write_text(f"key,type,created\nAB-1,Bug,{reported_at}\n")
    (repo_builder.path / "foreshock.toml").write_text('[fixes]\ntracker = "issues.csv"\n')
    assert find_inducing_ids(repo_builder, fix) == {inducing_id}


def test_search_result_is_picklable_and_has_no_source_text(repo_builder):
    old_files = {"job.c": "lock(queue_mutex);\nstep(1);\n", "main.tf": make_block("a", "size = 1")}
    repo_builder.commit("add", old_files)
    repo_builder.commit(
        "fix",
        {"job.c": old_files["job.c"] + "unlock(queue_mutex);\n", "main.tf": make_block("a", "size = 2")},
    )

    def search_last_commit(snapshot):
        (fix,) = snapshot.datasets.walker.reread_commits([1])
        return collect_fix_evidence(fix.commit, fix.analysis.files, snapshot.repository.objects, None)

    serialized = pickle.dumps(foreshock.open(repo_builder.path, jobs=1).run(search_last_commit))
    assert pickle.loads(serialized).candidate_lines == [
        CandidateLine(0, 1, "related", None),
        CandidateLine(1, 2, "rewritten", "resource.aws_vpc.a"),
    ]
    assert b"queue_mutex" not in serialized
