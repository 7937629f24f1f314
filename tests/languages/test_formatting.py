"""An edit is cosmetic only if it cannot change behavior in its language."""

import json

import pytest

from foreshock.git.repository import Repository
from foreshock.history.repository_metadata import RepositoryMetadata
from foreshock.history.walker import analyze_commits
from repo_builder import GitRepoBuilder

LOOP = "def f(items):\n    for item in items:\n        total += item\n    return total\n"
HEREDOC = 'resource "a" "b" {\n  script = <<-EOT\n    a: 1\n    b: 2\n  EOT\n}\n'
STATEMENT = "release_the_connection(connection);\n"
FILLER = "".join(f"  step_{index}();\n" for index in range(5))


def make_notebook(source, count=1, note="Title", indent=1):
    outputs = [{"text": [f"{count}\n"], "data": {"source": [str(count)]}}]
    cells = [
        {"cell_type": "markdown", "source": [note]},
        {
            "cell_type": "code",
            "execution_count": count,
            "outputs": outputs,
            "source": source.splitlines(True),
        },
    ]
    return json.dumps({"cells": cells}, indent=indent)


# Each case is a file name, its content, and a replacement.
CODE_EDITS = [
    ("a.py", LOOP, "    return", "        return"),
    ("a.py", LOOP, "    return total", "        return total\n    log()"),
    ("a.py", LOOP.replace("\n", "\r"), "    return", "        return"),
    ("a.py", "# Rates\rrate = 1\r", "1", "2"),
    ("a.py", "x = 'a b'\n", "a b", "ab"),
    ("a.py", "x = (a)\n", "a", "a,"),
    ("a.py", "x = y[a]\n", "a", "a,"),
    ("a.py", "return (f(a, b))\n", "))", "),)"),
    ("a.py", "x = ['a', 'b']\n", ",", ""),
    ("a.py", "x = f(a)\n", "a", "'a'"),
    ("a.c", "f('a');\n", "'", '"'),
    ("a.sh", "echo '$a'\n", "'", '"'),
    ("a.js", "x = [a,];\n", ",", ",,"),
    ("a.py", "x = not a\n", "not a", "nota"),
    ("a.py", "run\n(x)\n", "\n(", "("),
    ("a.py", 'x = """\na\n  b\n"""\n', "  b", "b"),
    ("a.py", 'x = """\na\nb\n"""\n', "a\n", "a\n\n"),
    ("a.py", 'run(\n    """\n    select 1\n    """\n)\n', "1", "2"),
    ("a.py", "#!/usr/bin/python2\nx = 1\n", "2", "3"),
    ("a.yml", "a:\n  b: 1\nc: 2\n", "c:", "  c:"),
    ("a.yml", "- a:\n    b: 1\n", "    b", "  b"),
    ("a.yml", "a: x y\n", "x y", "x  y"),
    ("a.yml", "a: x, y\n", ", ", ","),
    ("a.yml", "a: 1\n", ": ", ":"),
    ("a.yml", "a: |\n  x\n  # y\n", "y", "z"),
    ("a.yml", "a: |\n  x\n  y\n", "  y", "   y"),
    ("Makefile", "all:\n\tcc a.c\n", "\t", "    "),
    ("a.hs", "f = do\n  a\n  when b $ do\n    c\n  d\n", "  d\n", "    d\n"),
    ("a.sh", "rm -r /srv/cache\n", "/srv", "/ srv"),
    ("a.sh", "a=1\n", "=", " = "),
    ("a.sh", "cd a\nls\n", "a\n", "a "),
    ("a.sh", "cat <<EOF\n  a\nEOF\n", "  a", "a"),
    ("a.sh", "cat <<'EOF'\n# a\nEOF\n", "# a", "# b"),
    ("a.sh", 'echo "a\n  b"\n', "  b", "b"),
    ("a.js", "x = /a b/;\n", "a b", "a  b"),
    ("a.js", "x = /https?:\\/\\//.test(a);\n", "(a)", "(b)"),
    ("a.js", "function f() {\n  return x;\n}\n", "return x", "return\n  x"),
    ("a.js", "x = `a\n  b`;\n", "  b", "b"),
    ("a.c", "x = a - -b;\n", "- -", "--"),
    ("a.c", "#define F(x) x\n", "F(", "F ("),
    ("a.c", "#define A 1\nint b;\n", "1\n", "1 "),
    ("a.c", f"void f() {{\n if (a) {{\n{FILLER}  {STATEMENT} }}\n}}\n",
        f"{FILLER}  {STATEMENT} }}", f"{FILLER} }}\n {STATEMENT}"),
    ("a.c", f"void f() {{\n  {STATEMENT}{FILLER}}}\nvoid g() {{\n}}\n",
        f"  {STATEMENT}{FILLER}}}\nvoid g() {{\n", f"{FILLER}}}\nvoid g() {{\n  {STATEMENT}"),
    ("a.java", 'String s = """\n  a b\n  """;\n', "a b", "a  b"),
    ("a.css", "a .b { top: 0 }\n", " .b", ".b"),
    ("a.html", "<pre>\n  a\n</pre>\n", "  a", "a"),
    ("a.rb", "x = <<~SQL\n  a b\nSQL\n", "a b", "a  b"),
    ("a.php", "<?php\n#[Route('/a')]\nfunction f() {}\n", "/a", "/b"),
    ("a.go", "//go:build linux\npackage a\n", "linux", "darwin"),
    ("Dockerfile.dev", "# syntax=docker/dockerfile:1\nFROM a\n", ":1", ":2"),
    ("a.unknown", "a\n  b\n", "  b", "b"),
    ("a.tf", 'resource "a" "b" {\n  name = "x y"\n}\n', "x y", "xy"),
    ("a.tf", HEREDOC, "    b", "      b"),
    ("a.tf", HEREDOC, "1\n", "1\n\n"),
    ("a.tf.json", '{"locals": {\n"a": "x y"\n}}\n', "x y", "xy"),
    ("a.ipynb", make_notebook(LOOP), "    return", "        return"),
    ("a.ipynb", make_notebook("x = 1", indent=None), "x = 1", "x = 2"),
    ("a.yml", "# ENC[AES256_GCM,data:abcd,iv:a] marks a secret\na: 1\n", "secret\na: 1", "value\na: 2"),
    ("a.py", 'marker = "ENC[AES256_GCM,data:abcd"\n', "abcd", "efgh"),
]  # fmt: skip
COSMETIC_EDITS = [
    ("a.py", LOOP, "    ", "  "),
    ("a.py", LOOP, "\n", "  \r\n"),
    ("a.py", LOOP, "\n", "\r"),
    ("a.py", "x=f(a,-1,**b)\n", "x=f(a,-1,**b)", "x = f(\n    a, -1, **b\n)"),
    ("a.py", "x = f(a,\n      b)\n", "      b", "    b"),
    ("a.py", "x = [\n  1,\n  2\n]\n", "  ", "    "),
    ("a.py", "x = a + \\\n  b\n", "  b", "    b"),
    ("a.py", 'def f():\n    """Run.\n\n    Slowly.\n    """\n', "Slowly", "Quickly"),
    ("a.py", "x = f('a', [b])\n", "'a', [b]", '\n    "a",\n    [\n        b,\n    ],\n'),
    ("a.py", "if a: b()\nc()\n", ": ", ":\n    "),
    ("a.js", "if (a)\n{\n  b();\n}\n", "\n{", " {"),
    ("a.yml", "a:\n    b:   [1,2]\n    c: |\n        x\n", "    ", "  "),
    ("a.yml", "a:   [1,2] # x\n", "  [1,2] # x", "[ 1, 2 ]"),
    ("a.yml", "a:\n- b: 1\n  c: 2\n", "\n- b: 1\n  c", "\n  - b: 1\n    c"),
    ("Makefile", "all:\n\tcc  a.c\n", "  ", " "),
    ("a.sh", "if a;then\nb|c\nfi\n", ";then\nb|c", "; then\n  b | c"),
    ("a.go", "func f(){\nx:=a+b\n}\n", "(){\nx:=a+b", "() {\n\tx := a + b"),
    ("a.c", "int *f(int a)\n{\n  return a<-1;\n}\n",
        "int *f(int a)\n{\n  return a<-1;\n}", "int* f(int a) { return a < -1; }"),
    ("a.cc", "A<B<int> > x;\n", "> >", ">>"),
    ("a.js", "a.b().c(d, e);\n", ".c(d, e)", "\n  .c(\n    d,\n    e\n  )"),
    ("a.rs", "fn f<'a>(x:&'a str){}\n", ":&'a str){", ": &'a str) {"),
    ("a.css", "a{top:0;}\n", "{top:0;}", " {\n  top: 0;\n}"),
    ("a.php", "<?php\n# Route a\nf();\n", "Route a", "Route b"),
    ("a.js", "x=/[" * 200_000 + "\n", "\n", " \n"),
    ("a.unknown", "a\n  b\n", "\n", " \r\n"),
    ("a.tf", 'resource "a" "b" {\nname="${ var.x }-y"\n}\n', 'name="${ var.x }', '  name = "${var.x}'),
    ("a.tf", HEREDOC, "\n  ", "\n    "),
    ("a.tf.json", '{"locals": {\n"a":"x y"\n}}\n', '"a":', '  "//": "A note",\n  "a": '),
    ("a.ipynb", make_notebook(LOOP), make_notebook(LOOP), make_notebook(LOOP, 2, "Heading", indent=2)),
]  # fmt: skip


