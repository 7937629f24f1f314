"""Checks that any commit message is classified without an exception or a timeout.

Usage: `python fuzz/messages.py -max_total_time=60 -timeout=2`.
"""

import sys
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["foreshock"]):
    from foreshock.config.settings import FixSettings
    from foreshock.fix_detection.classifier import FixClassifier
    from foreshock.fix_detection.issue_tracker import Issue, IssueTracker, find_tracker_keys
    from foreshock.fix_detection.message_type import MESSAGE_TYPES
    from foreshock.fix_detection.messages import get_message_type, normalize_message
    from foreshock.git.records import Commit
    from foreshock.replication.terraform_study.fix_rule import StudyFixClassifier

TRACKER = IssueTracker([Issue("AB-1", True, 0), Issue("2", False, None)])
FILE = SimpleNamespace(path="main.tf", old_path="main.tf", role="code", added_code={}, deleted_code={})
CLASSIFIERS = [FixClassifier(FixSettings(), TRACKER), StudyFixClassifier(FixSettings())]
# Random bytes rarely form a keyword, so each non-ASCII byte is mapped to a fragment.
FRAGMENTS = [
    *("fix", "fixes ", "fixed ", "fix: ", "fix(ci)!: ", "revert ", 'Revert "', "reapply ", "add ", "update "),
    *("docs ", "links ", "typo ", "tests ", "missing ", "and ", "to ", "bug ", "crash ", "avoid ", "error "),
    *("\n\n", "\n* ", "Closes-Bug: #1", "Partial-Bug: #2", "AB-1 ", "1a2b3c4d", "This reverts commit "),
    *("Merge pull request #1 from a/fix-b\n\n", "Merged PR 1: ", "\udcff", "\N{BUG}"),
]


def fuzz_fix_detection(data):
    message = "".join(chr(byte) if byte < 128 else FRAGMENTS[byte % len(FRAGMENTS)] for byte in data)
    commit_message, _, title = message.partition("\0")
    commit, merge = (
        Commit("a" * 40, (), "", "", 0, commit_message),
        Commit("b" * 40, ("", ""), "", "", 0, title),
    )
    for classifier in CLASSIFIERS:
        classification = classifier.classify_commit(commit, [FILE], merge, 2)
        assert classification.is_fix or not classification.fixes_production_code
    assert get_message_type(message) in MESSAGE_TYPES
    assert "\n" not in normalize_message(message)
    assert all(key in message for key in find_tracker_keys(message))


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_fix_detection)
    atheris.Fuzz()
