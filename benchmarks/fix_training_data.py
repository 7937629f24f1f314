"""The labelled commit messages that `fix_classifier.py` trains on."""

import csv
import io
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from foreshock.fix_detection.diff_shape import extract_shape_features
from foreshock.fix_detection.message_type import classify_message
from foreshock.git.repository import Repository
from foreshock.history.repository_metadata import RepositoryMetadata
from foreshock.history.walker import analyze_commits

LABELS_CLONE, LABELS_COMMIT = "evidencebp+commit-classification", "b50b6ea6b239"
MESSAGE_SETS = {
    "Amit": ("repo2018_test.csv", "model_validation_samples.csv", "random_batch_18_nov_2020.csv"),
    "Levin": ("train/stas_labeling2.csv",),
}
LABEL_VALUES = {"true": True, "false": False, "c": True, "p": False, "a": False}
TRAILER_START_DATES = {"DPDK/dpdk": "2016-01-01", "NetworkManager/NetworkManager": "2016-01-01"}
MAX_MESSAGES_PER_SOURCE = {"trailer": 8000, "prefix": 2000, "verb": 1500}
DIFFS_PER_SOURCE = {"trailer": 700, "prefix": 200, "verb": 60}
COMMONS_PROJECTS = (
    "bcel beanutils codec collections compress configuration dbcp digester io jcs lang math net scxml"
    " validator vfs"
)
CHANGELOG_PATHS = {
    "apache/mesos": "CHANGELOG",
    "apache/parquet-java": "CHANGES.md",
    "apache/gora": "CHANGES.md",
} | {f"apache/commons-{name}": "src/changes/changes.xml" for name in COMMONS_PROJECTS.split()}

_CHANGELOG_LINE = re.compile(
    r"^[ *#]*(?P<type>Bug|Improvement|New Feature|Task|Sub-task|Epic|Story|Wish|Test|Documentation)s?\s*$"
    r"|^(?P<heading>Release Notes|[A-Z].*:$|#+ )|^[ *]*\[[A-Z]+-\d+\]\S* - (?P<title>.+)",
    re.M,
)
_TRAILER = re.compile(r"^Fixes: [0-9a-f]{7}.*(?:\n\s+\S.*)?", re.M)
_PREFIX = re.compile(r"(fix|feat|refactor|perf|chore)(?:\([^)\n]*\))?!?: *", re.I)
_FIRST_WORD = re.compile(r"\A((?:\[[^]\n]*\] *|\S+: +)*)([A-Za-z]+) +")


class WeakExample(msgspec.Struct):
    """A `message` without the marker that gave `is_fix`. `group` is the repository and kind of marker."""

    group: str
    message: str
    is_fix: bool
    shape: dict[str, float] | None = None


def run_git(clone, *arguments):
    output = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout
    return output.decode(errors="replace")


def read_message_set(clones, name):
    """Return the (message, is_fix) pairs that people labelled in the set `name`."""
    csv.field_size_limit(sys.maxsize)
    column = "original_label" if name == "Levin" else "Is_Corrective"
    return [
        (row["message"], LABEL_VALUES[row[column].lower()])
        for path in MESSAGE_SETS[name]
        for row in csv.DictReader(
            io.StringIO(run_git(clones / LABELS_CLONE, "show", f"{LABELS_COMMIT}:data/{path}"), newline="")
        )
        if row[column].lower() in LABEL_VALUES
    ]


def restore_line_breaks(message):
    """Return a `message` of the Levin set, which has hyphens for line breaks, with a subject and a body."""
    subject, _, body = message.partition("--")
    return subject.replace("- ", " ") + "\n\n" + body.replace("-", " ")


