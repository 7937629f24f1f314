"""Extracts the resources of a Helm template by line, since it is not YAML until it is rendered."""

import re
from itertools import groupby

from foreshock.languages.symbols.records import Symbol

_API_VERSION = re.compile(rb"^apiVersion:", re.MULTILINE)
_KIND = re.compile(rb"^kind:", re.MULTILINE)
_LEADING_ACTION = re.compile(rb"^[ \t]*\{\{", re.MULTILINE)
_SEPARATOR = re.compile(r"---(?:\s|$)")
_TEMPLATE_COMMENT = re.compile(r"\{\{-? ?/\*.*?(?:\*/ ?-?\}\}|\Z)", re.DOTALL)

type _NumberedLine = tuple[int, str]


def is_resource_template(path: str, source: bytes) -> bool:
    """Return whether `source` is a template that has a Kubernetes resource, or includes one from a chart."""
    if b"{{" not in source:
        return False
    if _API_VERSION.search(source) and _KIND.search(source):
        return True
    return "/templates/" in f"/{path}" and _LEADING_ACTION.search(source) is not None


def extract_template_resources(source: bytes) -> list[Symbol]:
    """Return a symbol for each document that has a `kind`. A templated name stays as it is written."""
    text = _TEMPLATE_COMMENT.sub(lambda match: "\n" * match[0].count("\n"), source.decode(errors="replace"))
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    symbols = []
    for is_separator, group in groupby(lines, key=lambda line: _SEPARATOR.match(line[1]) is not None):
        document = list(group)
        if not is_separator and (kind := _find_value([line for _, line in document], "kind:")):
            name = ".".join(filter(None, (kind, _find_resource_name(document))))
            symbols.append(Symbol(name, "resource", document[0][0], document[-1][0]))
    return symbols


def _find_resource_name(document: list[_NumberedLine]) -> str:
    metadata_lines: list[str] = []
    in_metadata = False
    for _, line in document:
        if line.lstrip().startswith("{{"):
            continue
        if not line[0].isspace():
            in_metadata = line.startswith("metadata:")
        elif in_metadata:
            metadata_lines.append(line)
    if not metadata_lines:
        return ""
    indentation = metadata_lines[0].removesuffix(metadata_lines[0].lstrip())
    return _find_value(metadata_lines, f"{indentation}name:")


def _find_value(lines: list[str], prefix: str) -> str:
    value = next((line.removeprefix(prefix) for line in lines if line.startswith(prefix)), "")
    return value.partition(" #")[0].strip().strip("\"'")