@pytest.fixture(scope="module")
def analyses(tmp_path_factory):
    """The analysis of each edit, made in its own commit so that no line can move between cases."""
    repo_builder = GitRepoBuilder(tmp_path_factory.mktemp("formatting"))
    edits = CODE_EDITS + COSMETIC_EDITS
    repo_builder.commit("Add", {f"{index}/{edit[0]}": edit[1] for index, edit in enumerate(edits)})
    commit_ids = [
        repo_builder.commit("Edit", {f"{index}/{name}": text.replace(old, new)})
        for index, (name, text, old, new) in enumerate(edits)
    ]
    with Repository.open(repo_builder.path).objects as objects:
        analyzer = RepositoryMetadata().create_analyzer(objects)
        results = analyze_commits(analyzer, objects, objects.read_commits(commit_ids))
        return {edit: analysis.files[0] for edit, analysis in zip(edits, results, strict=True)}


@pytest.mark.parametrize("edit", CODE_EDITS, ids=lambda edit: f"{edit[0]}:{edit[3]}")
def test_an_edit_that_can_change_behavior_is_code(analyses, edit):
    assert analyses[edit].added_code


@pytest.mark.parametrize("edit", COSMETIC_EDITS, ids=lambda edit: f"{edit[0]}:{edit[3][:30]}")
def test_reformatting_is_cosmetic(analyses, edit):
    file = analyses[edit]
    assert file.is_read
    assert (file.added_code, file.deleted_code) == ({}, {})
