"""Measures `fix-undone` and `revert-reapplied` on reversed commits and on real history.

    python benchmarks/history_findings.py reverse CLONES STORES
    python benchmarks/history_findings.py history CLONES STORES

CLONES has a clone named OWNER+NAME of each repository below, and is only read. STORES receives the stores.
"""

import argparse
import csv
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import foreshock
from foreshock.findings.history.analysis import find_history_findings
from foreshock.findings.records import Finding
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.mining.hunk_keys import is_revert
from foreshock.session.snapshot import HistorySnapshot

REPOSITORIES = (
    "pallets+click",
    "pallets+flask",
    "cattle-ops+terraform-aws-gitlab-runner",
    "apache+commons-codec",
    "analogdevicesinc+libiio",
)
REVERT_REPOSITORIES = (
    "cloudfoundry+bosh-bootloader",
    "apache+commons-dbcp",
    "cookpad+terraform-aws-eks",
)
"""Added for real history, because `REPOSITORIES` have too few reverts."""
AUDIT_PATH = Path(__file__).with_name("history_findings_audit.csv")
SAMPLE_SIZE = 20
LATER_COMMIT_COUNTS = (300, 100, 30, 10)
NEUTRAL_MESSAGE = "Update the implementation"
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.com"))
}


def run_git(directory: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(directory), *arguments]
    environment = os.environ | IDENTITY
    return subprocess.run(command, input=stdin, env=environment, capture_output=True, check=True).stdout


def create_reversal(clone: Path, commit_id: str, parent_id: str, paths: list[str]) -> str | None:
    """Commit the reverse of `paths` in `commit_id` on `parent_id`. Return None if it does not apply."""
    patch = run_git(clone, "diff-tree", "-p", "-M", "--binary", f"{commit_id}^", commit_id, "--", *paths)
    run_git(clone, "read-tree", parent_id)
    try:
        run_git(clone, "apply", "--cached", "--reverse", stdin=patch)
    except subprocess.CalledProcessError:
        return None
    tree_id = run_git(clone, "write-tree").decode().strip()
    return run_git(clone, "commit-tree", tree_id, "-p", parent_id, "-m", NEUTRAL_MESSAGE).decode().strip()


def check_commit(snapshot: HistorySnapshot, commit_id: str) -> list[Finding]:
    config = snapshot.context.mining_config
    walker = HistoryWalker(snapshot.repository.objects, snapshot.history, config.metadata)
    [change] = walker.walk_unmerged_branch(commit_id, snapshot.context.tip)
    return find_history_findings(change, [NEUTRAL_MESSAGE], walker, snapshot.history, config)


def changes_code(change: Change) -> bool:
    return any(
        file.role == "code" and (file.added_code or file.deleted_code) for file in change.analysis.files
    )


def sample_changes(snapshot: HistorySnapshot, is_fix: bool, seed: int) -> Iterator[Change]:
    """Yield `SAMPLE_SIZE` random fixes, or other commits, that change code and are not reverts."""
    rows = snapshot.history.iterate_commit_rows()
    indices = [index for index, row in rows if row.fix_status.is_fix == is_fix and row.node.parents]
    random.Random(seed).shuffle(indices)
    count = 0
    for index in indices:
        [change] = snapshot.datasets.walker.reread_commits([index])
        if changes_code(change) and not is_revert(change.commit.message):
            yield change
            if (count := count + 1) == SAMPLE_SIZE:
                return


def list_shapes(change: Change) -> list[str]:
    files = [file for file in change.analysis.files if file.role == "code"]
    added_count = sum(len(file.added_code) for file in files)
    deleted_count = sum(len(file.deleted_code) for file in files)
    return ["one-line"] * (max(added_count, deleted_count) == 1) + ["insert-only"] * (not deleted_count)


