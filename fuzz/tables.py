"""Checks that any CSV or configuration file is parsed or raises `ForeshockError`.

Usage: `python fuzz/tables.py -max_total_time=60`.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["foreshock", "tomllib"]):
    from foreshock.config.loader import parse_settings
    from foreshock.errors import ForeshockError
    from foreshock.fix_detection.tracker_export import parse_tracker_export
    from foreshock.io.csv_reader import parse_csv


def parse_labels(content, source):
    for row in parse_csv(content, source, ("commit", "buggy")).rows:
        for parse in (row.get_commit_id, row.get_flag, row.get_number):
            with suppress(ForeshockError):
                parse("buggy")


# The first byte selects a parser and a valid prefix, so that the remaining bytes follow a header.
PARSERS_AND_PREFIXES = [
    (parse_labels, b""),
    (parse_labels, b"commit,buggy\nabc1,"),
    (parse_labels, b"commit;buggy\n"),
    (parse_tracker_export, b"key,type,created\nAB-1,Bug,"),
    (parse_tracker_export, b"key,type,created\nAB-1,Bug,0001-01-01"),
    (parse_tracker_export, b"key,type,created\nAB-1,Bug,31/Jan/24 "),
    (parse_settings, b""),
    (parse_settings, b"exclude = "),
    (parse_settings, b"[gate]\nfail_above = "),
    (parse_settings, b"[gate.paths]\n"),
    (parse_settings, b"[fixes]\ncommits = "),
]


def fuzz_file_parsers(data):
    parse, prefix = PARSERS_AND_PREFIXES[sum(data[:1]) % len(PARSERS_AND_PREFIXES)]
    with suppress(ForeshockError):
        parse(prefix + data[1:], "file")
    with suppress(ForeshockError):
        parse_settings(b"[fixes]\npattern = '''" + data + b"'''", "file")


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_file_parsers)
    atheris.Fuzz()
