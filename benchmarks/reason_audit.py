"""Prints the reasons that `foreshock score` shows for a seeded sample of commits, to be checked against git.

reason_audit.csv has a model's label for each reason: `false` (or misleading), `useless` or `specific`.
A commit without a reason has one row, labeled `none`. The rows of seed 0 predate rules tuned on them.
"""

import argparse
import random
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import foreshock
from foreshock.formatters.text import REASONS_PER_LOCATION
from foreshock.scoring.records import Assessment, Reason


def shuffle_commits(clone: Path, seed: int) -> list[str]:
    """Return the ids of the non-merge commits of `clone`, in a random order from `seed`."""
    commit_ids = subprocess.check_output(["git", "-C", clone, "rev-list", "--no-merges", "HEAD"], text=True)
    shuffled_ids = sorted(commit_ids.split())
    random.Random(seed).shuffle(shuffled_ids)
    return shuffled_ids


def iterate_displayed_reasons(assessment: Assessment) -> Iterator[tuple[str, Reason]]:
    """Yield the reasons that the text output can show for `assessment`, each with its location."""
    if assessment.change.level != "low":
        yield from (("change", reason) for reason in assessment.change.reasons)
    for location in assessment.places():
        name = f"{location.file}:{location.line} {location.block or location.symbol or ''}".rstrip()
        yield from ((name, reason) for reason in location.reasons[:REASONS_PER_LOCATION])


def print_sample(clone: Path, store: Path, commit_count: int, seed: int) -> None:
    """Print the reasons of `commit_count` random commits of `clone` that change production code."""
    project = foreshock.open(clone, store=store, jobs=1)
    assessments = (
        assessment
        for assessment in map(project.score, shuffle_commits(clone, seed))
        if any(file.role == "code" for file in assessment.files)
    )
    for assessment in islice(assessments, commit_count):
        print(clone.name, assessment.change.head, assessment.change.level, flush=True)
        for location, reason in iterate_displayed_reasons(assessment):
            print("", location, reason.feature, reason.text, sep="\t", flush=True)


def main() -> None:
    """Parse the command line, and print the sample of each clone."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--stores", type=Path, required=True, help="directory for one store per clone")
    parser.add_argument("--commits", type=int, default=10, help="number of commits per clone")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for clone in arguments.clones:
        print_sample(clone, arguments.stores / clone.name, arguments.commits, arguments.seed)


if __name__ == "__main__":
    main()
