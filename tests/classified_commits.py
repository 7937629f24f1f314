"""Builds commits and changed files as input for the fix classifier."""

from types import SimpleNamespace

from foreshock.config.settings import FixSettings
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.git.records import Commit

COMMIT_ID = "a1b2c3d4" * 5
MERGE_ID = "f9e8d7c6" * 5


def make_commit(message, author="Ada", email="ada@example.com"):
    return Commit(COMMIT_ID, ("0" * 40,), author, email, 0, message)


def make_merge(message):
    return Commit(MERGE_ID, ("0" * 40, COMMIT_ID), "Ada", "ada@example.com", 0, message)


def make_file(path="main.tf", role="code", added_count=1, deleted_count=1, is_new=False):
    return SimpleNamespace(
        path=path,
        old_path=None if is_new else path,
        role=role,
        added_code=dict.fromkeys(range(added_count), b"limit=2"),
        deleted_code=dict.fromkeys(range(deleted_count), b"limit=1"),
    )


def classify_test_commit(
    message,
    files=None,
    merge=None,
    merged_commit_count=1,
    classifier_class=FixClassifier,
    tracker=None,
    **fix_settings,
):
    return classifier_class(FixSettings(**fix_settings), tracker).classify_commit(
        make_commit(message), files or [make_file()], merge, merged_commit_count
    )
