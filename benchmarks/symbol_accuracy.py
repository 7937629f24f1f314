"""Compares the symbols of 200 changed files per language and format with those of a reference parser.

Needs javac, Universal Ctags, and Node.js with the `typescript` package (version 5) on NODE_PATH.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import symbol_references as references
from foreshock.languages.symbols import Symbol, extract_symbols
from symbol_references import Reference, make_program_reader, make_section_reader, make_yaml_reader

FILE_COUNT = 200
read_typescript = make_program_reader("node", "typescript_symbols.cjs")
GITLAB_KEYWORDS = ("include", "stages", "variables", "workflow", "default", "image", "cache", "before_script")
SUBJECTS = {
    "Python": ("pallets/flask", ["*.py"], references.read_python),
    "JavaScript": ("expressjs/express", ["*.js"], read_typescript),
    "TypeScript": ("CDCgov/prime-simplereport", ["*.ts", "*.tsx"], read_typescript),
    "Java": ("apache/commons-codec", ["*.java"], make_program_reader("java", "JavaSymbols.java")),
    "Go": ("cloudfoundry/bosh-bootloader", ["*.go", ":!vendor"], references.read_ctags),
    "Kotlin": ("square/moshi", ["*.kt"], references.read_ctags),
    "C": ("analogdevicesinc/libiio", ["*.c"], references.read_ctags),
    "C++": (
        "sqlitebrowser/sqlitebrowser",
        ["src/*.cpp", "src/*.h", ":!src/sql/parser"],
        references.read_ctags,
    ),
    "C#": ("serilog/serilog", ["*.cs"], references.read_ctags),
    "Rust": ("BurntSushi/ripgrep", ["*.rs"], references.read_ctags),
    "Ruby": ("Katello/katello", ["*.rb"], references.read_ctags),
    "PHP": ("Seldaek/monolog", ["*.php"], references.read_ctags),
    "shell": ("Azure/sap-automation", ["*.sh"], references.read_ctags),
    "Kubernetes": ("kubernetes/examples", ["*.yaml"], make_yaml_reader(references.list_kubernetes_resources)),
    "Helm": ("magma/magma", ["*/templates/*.yaml"], references.read_helm_templates),
    "CloudFormation": (
        "aws-cloudformation/aws-cloudformation-templates",
        ["*.yaml"],
        make_section_reader("Resources"),
    ),
    "Ansible": (
        "kubernetes-sigs/kubespray",
        ["*/tasks/*.yml"],
        make_yaml_reader(references.list_ansible_tasks),
    ),
    "GitHub Actions": ("CDCgov/prime-simplereport", [".github/workflows/*.yml"], make_section_reader("jobs")),
    "GitLab CI": (
        "kubernetes-sigs/kubespray",
        [".gitlab-ci*.yml"],
        make_section_reader(None, GITLAB_KEYWORDS),
    ),
    "Compose": ("docker/awesome-compose", ["*compose.y*ml"], make_section_reader("services")),
}


def list_changed_files(clone: Path, pathspecs: list[str]) -> list[tuple[str, str]]:
    """Return the path and blob of the latest changed files. A path repeats only if there are too few."""
    command = ["git", "-C", clone, "log", "-600", "--no-merges", "--no-renames", "--raw", "--no-abbrev"]
    log = subprocess.check_output([*command, "--format=", "--diff-filter=AM", "--", *pathspecs], text=True)
    versions = [
        (path, blob) for blob, path in re.findall(r"^:\d+ 100\d+ \w+ (\w+) \w\t(.+)", log, re.MULTILINE)
    ]
    latest_blobs = dict(reversed(versions))
    versions.sort(key=lambda version: latest_blobs[version[0]] != version[1])
    return list({blob: (path, blob) for path, blob in versions}.values())[:FILE_COUNT]


def is_match(symbol: Symbol, reference: Reference) -> bool:
    """Return whether `symbol` has the name and the range of `reference`."""
    name = re.sub(r"#\d+$", "", symbol.name)
    if reference.is_exact:
        return (name, symbol.start_line, symbol.end_line) == reference[1:4]
    if symbol.end_line != reference.end_line or symbol.start_line > reference.start_line:
        return False
    header = reference.path.read_bytes().split(b"\n")[symbol.start_line - 1 : reference.start_line - 1]
    has_only_header = all(line.strip() and not line.rstrip().endswith((b";", b"}")) for line in header)
    name = re.sub(r"(?<=[A-Z])\(.*", "", name)  # ctags names `TEST(Cart, Empty)` by its macro.
    return has_only_header and _get_unqualified_name(name) == _get_unqualified_name(reference.name)


def _get_unqualified_name(name: str) -> str:
    return name.rpartition(".")[2].replace(" ", "")


def compare_symbols(subject: str, clones: Path, directory: Path, verbose: bool) -> str:
    """Return the table row of `subject`, whose files are copied from `clones` to `directory`."""
    repository, pathspecs, read_references = SUBJECTS[subject]
    clone, tables = clones / repository.replace("/", "+"), {}
    for path, blob in list_changed_files(clone, pathspecs):
        content = subprocess.check_output(["git", "-C", clone, "cat-file", "blob", blob])
        copy = directory / f"{blob[:8]}-{Path(path).name}"
        copy.write_bytes(content)
        tables[copy] = extract_symbols(path, content)
    unmatched = {path: list(table.symbols) for path, table in tables.items()}
    match_count, missed = 0, []
    for reference in read_references(list(tables)):
        if symbol := next((item for item in unmatched[reference.path] if is_match(item, reference)), None):
            unmatched[reference.path].remove(symbol)
            match_count += 1
        else:
            missed.append(reference)
    extra = [(path, symbol) for path, symbols in unmatched.items() for symbol in symbols]
    errors = [(path, table.error) for path, table in tables.items() if table.error]
    if verbose:
        for label, items in (("error", errors), ("missed", missed), ("extra", extra)):
            for path, *details in items:
                print(f"{subject} {label}: {path.name}", *details)
    symbol_count = match_count + len(extra)
    return (
        f"| {subject} | {repository} | {len(tables)} | {len(errors)} | {symbol_count:,} "
        f"| {match_count / symbol_count:.1%} | {match_count / (match_count + len(missed)):.1%} |"
    )


def main() -> None:
    """Parse the command line and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="directory of OWNER+NAME clones")
    parser.add_argument("--verbose", action="store_true", help="print each disagreement")
    parser.add_argument("subjects", nargs="*", choices=list(SUBJECTS))
    arguments = parser.parse_args()
    print(
        "| Language | Repository | Files | Not parsed | Symbols | Precision | Recall |"
        "\n|---|---|--:|--:|--:|--:|--:|"
    )
    for subject in arguments.subjects or SUBJECTS:
        with tempfile.TemporaryDirectory() as directory:
            print(compare_symbols(subject, arguments.clones, Path(directory), arguments.verbose), flush=True)


if __name__ == "__main__":
    main()
