"""Reference symbols from parsers other than tree-sitter. Each reader maps file paths to symbols."""

import ast
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

DIRECTORY = Path(__file__).parent
CTAGS_KINDS = {
    "function",
    "func",
    "method",
    "singletonMethod",
    "class",
    "struct",
    "union",
    "enum",
    "interface",
}
CTAGS_KINDS |= {"trait", "object"}
MULTILINE_STRING = re.compile(
    r'''""".*?"""|(?<![\w\\])r(#*)".*?"\1|"\\\n.*?(?<!\\)"|<<[<~-]? ?['"]?([A-Z]\w+)\b.*?\n\s*\2\b''',
    re.DOTALL,
)


class Reference(NamedTuple):
    """A symbol. Unless `is_exact`, `name` has no scopes and `start_line` is the line of the name."""

    path: Path
    name: str
    start_line: int
    end_line: int
    is_exact: bool = True


type Reader = Callable[[list[Path]], Iterator[Reference]]


def read_python(paths: list[Path]) -> Iterator[Reference]:
    """Yield the definitions that `ast` finds."""

    def visit_node(path: Path, node: ast.AST, scope: str) -> Iterator[Reference]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            start_line = min(item.lineno for item in [node, *node.decorator_list])
            yield Reference(path, scope + node.name, start_line, node.end_lineno)
            scope += node.name + "."
        for child in ast.iter_child_nodes(node):
            yield from visit_node(path, child, scope)

    for path in paths:
        yield from visit_node(path, ast.parse(path.read_bytes()), "")


def make_program_reader(program: str, script: str) -> Reader:
    """Return a reader that runs `script` of this directory with `program`."""

    def read_symbols(paths: list[Path]) -> Iterator[Reference]:
        for row in subprocess.check_output([program, DIRECTORY / script, *paths], text=True).splitlines():
            path, name, start_line, end_line = row.split("\t")
            yield Reference(Path(path), name, int(start_line), int(end_line))

    return read_symbols


def read_ctags(paths: list[Path]) -> Iterator[Reference]:
    """Yield the definitions that Universal Ctags finds. Indentation gives the end where it has none."""
    command = [
        "ctags",
        "--output-format=json",
        "--fields=+nel",
        "--sort=no",
        "--pattern-length-limit=0",
        "--extras=-{anonymous}",
        *paths,
    ]
    for tag in map(json.loads, subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()):
        is_class_like = (tag["language"], tag["kind"]) in (("Ruby", "module"), ("Rust", "macro"))
        # ctags reports the lambdas, lambda parameters and companion objects of Kotlin as definitions.
        is_anonymous = tag["language"] == "Kotlin" and not re.search(
            rf"\b(fun|class|object|interface) .*{re.escape(tag['name'])}", tag["pattern"]
        )
        if (tag["kind"] in CTAGS_KINDS or is_class_like) and not is_anonymous:
            path = Path(tag["path"])
            has_end = "end" in tag and tag["language"] in ("C", "C++", "Go")
            end_line = tag["end"] if has_end else _find_indented_end(path, tag["line"])
            yield Reference(path, tag["name"], tag["line"], end_line, is_exact=False)


@lru_cache(maxsize=1)
def _read_lines(path: Path) -> list[str]:
    """Return the lines of `path`, with raw strings and here documents emptied: their indentation is free."""
    text = path.read_text(errors="replace").expandtabs(4)
    return MULTILINE_STRING.sub(lambda match: "\n" * match[0].count("\n") + " " * 200, text).split("\n")


def _find_indented_end(path: Path, start_line: int) -> int:
    lines = _read_lines(path)
    indentation = len(lines[start_line - 1]) - len(lines[start_line - 1].lstrip())
    end_line = start_line
    for number, line in enumerate(lines[start_line:], start_line + 1):
        text = line.lstrip()
        line_indentation = len(line) - len(text)
        if not text or (line_indentation <= indentation and text.startswith(("#", "//"))):
            continue
        if line_indentation == indentation and re.match(r"(\}|end\b)", text):
            return number
        is_continued = line_indentation == indentation and re.match(r"[{)>]|(where|rescue|ensure)\b", text)
        if line_indentation <= indentation and not is_continued:
            break
        end_line = number
    return end_line


