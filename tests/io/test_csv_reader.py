import pytest

from foreshock.errors import ForeshockError
from foreshock.io.csv_reader import parse_csv, read_csv_file


def parse_labels(content):
    content = content.encode() if isinstance(content, str) else content
    rows = parse_csv(content, "labels.csv", ("commit", "buggy")).rows
    return [(row.get_commit_id(), row.get_flag("buggy"), row.get_number("lines_added")) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        "commit,buggy,lines_added\nabc1,1,2.5\nabc2,0,3\nabc3,,\n",
        "\ufeffCommit;Buggy;Lines Added\r\nABC1;TRUE;2,5\r\nABC2;FALSE;3\r\nABC3;;\r\n;;\r\n",
        "commit,buggy,lines_added\n\uff41bc1,\uff11,2.5\nabc2,0.00E+00,3\nabc3",
        "commit\tbuggy\tlines_added\rabc1\tyes\t2.5\rabc2\tNo\t3\rabc3",
        "commit | buggy | lines_added\nabc1 | 1.0 | 2.5\nabc2 | 0.0 | 3\nabc3 | NA | nan",
        'sep=;\nLabels, by "us\n\n;commit;buggy;lines_added\n0;abc1;1;2.5\n\n1;abc2;0;3;\n2;abc3;;',
        'buggy, commit, lines_added\n1, "abc1", 2.5\nbuggy, commit, lines_added\n0, abc2, 3\n, abc3,',
        "commit,buggy,lines_added,note\nabc1,1,2.5,caf\xe9\nabc2,0,3,\nabc3,,,".encode("cp1252"),
        pytest.param(
            f'commit,buggy,lines_added,a\nabc1,1,2.5,"{"x" * 200_000}\n"\nabc2,0,3\nabc3', id="long"
        ),
    ],
)
def test_csv_dialects_give_identical_rows(content):
    assert parse_labels(content) == [("abc1", True, 2.5), ("abc2", False, 3), ("abc3", None, None)]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "no column 'commit'"),
        ("commit;bugy\nabc1;1", "no column 'buggy'"),
        ("commit,buggy,Buggy\nabc1,1,0", "two columns"),
        ("title\ncommit,buggy\n\nabc1,maybe", "line 4: buggy 'maybe'"),
        ("commit,buggy\nabc1,0.7", "line 2: buggy '0.7'"),
        ("commit,buggy\n1.23E+45,1", "line 2: commit '1.23E+45'"),
        ("commit,buggy\nabc1,1,5", "line 2: 3 cells"),
        ('commit,buggy\nabc1,"1\nabc2,0', "line 2"),
        ('commit,buggy,lines_added\nabc1,1,"1,234"', "thousands or a decimal"),
        ("commit;buggy;lines_added\nabc1;1;2,5\nabc2;1;1.300", "line 3: lines_added '1.300' could be"),
        ("commit,buggy,lines_added\nabc1,1,inf", "not a number"),
        ("commit,buggy\nabc1,1".encode("utf-16"), "UTF-8"),
    ],
)
def test_invalid_csv_error_reports_file_and_cause(content, expected_message):
    with pytest.raises(ForeshockError, match=r"labels\.csv") as error:
        parse_labels(content)
    assert expected_message in str(error.value)


def test_missing_file_is_named_in_error(tmp_path):
    with pytest.raises(ForeshockError, match=r"cannot read .*missing\.csv"):
        read_csv_file(tmp_path / "missing.csv", ("commit",))
