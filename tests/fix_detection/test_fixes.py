import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classified_commits import COMMIT_ID, MERGE_ID, classify_test_commit, make_commit, make_file, make_merge
from foreshock.config.settings import FixSettings
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.fix_detection.message_type import MESSAGE_TYPES
from foreshock.fix_detection.messages import get_message_type, normalize_message
from foreshock.fix_detection.tracker_export import parse_tracker_export
from foreshock.replication.terraform_study.fix_rule import StudyFixClassifier


def make_pull_request_merge(title, branch="topic"):
    return make_merge(f"Merge pull request #7 from ada/{branch}\n\n{title}")


FIX_MESSAGES = [
    "Fixed the timeout",
    "FIX: timeout",
    "fix",
    "fix(runner)!: keep the cache",
    "fix: add the missing permission",
    "[BUG-12] Fix the timeout",
    "[fix] keep the cache",
    "#187 - fix double comma in tags",
    "Bug 123 - Fix the view",
    "hotfix",
    "hotfix/cache key",
    "Bugfix for #31",
    ":bug: keep the cache",
    "\N{BUG} keep the cache",
    "qdoc: Fix parsing of comments",
    "Fix date format",
    "Fix the timeout and update the README",
    "Fix #785 & add regression test",
    "Storage Driver - hostname fix",
    "chore: fix missing quotes",
    "Pin the provider to fix the plan",
    "Return 404 for the call\n\nCloses-Bug: #1",
    "Add a retry\n\nCloses-Bug: #1",
    "Deploy the plugins\n\nFixes: QTBUG-84477",
    "Correct the secret's name",
    "Resolve issue 218",
    "Don't crash when pasting",
    "reader: avoid use after free",
    "Add missing return",
    "Handle an empty list\n\nThe upload fails with an error.",
    'Revert "Raise the limit"',
    'Revert "Revert "Revert "Raise the limit"""',
    "revert: feat: raise the limit",
    "Rollback ingress to 3.1.0",
    "chore: roll back the module",
    "Rolling back external-dns",
]
NON_FIX_MESSAGES = [
    "",
    "Add a prefix to names",
    "Move the fixture",
    "Dispatch events sooner",
    "debug logging",
    "fix typo",
    "Fixed typos in variables",
    "docs: fix link",
    "Fix broken links",
    "fix(docs): the wrong port",
    "Fix formatting",
    "fix format",
    "Fix pep8 errors",
    "Fix compiler warnings",
    "Fix comment for options",
    "fixup! Fix the timeout",
    "squash! Fix the timeout",
    "fix(deps): bump requests from 1.0 to 1.1",
    "fix: Upgrade the module and providers",
    "fix: add support for tags",
    "Bug 123 - Add a view",
    "Fixes #123 - Add a view",
    "Add a view\n\nFixes #12",
    "Add a view (#12)\n\n* add it\n\n* fix: wrong name\n\n* fix crash\n\n* This reverts commit 1a2b3c4d.",
    "feat: add a view and fix its name",
    "Use a fixed size for buffers",
    "Allocate fixed IPs",
    "Add revert to snapshot",
    'Revert "Revert "Raise the limit""',
    'Reapply "Raise the limit"',
    "Release 4.10.0\n\nThis fixes a crash and a regression.",
    "Fix review comments",
    "fix: wip",
    'Revert "Skip the job"\n\nThis is no longer needed.',
    "Compress responses\n\nThis patch adds a middleware that knows gzip, for now.\n\nCloses-Bug: #1",
    "Add missing tests for the view",
    "Remove the last translations\n\nPartial-Bug: #1",
    "Fix compile warning: use the new name",
    "Support an import option\n\nThis adds an option which lets users pass more paths.\n\nFixes: QTBUG-7",
]


@pytest.mark.parametrize("message", FIX_MESSAGES)
def test_message_is_classified_as_fix(message):
    classification = classify_test_commit(message)
    assert (classification.is_fix, classification.fixes_production_code) == (True, True), classification.rule
    assert classify_test_commit(f"\n {message}\n".replace("\n", "\r\n")).is_fix