def make_yaml_reader(list_units: Callable[[yaml.Node], Iterator[tuple[str, yaml.Node, yaml.Node]]]) -> Reader:
    """Return a PyYAML reader. `list_units` yields the name, first node and value of each unit."""

    def read_symbols(paths: list[Path]) -> Iterator[Reference]:
        for path in paths:
            text = path.read_text()
            try:
                documents = list(yaml.compose_all(text))
            except yaml.YAMLError:
                continue
            for name, first, value in (unit for document in documents for unit in list_units(document)):
                end_line = text[: _find_end_offset(value, first)].rstrip().count("\n") + 1
                yield Reference(path, " ".join(name.split()), first.start_mark.line + 1, end_line)

    return read_symbols


def _find_end_offset(node: yaml.Node, previous: yaml.Node) -> int:
    if node.start_mark.index < previous.start_mark.index:  # An alias has the marks of its anchor.
        return previous.end_mark.index + 1
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.index
    if isinstance(node, yaml.MappingNode):
        return _find_end_offset(node.value[-1][1], node.value[-1][0])
    return _find_end_offset(node.value[-1], node)


def _get_entry(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for pair_key, value in pairs if pair_key.value == key), None)


def make_section_reader(section: str | None, excluded_keys: tuple[str, ...] = ()) -> Reader:
    """Return a reader of the entries of the top-level mapping `section`, or of the document itself."""

    def list_units(document: yaml.Node) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
        mapping = _get_entry(document, section) if section else document
        for key, value in mapping.value if isinstance(mapping, yaml.MappingNode) else []:
            if key.value not in excluded_keys:
                yield key.value, key, value

    return make_yaml_reader(list_units)


def list_kubernetes_resources(document: yaml.Node) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
    """Yield the resource of `document`, or the items of a list."""
    if items := _get_entry(document, "items"):
        for item in items.value:
            yield from list_kubernetes_resources(item)
    elif kind := _get_entry(document, "kind"):
        name = _get_entry(_get_entry(document, "metadata"), "name")
        yield kind.value + (f".{name.value}" if name else ""), document, document


def read_helm_templates(paths: list[Path]) -> Iterator[Reference]:
    """Yield the resources that PyYAML finds once template actions are masked.

    A resource's range is the lines of its document that are neither blank nor comments.
    """
    for path in paths:
        text = re.sub(
            r"(?s)\{\{-? ?/\*.*?\*/ ?-?\}\}", lambda match: "\n" * match[0].count("\n"), path.read_text()
        )
        for document in re.finditer(r"(?ms)(?:^---|\A)(.*?)(?=^---|\Z)", text):
            masked = re.sub(r"(?m)^\s*(\{\{(?:(?!\}\})[\s\S])*\}\}[ \t]*)+$", "", document[1])
            masked = re.sub(r"(?s)\{\{.*?\}\}", lambda match: f"ACTION{match[0].encode().hex()}X", masked)
            try:
                resources = list(list_kubernetes_resources(yaml.compose(masked)))
            except yaml.YAMLError:
                continue
            lines = enumerate(document[1].split("\n"), text.count("\n", 0, document.start()) + 1)
            numbers = [number for number, line in lines if line.strip()[:1] not in ("", "#")]
            for name, *_ in resources:
                name = re.sub(r"ACTION([0-9a-f]+)X", lambda match: bytes.fromhex(match[1]).decode(), name)
                yield Reference(path, " ".join(name.split()), numbers[0], numbers[-1])


def list_ansible_tasks(tasks: yaml.Node | None) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
    """Yield the named tasks of the task list `tasks`."""
    for task in tasks.value if isinstance(tasks, yaml.SequenceNode) else []:
        if name := _get_entry(task, "name"):
            yield name.value, task, task
        for key in ("block", "rescue", "always"):
            yield from list_ansible_tasks(_get_entry(task, key))
