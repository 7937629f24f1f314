"""Compares incremental blame, before cosmetic edits are resolved, with `git blame` on sampled files."""

import argparse
import random
import re
import subprocess
from functools import partial
from pathlib import Path

import foreshock
from foreshock.history.line_origin import get_commit_index
from foreshock.session.snapshot import HistorySnapshot

REPOSITORIES = (
    "cattle-ops+terraform-aws-gitlab-runner",
    "GoogleCloudPlatform+cloud-foundation-fabric",
    "openstack+glance",
)


def run_git_blame(clone: Path, commit_id: str, path: str) -> list[str] | None:
    """Return the commit id of each line of `path` at `commit_id`, or None for a binary file or an error."""
    process = subprocess.run(
        ["git", "-C", clone, "blame", "--porcelain", commit_id, "--", path], capture_output=True
    )
    if process.returncode or b"\0" in process.stdout:
        return None
    return [match.decode() for match in re.findall(rb"(?m)^([0-9a-f]{40}) \d+ \d+", process.stdout)]


def compare_blame(snapshot: HistorySnapshot, clone: Path, sample_size: int, seed: int) -> tuple[int, int]:
    """Return the number of agreeing lines and of all lines in `sample_size` random file revisions."""
    walker, rng = snapshot.datasets.walker, random.Random(seed)
    agreeing_count = line_count = 0
    while sample_size:
        commit_index = rng.randrange(snapshot.history.commit_count)
        commit_id = walker.commits[commit_index].id
        files = sorted(walker.objects.list_files(commit_id).items())
        if not files:
            continue
        path, blob = rng.choice(files)
        if not (expected_ids := run_git_blame(clone, commit_id, path)):
            continue
        origins = walker.blame.find_blame(commit_index, path, blob).pad_to_length(len(expected_ids)).origins
        actual_ids = [
            walker.commits[get_commit_index(origin)].id if origin else "unknown" for origin in origins
        ]
        mismatches = [pair for pair in zip(actual_ids, expected_ids, strict=True) if pair[0] != pair[1]]
        if mismatches:
            print(
                f"  {commit_id[:10]} {path}: {len(mismatches)} of {len(origins)} lines, e.g. {mismatches[0]}"
            )
        agreeing_count += len(origins) - len(mismatches)
        line_count += len(origins)
        sample_size -= 1
    return agreeing_count, line_count


def main() -> None:
    """Print the agreement for each of `REPOSITORIES`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--stores", type=Path, required=True)
    parser.add_argument("--versions", type=int, default=200, help="file revisions from each repository")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in REPOSITORIES:
        clone = arguments.clones / name
        compare = partial(compare_blame, clone=clone, sample_size=arguments.versions, seed=arguments.seed)
        agreeing_count, line_count = foreshock.open(clone, store=arguments.stores / name).run(compare)
        print(f"{name}: {agreeing_count:,} of {line_count:,} lines agree ({agreeing_count / line_count:.3%})")


if __name__ == "__main__":
    main()