@pytest.mark.parametrize("message", NON_FIX_MESSAGES)
def test_message_is_classified_as_non_fix(message):
    classification = classify_test_commit(message)
    assert (classification.is_fix, classification.fixes_production_code) == (False, False), (
        classification.rule
    )


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("Fix the timeout", [make_file("tests/test_job.py", "test")]),
        ("Fix the timeout", [make_file("Makefile", "build"), make_file("README.md", "docs")]),
        ("Fix build with Qt 6", [make_file("job.cpp")]),
        ("fix(ci): raise the timeout", [make_file("job.sh")]),
        ("Fix flaky tests", [make_file("job.py")]),
    ],
)
def test_fix_of_tests_or_build_is_not_production_fix(message, files):
    classification = classify_test_commit(message, files)
    assert (classification.is_fix, classification.fixes_production_code) == (True, False)


def test_two_weak_keywords_do_not_match_keyword_rule():
    assert get_message_type("Don't check the links\n\nIt makes no sense to look for errors there.") == "other"


def test_docs_only_change_is_not_fix():
    assert not classify_test_commit("Fix the port", [make_file("docs/usage.md", "docs")]).is_fix


def test_bot_upgrade_is_not_fix_but_bot_fix_is():
    classifier = FixClassifier(FixSettings())
    assert not classifier.classify_commit(
        make_commit("fix: update crash-reporter, broken", "renovate[bot]"), [make_file("a.tf")]
    ).is_fix
    assert classifier.classify_commit(
        make_commit("Fix the timeout", "helper[bot]"), [make_file("a.tf")]
    ).is_fix


def test_title_of_small_pull_request_marks_fix():
    merge = make_pull_request_merge("Longer timeout", "hotfix/timeout")
    assert (
        classify_test_commit("Wait longer", merge=merge, merged_commit_count=2).rule == "pull request title"
    )
    assert not classify_test_commit("Wait longer", merge=merge, merged_commit_count=9).is_fix
    assert not classify_test_commit("Update README", merge=merge, merged_commit_count=2).is_fix
    assert not FixClassifier(FixSettings()).classify_commit(merge, [make_file("main.tf")]).is_fix


def test_vague_fix_inside_feature_request_is_not_fix():
    assert not classify_test_commit(
        "small fixes", merge=make_pull_request_merge("Add a view"), merged_commit_count=4
    ).is_fix
    assert classify_test_commit(
        "small fixes", merge=make_pull_request_merge("Fix the view"), merged_commit_count=4
    ).is_fix


@pytest.mark.parametrize(
    ("message", "reverted_commit_id", "referenced_commit_ids"),
    [
        (f'Revert "Fix 0badcafe"\n\nThis reverts commit {COMMIT_ID}.', COMMIT_ID, ()),
        ("Partially revert 1a2b3c4", "1a2b3c4", ()),
        ('Keep the lock\n\nFixes: 1a2b3c4d5e6f ("Add a cache")', None, ("1a2b3c4d5e6f",)),
        ("Fix a regression introduced in\ncommit 1a2b3c4d", None, ("1a2b3c4d",)),
        ("Fix the lock\n\nCommit 1a2b3c4d broke it.", None, ("1a2b3c4d",)),
        ("Fix the lock\n\n(cherry picked from commit 1a2b3c4d)", None, ()),
        ("Fix the lock\n\nFixes bug 1234567\nChange-Id: I1a2b3c4d5e", None, ()),
    ],
)
def test_extracts_referenced_commit_ids(message, reverted_commit_id, referenced_commit_ids):
    classification = classify_test_commit(message)
    assert classification.reverted_commit_id == reverted_commit_id
    assert reverted_commit_id or classification.referenced_commit_ids == referenced_commit_ids


def test_settings_override_keywords():
    assert classify_test_commit("Add a view", commits=("A1B2C3D",)).fixes_production_code
    assert classify_test_commit(
        "Add a view", merge=make_pull_request_merge("Views"), commits=(MERGE_ID,)
    ).fixes_production_code
    assert not classify_test_commit("Fix the view", ignore_commits=(COMMIT_ID,)).is_fix
    assert classify_test_commit("Korrektur der Ansicht", extra_pattern="^korrektur").is_fix
    assert classify_test_commit("Fix the view", extra_pattern="^korrektur").is_fix
    assert not classify_test_commit("Fix the view", pattern="^korrektur").is_fix
    assert classify_test_commit(
        "Ansicht", merge=make_pull_request_merge("Korrektur"), pattern="^korrektur"
    ).is_fix
    assert not classify_test_commit("Fix the view [wip]", ignore_pattern=r"\[wip\]").is_fix