def mask_marker(message, uses_trailers):
    """Return the kind of marker in `message`, the message without it and the label, or None."""
    if uses_trailers:
        return "trailer", _TRAILER.sub("", message), bool(_TRAILER.search(message))
    if match := _PREFIX.match(message):
        return "prefix", message[match.end() :], match[1].lower() == "fix"
    if match := _FIRST_WORD.match(message):
        is_fix = classify_message(message).is_fix
        # Both classes lose their first word, so that its absence is no evidence.
        if not is_fix or match[2].lower().startswith("fix"):
            return "verb", match[1] + message[match.end() :], is_fix
    return None


def read_shapes(clone, commit_ids):
    """Return the shape features of each of `commit_ids` in `clone`."""
    with closing(Repository.open(clone)) as repository:
        objects = repository.objects
        analyzer = RepositoryMetadata().create_analyzer(objects)
        analyses = analyze_commits(analyzer, objects, objects.read_commits(commit_ids))
        return [extract_shape_features(analysis.files) for analysis in analyses]


def sample_repository(clones, repo, tip):
    """Return a reproducible sample of the weakly labelled commits of `repo` up to `tip`."""
    clone, since = clones / repo.replace("/", "+"), TRAILER_START_DATES.get(repo)
    log = run_git(
        clone, "log", "--no-merges", "-z", "--format=%H %B", f"--since={since or '1971-01-01'}", tip
    )
    records = sorted(record.split(" ", 1) for record in log.split("\0") if record)
    examples_by_kind = {kind: {} for kind in MAX_MESSAGES_PER_SOURCE}
    for commit_id, message in records[:8000]:
        if masked := mask_marker(message.strip()[:3000], bool(since)):
            kind, masked_message, is_fix = masked
            if len(examples_by_kind[kind]) < MAX_MESSAGES_PER_SOURCE[kind]:
                examples_by_kind[kind][commit_id] = WeakExample(f"{repo} {kind}", masked_message, is_fix)
    diff_examples = {
        commit_id: examples[commit_id]
        for kind, examples in examples_by_kind.items()
        for commit_id in list(examples)[: DIFFS_PER_SOURCE[kind]]
    }
    for example, shape in zip(diff_examples.values(), read_shapes(clone, list(diff_examples)), strict=True):
        example.shape = shape
    return [example for examples in examples_by_kind.values() for example in examples.values()]


def read_changelog(clones, repo):
    """Return the issue titles in the changelog of `repo`, labelled by their type in the issue tracker."""
    text = run_git(clones / repo.replace("/", "+"), "show", f"HEAD:{CHANGELOG_PATHS[repo]}")
    types_by_title, issue_type = {}, None
    if CHANGELOG_PATHS[repo].endswith(".xml"):
        for action in ElementTree.fromstring(text).findall(".//{*}action[@issue]"):
            types_by_title[" ".join("".join(action.itertext()).split())] = action.get("type")
    for match in _CHANGELOG_LINE.finditer(text):
        if not match["title"]:
            issue_type = match["type"]
        elif issue_type:
            types_by_title[match["title"]] = issue_type
    return [
        WeakExample(f"{repo} tracker", title, issue_type in ("fix", "Bug"))
        for title, issue_type in types_by_title.items()
    ]


def read_weak_examples(clones, cache_directory):
    """Return the weak examples of the pool's repositories, except those that `fix_audit.csv` tests on."""
    tips = {row["repo"]: row["commit"] for row in _read_table("pool.csv")}
    tips |= dict.fromkeys(TRAILER_START_DATES.keys() - tips.keys(), "HEAD")
    examples = [example for repo in CHANGELOG_PATHS for example in read_changelog(clones, repo)]
    cache_directory.mkdir(parents=True, exist_ok=True)
    for repo in sorted(tips.keys() - {row["repo"] for row in _read_table("fix_audit.csv")}):
        path = cache_directory / f"{repo.replace('/', '+')}.json"
        if not path.exists():
            path.write_bytes(msgspec.json.encode(sample_repository(clones, repo, tips[repo])))
        examples += msgspec.json.decode(path.read_bytes(), type=list[WeakExample])
    return examples


def _read_table(name):
    return list(csv.DictReader(Path(__file__).with_name(name).read_text().splitlines()))
