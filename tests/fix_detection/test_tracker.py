import pytest
from msgspec.structs import replace

from classified_commits import classify_test_commit
from foreshock.config.loader import parse_settings
from foreshock.config.settings import FixSettings, TrackerColumns
from foreshock.errors import ForeshockError
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.fix_detection.issue_tracker import Issue, find_tracker_keys
from foreshock.fix_detection.tracker_export import parse_tracker_export

NOON = 1_706_702_400  # 2024-01-31 12:00 UTC


def parse_creation_times(*dates):
    rows = "".join(f'AB-{number},Bug,"{date}"\n' for number, date in enumerate(dates))
    issues = parse_tracker_export(f"key,type,created\n{rows}".encode(), "issues.csv").issues
    return [issue.created_at for issue in issues.values()]


def test_parses_unmodified_jira_export():
    export = (
        "Summary,Issue key,Issue id,Issue Type,Labels,Labels,Created,Description\n"
        '"Crash, again",AB-1,10001,Bug,a,b,31/Jan/24 12:00 PM,"two\nlines"\n'
        "A view,AB-2,10002,Story,bug,,31/Jan/24 1:00 PM,\n"
    )
    issues = parse_tracker_export(export.encode(), "Jira.csv").issues
    assert list(issues.values()) == [Issue("AB-1", True, NOON), Issue("AB-2", False, None)]


def test_finds_numbered_issues():
    tracker = parse_tracker_export(b"number;labels\n#12;kind/bug, urgent\n13;debug", "issues.csv")
    assert tracker.find_referenced_issues("Wait longer (#12), see bug 13 and #120") == [
        Issue("12", True, None),
        Issue("13", False, None),
    ]


@pytest.mark.parametrize(
    "date",
    [
        "2024-01-31 12:00",
        "2024-01-31T13:00:00.000+0100",
        "31/Jan/2024 12:00",
        "Jan 31, 2024 12:00 PM",
        "31.01.2024 12:00",
        "1/31/2024 12:00",
        "31/01/24 12:00:00",
        "31/ene/24 12:00 PM",
        "31. Januar 2024 12:00",
    ],
)
def test_parses_date_formats(date):
    assert parse_creation_times(date) == [NOON]


def test_parses_four_letter_month():
    assert parse_creation_times("04/Sept/23 9:15 AM") == parse_creation_times("2023-09-04 09:15")


def test_unambiguous_date_selects_format_for_all_rows():
    assert parse_creation_times("01/02/2024 12:00", "31/01/2024 12:00") == [NOON + 86_400, NOON]
    assert parse_creation_times("02/01/2024 12:00", "01/31/2024 12:00") == [NOON + 86_400, NOON]


@pytest.mark.parametrize(
    ("dates", "expected_message"),
    [(["01/02/2024"], "line 2.*day or the month"), (["2024-01-31", "soon"], "line 3.*not a date")],
)
def test_invalid_or_ambiguous_date_error_names_line(dates, expected_message):
    with pytest.raises(ForeshockError, match=expected_message):
        parse_creation_times(*dates)


def test_export_without_bugs_is_rejected():
    with pytest.raises(ForeshockError, match=r"no bug.*'Anomalie'"):
        parse_tracker_export(b"key,type\nAB-1,Anomalie", "issues.csv")


def test_tracker_keys_exclude_standard_names():
    assert find_tracker_keys("[AB-12] Read UTF-8 and SHA-256, for AB-12 and C2-3") == ("AB-12", "C2-3")


def list_bug_keys(export, **columns):
    tracker = parse_tracker_export(export.encode(), "issues.csv", TrackerColumns(**columns))
    return [issue.key for issue in tracker.issues.values() if issue.is_bug]


@pytest.mark.parametrize(
    ("label", "is_bug"),
    [
        *(
            (label, True)
            for label in ("type_bug", "type::bug", "C-bug", "Bug report", "\N{BUG} bug", "bug: ui")
        ),
        *((label, False) for label in ("not a bug", "not-a-bug", "fault-tolerance", "debug", "bug bounty")),
    ],
)
def test_label_means_bug(label, is_bug):
    assert ("2" in list_bug_keys(f'id,labels\n1,bug\n2,"cart,{label}"\n')) == is_bug


@pytest.mark.parametrize(
    "export",
    [
        "id,Labels,Labels\n12,cart,bug\n13,cart,\n",
        "id,label\n12,bug\n12,cart\n13,cart\n",
        "id,type\n12.0,Bug\n13.0,Task\n",
        "IID,Type,Labels\n12,Issue,bug\n13,Issue,cart\n",
    ],
)
def test_any_label_of_issue_marks_bug(export):
    assert list_bug_keys(export) == ["12"]


def test_reads_heading_suffix_and_missing_date():
    export = b"Issue ID,Created At (UTC),Labels\n1,2024-01-31 12:00,bug\n2,NA,bug\n"
    tracker = parse_tracker_export(export, "issues.csv")
    assert [issue.created_at for issue in tracker.issues.values()] == [NOON, None]
    assert not tracker.warnings


def test_unrecognized_headings_need_tracker_columns():
    export = "Tipo,Clave,ID,Creada\nError,SHOP-12,1,31/ene/24 12:00\nHistoria,SHOP-13,2,\n"
    with pytest.raises(ForeshockError, match=r"'Tipo', 'Clave', 'ID', 'Creada'.*tracker_columns"):
        list_bug_keys(export)
    settings = parse_settings(
        b'[fixes.tracker_columns]\nkey = "Clave"\ntype = "Tipo"\nbug_types = "error"\n', "foreshock.toml"
    )
    columns = settings.fixes.tracker_columns
    assert "creada" in parse_tracker_export(export.encode(), "issues.csv", columns).warnings[0]
    tracker = parse_tracker_export(export.encode(), "issues.csv", replace(columns, created="Creada"))
    assert tracker.find_referenced_issues("SHOP-12") == [Issue("SHOP-12", True, NOON)]
    with pytest.raises(ForeshockError, match="no column 'key'"):
        list_bug_keys(export, key="Llave", type="Tipo")


@pytest.mark.parametrize("key", ["WEB_SHOP-12", "A-1", "T123", "INC0012345", "86abc1x", "shop/cart#12"])
def test_matches_key_in_any_format(key):
    tracker = parse_tracker_export(f"key,type\n{key},Bug\nSHOP-12,Bug\n".encode(), "issues.csv")
    assert [issue.key for issue in tracker.find_referenced_issues(f"[{key}] Wait")] == [key]
    assert not tracker.find_referenced_issues(f"{key}3 Wait")


def test_export_that_matches_no_commit_is_reported():
    tracker = parse_tracker_export(b"key,type\nAB-1,Bug\n", "issues.csv")
    classifier = FixClassifier(FixSettings(tracker="issues.csv"), tracker)
    for message, warning_count in (("CD-1 Wait", 1), ("AB-1 Wait", 0)):
        rule = classify_test_commit(message, tracker=tracker).rule
        assert len(classifier.list_tracker_warnings([rule])) == warning_count
