"""Symbol extraction: names, kinds and ranges in each language and format, and the input limits."""

import subprocess
import sys

import pytest

from foreshock.languages.symbols import extract_symbols
from foreshock.languages.symbols.grammars import LANGUAGE_SPECS

# Each case is a source and its symbols, as "kind name start_line-end_line".
CASES = {
    "cart.py": (
        "class Cart:\n    @property\n    def total(self):\n        def add(): pass\n        return 1\n"
        "    # trailing\n\nasync def main(): pass\n",
        "class Cart 1-5; method Cart.total 2-5; function Cart.total.add 4-4; function main 8-8",
    ),
    "cart.js": (
        "export class Cart {\n  total() {}\n  add = () => 1\n}\nconst pay = async () => {\n}\n"
        "Cart.prototype.clear = function () {}\nconst api = { get() {} };\n[1].map(() => 2)\n",
        "class Cart 1-4; method Cart.total 2-2; method Cart.add 3-3; function pay 5-6; "
        "method Cart.clear 7-7; method api.get 8-8",
    ),
    "cart.ts": (
        "interface Item { id: number }\nclass Cart<T> {\n  @log\n  total(): number { return 1 }\n}\n",
        "class Item 1-1; class Cart 2-5; method Cart.total 3-4",
    ),
    "cart.tsx": ("const Cart = () => (\n  <div />\n)\n", "function Cart 1-3"),
    "cart.go": (
        "package cart\ntype Cart[T any] struct {\n}\nfunc (c *Cart[T]) Total() int {\n}\nfunc New() {}\n",
        "class Cart 2-3; method Cart.Total 4-5; function New 6-6",
    ),
    "Cart.java": (
        "class Cart {\n  Cart() {}\n  @Override\n  void add() {}\n  void add(int count) {}\n}\n",
        "class Cart 1-6; method Cart.Cart 2-2; method Cart.add 3-4; method Cart.add#2 5-5",
    ),
    "Cart.kt": (
        "class Cart {\n  fun total() = 1\n}\nfun List<Int>.sum() {\n}\nfun main() {}\n",
        "class Cart 1-3; method Cart.total 2-2; method List.sum 4-5; function main 6-6",
    ),
    "cart.c": (
        "typedef struct {\n  int id;\n} item;\nint total(void);\nstatic char *\nformat(void)\n{\n}\n",
        "class item 1-3; function format 5-8",
    ),
    "macros.c": (
        "#ifdef WIDE\nint total(long n) {\n#else\nint total(int n) {\n#endif\n  for_each(item) { n++; }\n}\n"
        "#if A\nvoid pay(void) {}\n#else\nvoid pay(void) {}\n#endif\n",
        "function total 2-7; function pay 9-9; function pay#2 11-11",
    ),
    "test_cart.c": (
        "TEST(empty)\n{\n}\nSYSCALL_DEFINE1(close, unsigned int, fd)\n{\n}\n",
        "function TEST(empty) 1-3; function SYSCALL_DEFINE1(close, unsigned int, fd) 4-6",
    ),
    "templates/included.yaml": ('{{- include "service" . }}\nspec:\n  port: 1\n', ""),
    "cart.cpp": (
        "namespace shop {\nclass SHOP_API Cart : public Base {\n  Q_OBJECT\n"
        "  int size() { return 0; }\n};\n"
        "template <class T>\nint &Box<T>::get() {}\n"
        "bool Cart::operator<(Cart o) {}\n}\nTEST(Cart, Empty) {}\n",
        "class Cart 2-5; method Cart.size 4-4; method Box.get 6-7; method Cart.operator< 8-8; "
        "function TEST(Cart, Empty) 10-10",
    ),
    "Cart.cs": (
        "namespace Shop;\nclass Cart {\n  [Pure]\n  int Total() => 1;\n  int Id { get; set; }\n"
        "  int Size { get { return 1; } }\n}\n",
        "class Cart 2-7; method Cart.Total 3-4; method Cart.Size 6-6",
    ),
    "cart.rs": (
        "#[derive(Debug)]\nstruct Cart;\nimpl<'a, T> Sum for &'a Cart<T> {\n  fn total() {}\n}\n"
        "mod tests {\n  #[test]\n  fn is_empty() {}\n}\n",
        "class Cart 1-2; method Cart.total 4-4; function tests.is_empty 7-8",
    ),
    "cart.rb": (
        "module Shop\n  class Cart\n    def self.build; end\n    def <=>(other)\n    end\n  end\nend\n",
        "class Shop 1-7; class Shop.Cart 2-6; method Shop.Cart.build 3-3; method Shop.Cart.<=> 4-5",
    ),
    "cart.php": (
        "<?php\nclass Cart {\n  function total() {}\n}\nfunction pay() {}\n",
        "class Cart 2-4; method Cart.total 3-3; function pay 5-5",
    ),
    "cart.sh": ("pay() {\n  :\n}\nfunction total { :; }\n", "function pay 1-3; function total 4-4"),
    "web.yaml": (
        "apiVersion: v1\nkind: Deployment\nmetadata:\n  name: web\n# next\n---\n"
        "apiVersion: v1\nkind: List\nitems:\n- kind: Service\n  metadata: {name: 'web'}\n",
        "resource Deployment.web 1-4; resource Service.web 10-11",
    ),
    "templates/web.yaml": (
        "{{- if .Values.web }}\napiVersion: v1\nkind: Service\nmetadata:\n  labels:\n    name: other\n"
        '{{ include "labels" . }}\n  name: web\n{{- end }}\n---\napiVersion: v1\nkind: Secret\nmetadata:\n'
        "  name: {{ .Release.Name }}\n",
        "resource Service.web 1-9; resource Secret.{{ .Release.Name }} 11-14",
    ),
    "stack.yml": (
        "Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n    Name: !Ref Name\n\nOutputs: {}\n",
        "resource Queue 2-4",
    ),
    "stack.json": ('{"Resources": {\n"Queue": {\n"Type": "AWS::SQS::Queue"}}}\n', "resource Queue 2-3"),
    "site.yml": (
        "- name: play\n  hosts: all\n  tasks:\n  - name: Install\n    block:\n    - name: Run {{ item }}\n"
        "      shell: |\n        make\n\n  - debug: {}\n",
        "task Install 4-8; task Run {{ item }} 6-8",
    ),
    "workflow.yml": ("on: push\njobs:\n  test:\n    runs-on: linux\n", "job test 3-4"),
    "ci/jobs.yml": ("variables:\n  A: b\nbuild:\n  script:\n  - make\n", "job build 3-5"),
    "stack/dev.yml": ("services:\n  db:\n    image: postgres\nvolumes:\n  data:\n", "service db 2-3"),
    "values.yaml": ("services:\n  db:\n    port: 1\nusers:\n- name: ann\n", ""),
    "notes.md": ("def main(): pass\n", ""),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", CASES)
def test_names_kinds_and_ranges(path, newline):
    source, expected = CASES[path]
    table = extract_symbols(path, source.replace("\n", newline).encode())
    assert table.error is None
    assert "; ".join(f"{s.kind} {s.name} {s.start_line}-{s.end_line}" for s in table.symbols) == expected


def test_every_language_has_a_case():
    covered_specs = {LANGUAGE_SPECS.get(path.rpartition(".")[2]) for path in CASES}
    assert covered_specs >= set(LANGUAGE_SPECS.values())


def test_line_belongs_to_innermost_symbol_only():
    table = extract_symbols("cart.py", CASES["cart.py"][0].encode())
    assert table.find_symbol(4).name == "Cart.total.add"
    assert table.find_symbol(7) is None
    assert table.list_own_lines(table.get_symbol("Cart.total")) == [2, 3, 5]
    assert [symbol.depth for symbol in table.symbols] == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("path", "source", "expected_error"),
    [
        ("a.py", "def a(): pass\ndef b(:\n", "syntax error at line 2"),
        ("a.c", "int a(void) {\n  if (1) {\n", "syntax error"),
        ("a.yml", "jobs:\n  a: [\n", "syntax error"),
        ("a.py", "#" * (3 << 20), "larger than 2 MiB"),
        ("a.js", "function a() {" * 60 + "}" * 60, "nested more than 50 deep"),
        ("a.yml", "- " * 1000 + "a", "levels of indentation"),
        ("a.yml", "".join(" " * depth + "a:\n" for depth in range(400)), "levels of indentation"),
        ("a.py", "".join(" " * depth + "if a:\n" for depth in range(700)) + "'a'", "levels of indentation"),
        ("a.yml", "- a\n" * 40_000, "longer than 32,000 lines"),
    ],
    ids=range(9),
)
def test_unparsable_file_reports_the_cause(path, source, expected_error):
    table = extract_symbols(path, source.encode())
    assert table.symbols == ()
    assert expected_error in table.error


def test_only_the_needed_grammar_is_imported():
    program = (
        "import sys; from foreshock.languages.symbols import extract_symbols; extract_symbols('a.go', b'');"
        "print([name for name in sys.modules if name.startswith('tree_sitter_') and '.' not in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['tree_sitter_go']\n"
