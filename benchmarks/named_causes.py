"""Builds test repositories from projects whose developers name a bug's cause in a `Fixes:` trailer.

For each project, CLONES/NAME.stripped is a copy whose messages contain no commit id, and
CLONES/NAME.stripped.csv lists its pairs of fix and bug-inducing commit. The copy shares the clone's objects.
"""

import argparse
import csv
import re
import subprocess
from collections import defaultdict
from pathlib import Path

NAMED_CAUSE_REPOSITORIES = ("DPDK/dpdk", "NetworkManager/NetworkManager", "FRRouting/frr")
MIN_ID_LENGTH = 7

TRAILER = re.compile(rb"^[ \t]*Fixes:[ \t]*(?:commit )?([0-9a-f]{7,40})\b", re.I | re.M)
# The quoted subject after an id identifies the commit too, and may wrap.
QUOTED_SUBJECT = rb"""(?:[\s:,]*(?:\(["'].{0,300}?["']\)|\([^()]{0,200}\)|"[^"]{0,200}"))?"""
TRAILER_LINE = re.compile(
    rb"^[ \t]*Fixes:[ \t]*(?:commit )?[0-9a-f]{6,40}\b" + QUOTED_SUBJECT + rb"[^\n]*\n?", re.I | re.M | re.S
)
COMMIT_REFERENCE = re.compile(rb"\b([0-9a-f]{7,40})\b" + QUOTED_SUBJECT, re.S)


def run_git(directory, *arguments, stdin=None):
    return subprocess.run(
        ["git", "-C", directory, *arguments], input=stdin, check=True, stdout=subprocess.PIPE
    ).stdout


def read_commits(clone):
    """Return the id, tree, parents, author, committer and message of the commits of `clone`, oldest first."""
    fields = "%H%n%T%n%P%n%an <%ae> %ad%n%cn <%ce> %cd%n%B"
    log = run_git(clone, "log", "-z", "--reverse", "--topo-order", "--date=raw", f"--format={fields}")
    return [record.split(b"\n", 5) for record in log.split(b"\0") if record]


def strip_references(message, resolve_id):
    """Return `message` without `Fixes:` trailers and without the ids that `resolve_id` recognizes."""
    return COMMIT_REFERENCE.sub(
        lambda match: b"" if resolve_id(match[1]) else match[0], TRAILER_LINE.sub(b"", message)
    )


def build_stripped_copy(clone, output_directory):
    """Write the copy of `clone` to `output_directory`. Return its (fix, cause) pairs, in the copy's ids."""
    commits = read_commits(clone)
    marks = {commit[0]: mark for mark, commit in enumerate(commits, 1)}
    ids_by_prefix = defaultdict(list)
    for commit_id in marks:
        ids_by_prefix[commit_id[:MIN_ID_LENGTH]].append(commit_id)

    def resolve_id(prefix):
        prefix = prefix.lower()
        matches = [
            match for match in ids_by_prefix.get(prefix[:MIN_ID_LENGTH], ()) if match.startswith(prefix)
        ]
        return matches[0] if len(matches) == 1 else None

    stream, pairs = [], []
    for commit_id, tree, parents, author, committer, message in commits:
        mark = marks[commit_id]
        cause_ids = set(map(resolve_id, TRAILER.findall(message))) - {None}
        pairs += sorted((mark, marks[cause_id]) for cause_id in cause_ids if marks[cause_id] < mark)
        message = strip_references(message, resolve_id)
        stream.append(b"reset refs/heads/main\ncommit refs/heads/main\nmark :%d\n" % mark)
        stream.append(b"author %s\ncommitter %s\ndata %d\n%s\n" % (author, committer, len(message), message))
        for index, parent in enumerate(parents.split()):
            stream.append(b"%s :%d\n" % (b"merge" if index else b"from", marks[parent]))
        stream.append(b'M 040000 %s ""\n\n' % tree)
    run_git(".", "init", "--quiet", "--bare", "--initial-branch=main", output_directory)
    objects = run_git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (output_directory / "objects/info/alternates").write_bytes(objects)
    options = ("--quiet", "--force", "--date-format=raw-permissive", "--export-marks=marks")
    run_git(output_directory, "fast-import", *options, stdin=b"".join(stream))
    new_ids = dict(line[1:].split() for line in (output_directory / "marks").read_text().splitlines())
    return [(new_ids[str(fix)], new_ids[str(cause)]) for fix, cause in pairs]


def get_stripped_path(clones, repo):
    """Return the directory of the copy of `repo` in `clones`, and build it if it is missing."""
    name = repo.replace("/", "+")
    path, pairs_path = clones / f"{name}.stripped", clones / f"{name}.stripped.csv"
    if not pairs_path.exists():
        pairs = build_stripped_copy(clones / name, path)
        with pairs_path.open("w", newline="") as file:
            csv.writer(file).writerows([("fix", "inducing"), *pairs])
    return path


def read_named_causes(clones, repo):
    """Map each fix in the copy of `repo` in `clones` to the ids of its bug-inducing commits."""
    causes = defaultdict(set)
    with Path(f"{get_stripped_path(clones, repo)}.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            causes[row["fix"]].add(row["inducing"])
    return dict(causes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    arguments = parser.parse_args()
    for repo in NAMED_CAUSE_REPOSITORIES:
        causes = read_named_causes(arguments.clones, repo)
        print(f"{repo}: {len(causes)} fixes, {sum(map(len, causes.values()))} pairs")


if __name__ == "__main__":
    main()
