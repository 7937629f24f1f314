import pytest

import foreshock

BUGGY = """def load(path, retries):
    stream = open(path)
    size = 1
    return stream.read(size)


def save(path, text):
    stream = open(path, "w")
    stream.write(text)
    return len(text)
"""
GUARD = "    if not path:\n        return None\n"
GUARDED = BUGGY.replace("    stream = open(path)\n", f"{GUARD}    stream = open(path)\n")
REPLACED = BUGGY.replace("size = 1", "size = 2")
TERRAFORM = 'resource "aws_sqs_queue" "jobs" {\n  name  = "jobs"\n  delay = 0\n}\n'
FIXES = {
    "short line": ("app.py", BUGGY, REPLACED),
    "insertion": ("app.py", BUGGY, GUARDED),
    "deletion": ("app.py", BUGGY, BUGGY.replace("    size = 1\n", "")),
    "indentation": (
        "app.py",
        "for x in xs:\n    add(x)\n    close()\n",
        "for x in xs:\n    add(x)\nclose()\n",
    ),
    "short insertion": ("a.c", "case 1:\n  run();\ncase 2:\n", "case 1:\n  run();\n  break;\ncase 2:\n"),
    "terraform": ("main.tf", TERRAFORM, TERRAFORM.replace("= 0", "= 5")),
}
FEATURE = """def retry(call):
    for attempt in range(3):
        if result := call():
            return result
"""


def commit_fix(repo_builder, fixed, buggy=BUGGY, path="app.py"):
    repo_builder.commit("Add the loader", {path: buggy})
    fix = repo_builder.commit("Fix the crash in the loader", {path: fixed})
    repo_builder.commit("Add a module", {"other.py": "name = 'other'\n"})
    return fix


def list_findings(repo_builder, commit=None, **options):
    return list(foreshock.open(repo_builder.path).score(commit, **options).findings)


def list_citations(repo_builder, commit=None, **options):
    return [
        (finding.rule, finding.related_commit) for finding in list_findings(repo_builder, commit, **options)
    ]


@pytest.mark.parametrize(("path", "buggy", "fixed"), FIXES.values(), ids=FIXES)
def test_reversed_fix_is_cited(repo_builder, path, buggy, fixed):
    fix = commit_fix(repo_builder, fixed, buggy, path)
    [finding] = list_findings(repo_builder, repo_builder.commit("Tidy up", {path: buggy}))
    assert (finding.rule, finding.severity, finding.file) == ("fix-undone", "warning", path)
    assert finding.related_commit == fix
    assert f'{fix[:10]} "Fix the crash in the loader"' in finding.message
    assert finding.block == ("resource.aws_sqs_queue.jobs" if path == "main.tf" else None)


@pytest.mark.parametrize("fixed", [REPLACED, GUARDED], ids=["replacement", "insertion"])
def test_fix_is_followed_through_renames_and_reformatting(repo_builder, fixed):
    fix = commit_fix(repo_builder, fixed)
    repo_builder.commit("Move the loader", {"app.py": None, "lib/loader.py": "import os\n" + fixed})
    repo_builder.commit("Format", {"lib/loader.py": ("import os\n" + fixed).replace(" = ", "=")})
    repo_builder.write_files({"lib/loader.py": ("import os\n" + BUGGY).replace(" = ", "=")})
    [finding] = list_findings(repo_builder)
    assert (finding.file, finding.related_commit) == ("lib/loader.py", fix)


def test_line_is_restored_after_an_intermediate_rewrite(repo_builder):
    fix = commit_fix(repo_builder, REPLACED)
    repo_builder.commit("Read more", {"app.py": BUGGY.replace("size = 1", "size = 3")})
    [finding] = list_findings(repo_builder, repo_builder.commit("Tidy up", {"app.py": BUGGY}))
    assert (finding.related_commit, finding.line) == (fix, 3)


SILENT_CHANGES = {
    "rewritten line": (REPLACED, BUGGY.replace("size = 1", "size = 4")),
    "rewritten insertion": (GUARDED, GUARDED.replace(GUARD, "    path = validate(path)\n")),
    "reformatting": (GUARDED, GUARDED.replace("if not path:", "if  not path :  # empty")),
    "move": (GUARDED, BUGGY.replace("    size = 1\n", f"    size = 1\n{GUARD}")),
    "copy elsewhere": (REPLACED, REPLACED.replace("    return len", "    size = 1\n    return len")),
    "deleted unit": (GUARDED, BUGGY[BUGGY.index("def save") :]),
    "deleted with the next line": (GUARDED, BUGGY.replace("    stream = open(path)\n", "")),
    "deleted subject": (
        BUGGY.replace("    return stream", "    check(size)\n    return stream"),
        BUGGY.replace("    size = 1\n", "").replace("read(size)", "read()"),
    ),
    "rewritten neighbors": (GUARDED, BUGGY.replace("size = 1", "limit = 9").replace("(size)", "(limit)")),
    "generalized insertion": (
        GUARDED,
        GUARDED.replace(GUARD + "    stream = open(path)\n", "    return None\n"),
    ),
    "fix kept on a new line": (
        BUGGY.replace("size = 1", "size = 1 + padding"),
        BUGGY.replace("size = 1", "size = 1\n    size += padding"),
    ),
    "deleted file": (GUARDED, None),
}


@pytest.mark.parametrize(("fixed", "changed"), SILENT_CHANGES.values(), ids=SILENT_CHANGES)
def test_other_edits_of_fixed_code_are_silent(repo_builder, fixed, changed):
    commit_fix(repo_builder, fixed)
    assert list_findings(repo_builder, repo_builder.commit("Tidy up", {"app.py": changed})) == []


