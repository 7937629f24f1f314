"""Precision and recall of the fix classifier on the model-labelled sample in `fix_audit.csv`.

Each project's sample has 25 commits that the keyword rules classified as fixes (`rule_says_fix`) and 25 that
they did not. The weighted figures give each commit the weight `stratum_size`.
"""

import argparse
import csv
from contextlib import closing
from itertools import groupby
from pathlib import Path

from sklearn.metrics import precision_recall_fscore_support

from foreshock.config.settings import FixSettings
from foreshock.git.repository import Repository
from foreshock.history.repository_metadata import RepositoryMetadata
from foreshock.mining.config import MiningConfig
from foreshock.mining.preparation import CommitPreparer, iterate_commit_tasks
from foreshock.mining.profile import Profile


def classify_commits(clone, tip, commit_ids):
    """Return the fix status of each of the 12-digit `commit_ids`, as mining `clone` up to `tip` stores it."""
    with closing(Repository.open(clone)) as repository:
        objects, tip_id = repository.objects, repository.resolve_commit(tip)
        all_tasks = iterate_commit_tasks(objects.read_parent_map([tip_id]), tip_id)
        tasks_by_id = {task.commit_id[:12]: task for task in all_tasks}
        preparer = CommitPreparer(objects, MiningConfig(Profile(), RepositoryMetadata(), FixSettings(), None))
        tasks = [tasks_by_id[commit_id] for commit_id in commit_ids]
        return [prepared.fix_status for prepared in preparer.prepare_commits(tasks)]


def format_scores(rows, column, is_weighted):
    precision, recall, _, _ = precision_recall_fscore_support(
        [int(row["read_as_fix"]) for row in rows],
        [int(row[column]) for row in rows],
        average="binary",
        sample_weight=[int(row["stratum_size"]) for row in rows] if is_weighted else None,
    )
    return f"{precision:.2f} / {recall:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    clones = parser.parse_args().clones
    sample = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines()))
    groups = []
    for (repo, tip), group in groupby(sample, lambda row: (row["repo"], row["tip"])):
        rows = list(group)
        statuses = classify_commits(clones / repo.replace("/", "+"), tip, [row["commit"] for row in rows])
        for row, status in zip(rows, statuses, strict=True):
            row["is_fix"] = status.is_fix
        groups.append((repo, rows, True))
    print("| Precision / recall | Classifier | Keyword rules alone |\n|---|--:|--:|")
    for name, rows, is_weighted in (*groups, ("All", sample, True), ("All, unweighted", sample, False)):
        scores = (format_scores(rows, column, is_weighted) for column in ("is_fix", "rule_says_fix"))
        print(f"| {name} | {' | '.join(scores)} |")


if __name__ == "__main__":
    main()
