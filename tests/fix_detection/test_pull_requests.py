import pytest

from classified_commits import classify_test_commit, make_commit, make_merge
from foreshock.fix_detection.messages import get_message_type, is_bot, normalize_message
from foreshock.fix_detection.tracker_export import parse_tracker_export

SQUASH_TEMPLATES = [
    "{title} (#41)",
    "Merged PR 41: {title}\n\nRelated work items: #7",
    "Merged in {branch} (pull request #41)\n\n{title}\n\nApproved-by: Ada",
    "Pull request #41: {title}\n\nMerge in SHOP/cart from {branch} to main",
    "[Merged by Bors] - {title} (#41)",
    "Merge branch '{branch}' into 'main'\n\n{title}\n\nSee merge request shop/cart!41",
    "Squashed commit of the following:\n\ncommit 1a2b3c4d\nAuthor: Ada\nDate:   Mon\n\n    {title}",
]
MERGE_TEMPLATES = [
    *SQUASH_TEMPLATES,
    "{title}",
    "Merge pull request #41 from ada/{branch}\n\n{title}",
    "Merge pull request #41 from ada/{branch}\n\nAutomatic merge from submit-queue.\n\n{title}",
    "Merge pull request #41 in SHOP/cart from {branch} to main\n\n{title}",
    "Merge pull request '{title}' (#41) from {branch} into main",
    "Merge #41\n\n41: {title} r=ada a=grace\n\nDetails.",
    "Auto merge of #41 - ada:{branch}, r=grace\n\n{title}",
    "Rollup merge of #41 - ada:{branch}, r=grace\n\n{title}",
    "Merge shop/cart#41: {title}",
    'Merge "{title}"',
    'Merge "{title}" into stable/2024.1',
]
GIT_MERGE_TEMPLATES = [
    "Merge branch '{branch}'",
    "Merge branch '{branch}' into develop\n\n# Conflicts:\n#\tcart.py",
    "Merge remote-tracking branch 'origin/{branch}'",
    "Merge branch '{branch}' into 'main'\n\nSee merge request shop/cart!41",
]


def classify_merged_commit(merge_message, **options):
    return classify_test_commit("Wait longer", merge=make_merge(merge_message), **options)


@pytest.mark.parametrize("template", SQUASH_TEMPLATES)
@pytest.mark.parametrize(
    ("title", "message_type"),
    [
        ("Fix the total", "fix"),
        ("fix(cart): clamp it", "fix"),
        ('Revert "Tax"', "revert"),
        ("Add tax", "feature"),
    ],
)
def test_squash_commit_is_classified_by_title(template, title, message_type):
    message = template.format(title=title, branch="topic")
    assert classify_test_commit(message).is_fix == (message_type != "feature")
    assert get_message_type(message) == message_type
    assert normalize_message(message).startswith(title)


@pytest.mark.parametrize("template", MERGE_TEMPLATES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_merged_commit_is_classified_by_title(template, newline):
    template = template.replace("\n", newline)
    assert (
        classify_merged_commit(template.format(title="Fix it", branch="topic")).rule == "pull request title"
    )
    assert not classify_merged_commit(template.format(title="Add tax", branch="topic")).is_fix


@pytest.mark.parametrize("template", GIT_MERGE_TEMPLATES)
@pytest.mark.parametrize(
    ("branch", "is_fix"),
    [
        ("fix/total", True),
        ("hotfix-1.2.1", True),
        ("bug/total", True),
        ("fix/typo", False),
        ("prefix-ids", False),
    ],
)
def test_merge_without_title_is_classified_by_branch(template, branch, is_fix):
    assert classify_merged_commit(template.format(branch=branch)).is_fix == is_fix


@pytest.mark.parametrize("template", MERGE_TEMPLATES + GIT_MERGE_TEMPLATES)
def test_issue_keys_are_read_from_title_and_branch(template):
    tracker = parse_tracker_export(b"key,type\nWEB_SHOP-12,Bug\n", "issues.csv")
    for field in ("title", "branch"):
        message = template.format(**{"title": "Totals", "branch": "topic", field: "web_shop-12-totals"})
        classification = classify_merged_commit(message, tracker=tracker, merged_commit_count=5)
        assert classification.is_fix == (f"{{{field}}}" in template)


def test_pull_request_number_is_not_an_issue_key():
    tracker = parse_tracker_export(b"key,type\n41,Bug\n", "issues.csv")
    assert not classify_merged_commit("Merged in topic (pull request #41)\n\nTotals", tracker=tracker).is_fix
    assert classify_merged_commit("Merge branch '41-totals' into 'main'\n\nTotals", tracker=tracker).is_fix


@pytest.mark.parametrize(
    ("author", "message", "expected"),
    [
        ("dependabot[bot]", "Bump a", True),
        ("OpenStack Proposal Bot", "Updated from global requirements", True),
        ("shop-release[bot]", "1.2.0", True),
        ("shop[bot]", "fix(deps): update a", True),
        ("copilot-swe-agent[bot]", "Fix the updated total", False),
        ("devin-ai-integration[bot]", "Update the provider to 4.2", False),
        ("Ada Abbot", "Bump a", False),
    ],
)
def test_only_dependency_and_release_automation_is_bot(author, message, expected):
    assert is_bot(make_commit(message, author)) == expected