def reverse_commits(snapshot: HistorySnapshot, clone: Path, seed: int) -> Iterator[tuple[str, bool]]:
    """Yield a category and whether `fix-undone` fired; for a fix, with that fix as the related commit."""
    commits, last_index = snapshot.datasets.walker.commits, snapshot.history.commit_count - 1
    for is_fix in (True, False):
        kind = "fixes" if is_fix else "other commits"
        for change in sample_changes(snapshot, is_fix, seed):
            commit_id = change.commit.id
            files = [file for file in change.files if file.role not in ("docs", "test", "generated")]
            paths = [path for file in files for path in (file.path, file.old_path) if path]
            later_ids = (
                commits[commits[index].mainline_index].id
                for count in LATER_COMMIT_COUNTS
                if (index := change.node.mainline_index + count) <= last_index
            )
            later_reversals = (create_reversal(clone, commit_id, later_id, paths) for later_id in later_ids)
            reversal_ids = {
                "at once": create_reversal(clone, commit_id, commit_id, []),
                "later": next(filter(None, later_reversals), None),
            }
            for timing, reversal_id in reversal_ids.items():
                if reversal_id is None:
                    continue
                has_fired = any(
                    finding.rule == "fix-undone" and (not is_fix or finding.related_commit == commit_id)
                    for finding in check_commit(snapshot, reversal_id)
                )
                if has_fired != is_fix:
                    print(f"wrong: {kind}, {timing}: {clone.name} {commit_id[:10]} {change.commit.subject}")
                for shape in ["all", *list_shapes(change) * is_fix]:
                    yield f"{kind} ({shape}), reversed {timing}", has_fired


def replay_history(snapshot: HistorySnapshot, name: str) -> Iterator[tuple[str, bool]]:
    """Yield each rule and whether it fired, for each commit that changes code."""
    history, walker = snapshot.history, snapshot.datasets.walker
    for change in walker.reread_commits(sorted(index for index, _ in history.iterate_commit_rows())):
        if changes_code(change):
            config = snapshot.context.mining_config
            findings = find_history_findings(change, [change.commit.message], walker, history, config)
            for finding in findings:
                print(
                    name, change.commit.id, finding.rule, finding.related_commit, finding.file, finding.line
                )
            for rule in ("fix-undone", "revert-reapplied"):
                has_fired = any(finding.rule == rule for finding in findings)
                yield from ((f"{rule}, {scope}", has_fired) for scope in ("all", name))


def measure_repository(
    snapshot: HistorySnapshot, clone: Path, arguments: argparse.Namespace
) -> list[tuple[str, bool]]:
    if arguments.command == "reverse":
        return list(reverse_commits(snapshot, clone, arguments.seed))
    return list(replay_history(snapshot, clone.name))


def print_precision() -> None:
    with AUDIT_PATH.open(encoding="utf-8") as file:
        counts = Counter((row["rule"], row["correct"]) for row in csv.DictReader(file))
    for rule in sorted({rule for rule, _ in counts}):
        print(f"{rule}: {counts[rule, '1']} of {counts[rule, '1'] + counts[rule, '0']} labelled correct")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("reverse", "history"))
    parser.add_argument("clones", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repositories", nargs="+")
    arguments = parser.parse_args()
    outcomes: Counter[tuple[str, bool]] = Counter()
    names = REPOSITORIES + REVERT_REPOSITORIES * (arguments.command == "history")
    for name in arguments.repositories or names:
        with TemporaryDirectory() as directory:
            run_git(
                Path(directory), "clone", "--bare", "--shared", str(arguments.clones.absolute() / name), name
            )
            clone = Path(directory) / name
            project = foreshock.open(clone, store=arguments.stores / name, jobs=1)
            outcomes.update(project.run(partial(measure_repository, clone=clone, arguments=arguments)))
    for category in sorted({category for category, _ in outcomes}):
        count, total = outcomes[category, True], outcomes[category, True] + outcomes[category, False]
        print(f"{category}: {count:,} of {total:,} ({count / total:.1%})")
    if arguments.command == "history":
        print_precision()


if __name__ == "__main__":
    main()