def test_tracker_overrides_keywords():
    tracker = parse_tracker_export(
        b"key,type,created\nAB-1,Bug,1970-01-02\nAB-2,Story,1970-01-03\n", "issues.csv"
    )
    assert classify_test_commit("AB-1. Wait longer", tracker=tracker).reported_at == 86_400
    assert classify_test_commit(
        "Wait longer", merge=make_pull_request_merge("ab-1 waiting"), tracker=tracker
    ).fixes_production_code
    assert not classify_test_commit("AB-2 Fix the colours, after AB-1", tracker=tracker).is_fix
    assert classify_test_commit("AB-3 Fix the colours", tracker=tracker).is_fix
    assert classify_test_commit('Revert "AB-2 Colours"', tracker=tracker).is_fix
    assert not classify_test_commit("AB-1 fix typo", tracker=tracker).is_fix


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix: tags", True),
        ("Fix typo", True),
        ("Add a module\n\nFixes #9", True),
        ("Add a module (#3)\n\n* fix: tags", True),
        ("Patch the policy", True),
        ("Add a module (#3)\n\n* Fix CI", True),
        ("Add an error page", True),
        ("Add a prefix", False),
        ("Dispatch the fixtures", False),
    ],
)
def test_study_rule_requires_keyword_and_terraform_file(message, expected):
    assert (
        classify_test_commit(message, classifier_class=StudyFixClassifier).fixes_production_code == expected
    )
    assert not classify_test_commit(
        message, [make_file("job.py")], classifier_class=StudyFixClassifier
    ).is_fix


@pytest.mark.parametrize(
    ("message", "expected_type"),
    [
        ("Fix the view", "fix"),
        ("Revert the view", "revert"),
        ("Adds a view", "feature"),
        ("Simplified the view", "refactor"),
        ("chore(deps): update all", "upgrade"),
        ("Update the provider to 4.2", "upgrade"),
        ("Update README.md", "docs"),
        ("Add unit tests for the view", "test"),
        ("ci: cache the tools", "build"),
        ("terraform fmt", "style"),
        ("Wait longer", "other"),
    ],
)
def test_classifies_message_types(message, expected_type):
    assert get_message_type(message) == expected_type


def test_normalized_message_has_no_date_information():
    message = (
        "AB-12 Fix it (#34)\n\nBroken by 1a2b3c4d on 2020-01-31, see http://a.example and bug 77.\n\n"
        "Change-Id: I1a2b3c4d5e\nSigned-off-by: Ada <ada@example.com>\n(cherry picked from commit 1a2b3c4d)"
    )
    words = [
        word for word in normalize_message(message).replace(",", " ").split() if any(map(str.isalnum, word))
    ]
    assert " ".join(words) == "Fix it Broken by on see and"


MESSAGE_FRAGMENTS = st.sampled_from(
    ["fix", "revert", "bug", "docs", "and", "add", "1", *' \n:()[]#-/"`*\udcff\0']
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(MESSAGE_FRAGMENTS | st.text(max_size=3), max_size=14).map("".join))
def test_any_message_is_classified(message):
    classification = classify_test_commit(message, merge=make_pull_request_merge(message))
    assert classification.is_fix or not classification.fixes_production_code
    assert get_message_type(message) in MESSAGE_TYPES
    assert "\n" not in normalize_message(message)


@pytest.mark.parametrize("classifier_class", [FixClassifier, StudyFixClassifier])
def test_classifier_keeps_settings_and_tracker_when_pickled(classifier_class):
    tracker = parse_tracker_export(b"key,type\nAB-1,Bug\n", "issues.csv")
    classifier = pickle.loads(
        pickle.dumps(classifier_class(FixSettings(extra_pattern="^korrektur"), tracker))
    )
    rules = [
        classifier.classify_commit(make_commit(message), [make_file("main.tf")]).rule
        for message in ("Korrektur", "AB-1 Wait")
    ]
    assert rules == ["matches extra_pattern", "bug in the tracker"]
