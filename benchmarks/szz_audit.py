"""Samples blame links in repositories that the ranker was not fitted on, and summarizes their verdicts.

A link is a fix and a commit that it blames. `--show` prints each sampled link that lacks a verdict in
szz_audit.csv, beside the fix's diff. The verdicts are model-labelled.
"""

import argparse
import csv
import random
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

import foreshock
from named_causes import run_git

REPOSITORIES = (
    "pallets/click",
    "pallets/flask",
    "openstack/glance",
    "qt/qttools",
    "terraform-aws-modules/terraform-aws-eks",
)
LINKS_PER_REPOSITORY = 20
MAX_DIFF_LINES = 60
VERDICTS_PATH = Path(__file__).with_name("szz_audit.csv")


def sample_links(project, seed):
    """Return a sample of the (fix, inducing commit) pairs of `project`, each with its linked lines."""
    lines_by_link = {}
    for fix_id, inducing_id, path, _, line, *_ in project.table("links").iter_rows():
        lines_by_link.setdefault((fix_id, inducing_id), []).append(f"{path}:{line}" if path else "no line")
    # Ordering by a hash of the fix keeps most of the sample when the labels change.
    links = sorted(lines_by_link, key=lambda link: (random.Random(f"{seed}{link[0]}").random(), link))
    return {link: lines_by_link[link] for link in links[:LINKS_PER_REPOSITORY]}


def print_link(clone, fix_id, inducing_id, lines):
    fix = run_git(clone, "show", "--format=%B", "-U2", fix_id).decode(errors="replace")
    subject = run_git(clone, "show", "-s", "--format=%s", inducing_id).decode(errors="replace").strip()
    print(f"\n=== {clone.name} {fix_id} blames {inducing_id} ({subject}): {' '.join(lines)}")
    print("\n".join(fix.splitlines()[:MAX_DIFF_LINES]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--clones", "--stores"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    with VERDICTS_PATH.open(newline="") as file:
        rows = list(csv.DictReader(file))
    for repo in REPOSITORIES:
        print(repo, dict(Counter(row["verdict"] for row in rows if row["repo"] == repo)))
    result = binomtest(sum(row["verdict"] == "correct" for row in rows), len(rows))
    low, high = result.proportion_ci(method="wilson")
    print(f"Correct: {result.k} of {result.n} (95% interval {low:.2f} to {high:.2f})")
    labelled_links = {(row["fix"], row["inducing"]) for row in rows}
    for repo in REPOSITORIES if arguments.show else ():
        clone = arguments.clones / repo.replace("/", "+")
        project = foreshock.open(clone, store=arguments.stores / clone.name)
        for link, lines in sample_links(project, arguments.seed).items():
            if link not in labelled_links:
                print_link(clone, *link, lines)


if __name__ == "__main__":
    main()
