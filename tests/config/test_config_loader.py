import pytest

from foreshock.config.loader import parse_settings
from foreshock.config.settings import FixSettings, Settings
from foreshock.errors import ForeshockError

CANONICAL_CONFIG = b'exclude = ["vendor/"]\n[fixes]\nignore_commits = ["1a2b3c4"]\n[gate]\nfail_above = 90\n'


def test_empty_file_gives_default_settings():
    assert parse_settings(b"", "foreshock.toml") == Settings()


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_CONFIG,
        b"\xef\xbb\xbf" + CANONICAL_CONFIG.replace(b"\n", b"\r\n"),
        b'Exclude = "vendor/"\n[Fixes]\nignore-commits = "1a2b3c4"\n[gate]\nfail-above = "90"',
    ],
)
def test_equivalent_syntax_gives_identical_settings(text):
    settings = parse_settings(text, "foreshock.toml")
    assert settings.exclude == ("vendor/",)
    assert settings.fixes == FixSettings(ignore_commits=("1a2b3c4",))
    assert settings.gate.fail_above == 90


def test_gate_path_patterns_are_not_normalized():
    assert parse_settings(b'[gate.paths]\n"Prod-EU/" = 80', "foreshock.toml").gate.paths == {"Prod-EU/": 80}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (b"exlude = []", "did you mean 'exclude'"),
        (b"[fixes]\npatern = 'a'", "did you mean 'fixes.pattern'"),
        (b"fail_above = 9", "did you mean 'gate.fail_above'"),
        (b"[fixes]\nexclude = []", "did you mean 'exclude'"),
        (b"[gate]\nfail_above = 101", "gate.fail_above"),
        (b"[gate]\nfail_above = nan", "gate.fail_above"),
        (b"[gate]\nfail_above = 1\nfail-above = 2", "twice"),
        (b"fixes = 3", "fixes"),
        (b"[fixes]\npattern = '(fix'", "fixes.pattern is not a regular expression"),
        (b"[fixes]\npattern = 'a{99999999999}'", "fixes.pattern is not a regular expression"),
        (b"[fixes]\npattern = 'AB-[[:digit:]]+'", "syntax of Python"),
        (b"[fixes]\nignore_pattern = '[a-z&&[^b]]'", "syntax of Python"),
        (b"[fixes]\nextra_pattern = ''", "every message"),
        (b'[fixes]\npattern = "\\bfix"', "single quotes"),
        (b'[fixes]\npattern = "\\d+"', "single quotes"),
        (b"[fixes]\ncommits = ['main']", "'main', which is not a commit id"),
        (b"\nexclude = [vendor]", "line 2"),
        ("exclude = []".encode("utf-16"), "UTF-8"),
        pytest.param(b"exclude = " + b"[" * 9999, "nested", id="deep"),
        pytest.param(b"#" * 2_000_000, "larger", id="large"),
    ],
)
def test_invalid_config_error_reports_file_and_cause(text, expected_message):
    with pytest.raises(ForeshockError, match=r"foreshock\.toml") as error:
        parse_settings(text, "foreshock.toml")
    assert expected_message in str(error.value)
