"""Checks that any YAML file gives an error, or symbols with unique names and ranges within the file.

Usage: `python fuzz/yaml_symbols.py -max_total_time=60`.
"""

import sys

import atheris

with atheris.instrument_imports(include=["foreshock"]):
    from foreshock.languages.symbols import extract_symbols

# The first byte selects a path and a valid prefix, so that the remaining bytes reach each format's extractor.
PATHS_AND_PREFIXES = [
    ("any.yaml", b""),
    ("web.yaml", b"apiVersion: v1\nkind: Service\nmetadata:\n  name: "),
    ("web.yaml", b"apiVersion: v1\nkind: List\nitems:\n- "),
    ("templates/web.yaml", b"{{ if .Values.web }}\napiVersion: v1\nkind: Service\nmetadata:\n"),
    ("stack.yaml", b"Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n  "),
    ("tasks/main.yml", b"- name: outer\n  block:\n  - name: "),
    (".github/workflows/ci.yml", b"jobs:\n  "),
    (".gitlab-ci.yml", b"build:\n  "),
    ("compose.yaml", b"services: {"),
]


def fuzz_yaml_symbols(data):
    path, prefix = PATHS_AND_PREFIXES[sum(data[:1]) % len(PATHS_AND_PREFIXES)]
    content = prefix + data[1:]
    table = extract_symbols(path, content)
    assert not (table.error and table.symbols)
    assert len({symbol.name for symbol in table.symbols}) == len(table.symbols)
    for symbol in table.symbols:
        assert symbol.name.isprintable()
        assert 1 <= symbol.start_line <= symbol.end_line <= content.count(b"\n") + 1


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_yaml_symbols)
    atheris.Fuzz()