def test_punctuation_is_silent(repo_builder):
    buggy = "void run() {\n  start();\n  stop();\n}\n"
    commit_fix(repo_builder, buggy.replace("  stop", "  ;\n  stop"), buggy, "a.c")
    assert list_findings(repo_builder, repo_builder.commit("Tidy up", {"a.c": buggy})) == []


def test_reversing_a_commit_that_is_no_fix_is_silent(repo_builder):
    repo_builder.commit("Add the loader", {"app.py": BUGGY})
    repo_builder.commit("Read two bytes", {"app.py": REPLACED})
    assert list_findings(repo_builder, repo_builder.commit("Tidy up", {"app.py": BUGGY})) == []


@pytest.mark.parametrize(
    ("message", "is_silent"),
    [
        ("Tidy up\n\nThis reverts commit {fix}.", True),
        ('Revert "Fix the crash in the loader"', True),
        ('Revert "Add a module"\n\nThis reverts commit 1234567abcdef.', False),
    ],
)
def test_only_a_declared_revert_of_the_fix_is_silent(repo_builder, message, is_silent):
    fix = commit_fix(repo_builder, REPLACED)
    commit = repo_builder.commit(message.format(fix=fix), {"app.py": BUGGY})
    assert list_citations(repo_builder, commit) == ([] if is_silent else [("fix-undone", fix)])


def test_fix_that_is_no_ancestor_is_silent(repo_builder):
    without_line = BUGGY.replace("    size = 1\n", "")
    start = repo_builder.commit("Add the loader", {"app.py": without_line})
    early = repo_builder.commit("Set the size", {"app.py": BUGGY})
    repo_builder.commit("Fix the crash in the loader", {"app.py": without_line})
    repo_builder.create_branch("topic", start)
    parallel = repo_builder.commit("Choose a size", {"app.py": BUGGY})
    assert list_findings(repo_builder, early) == list_findings(repo_builder, parallel) == []


def test_staged_edit_undoes_an_unmerged_fix(repo_builder):
    repo_builder.commit("Add the loader", {"app.py": BUGGY})
    repo_builder.create_branch("topic")
    fix = repo_builder.commit("Fix the crash in the loader", {"app.py": GUARDED})
    repo_builder.stage({"app.py": BUGGY})
    assert list_citations(repo_builder, staged=True) == [("fix-undone", fix)]


@pytest.mark.parametrize(
    ("before", "feature"),
    [({"retry.py": None}, {"retry.py": FEATURE}), ({"app.py": BUGGY}, {"app.py": REPLACED})],
    ids=["new file", "one line"],
)
@pytest.mark.parametrize("message", ["Add retries", 'Reapply "Add retries"', "Reland the retries"])
def test_reapplied_commit_is_cited_unless_declared(repo_builder, before, feature, message):
    repo_builder.commit("Add the loader", {"app.py": BUGGY})
    original = repo_builder.commit("Add retries", feature)
    revert = repo_builder.commit(f'Revert "Add retries"\n\nThis reverts commit {original}.', before)
    findings = list_findings(repo_builder, repo_builder.commit(message, feature))
    expected = [("revert-reapplied", revert)] if message == "Add retries" else []
    assert [(finding.rule, finding.related_commit) for finding in findings] == expected
    assert all(original[:10] in finding.message and revert[:10] in finding.message for finding in findings)


def test_small_part_of_a_reverted_commit_is_silent(repo_builder):
    repo_builder.commit("Add the loader", {"app.py": BUGGY})
    repo_builder.commit("Add retries", {"app.py": BUGGY + FEATURE})
    repo_builder.commit('Revert "Add retries"', {"app.py": BUGGY})
    changed = BUGGY + "def poll(call):\n    while True:\n        if result := call():\n            break\n"
    assert list_findings(repo_builder, repo_builder.commit("Add polling", {"app.py": changed})) == []


def test_store_has_no_text_of_a_fix(repo_builder, tmp_path):
    commit_fix(repo_builder, BUGGY, BUGGY.replace("size = 1", "size = hunter2_secret"))
    repo_builder.commit("Tidy up", {"app.py": BUGGY.replace("size = 1", "size = hunter2_secret")})
    assert len(foreshock.open(repo_builder.path, store=tmp_path / "store").table("findings")) == 1
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "store").rglob("*.*"))


@pytest.mark.parametrize(
    ("directory", "config", "severities"),
    [
        ("examples/queue", "", ["note"]),
        ("examples/queue", '[roles]\n"examples/" = "code"\n', ["warning"]),
        ("sandbox", '[roles]\n"sandbox/" = "test"\n', ["note"]),
        ("sandbox", 'exclude = ["sandbox/"]\n', []),
    ],
)
def test_roles_decide_the_severity(repo_builder, directory, config, severities):
    path, removed = f"{directory}/main.tf", 'resource "aws_s3_bucket" "logs" {\n  bucket = "logs"\n}\n'
    repo_builder.commit("Configure", {"foreshock.toml": config, f"{directory}/logs.tf": removed})
    commit_fix(repo_builder, TERRAFORM.replace("= 0", "= 5"), TERRAFORM, path)
    commit = repo_builder.commit("Tidy up", {path: TERRAFORM, f"{directory}/logs.tf": None})
    findings = list_findings(repo_builder, commit)
    assert {finding.severity for finding in findings} == set(severities)
    assert {finding.rule for finding in findings} == (
        {"fix-undone", "resource-removed"} if severities else set()
    )
