"""Rebuilds the bundled pool from the repositories pinned in pool.csv and two projects with named causes."""

import argparse
import csv
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import foreshock
from foreshock.models.pretrained import BUNDLED_POOL_PATH
from foreshock.models.pretraining import RepositorySample, SubmodelTrainingSet, build_pool
from foreshock.session.snapshot import HistorySnapshot
from foreshock.training.pool_samples import sample_indices, sample_repository
from independent_labels import select_trailer_period
from named_causes import get_stripped_path, read_named_causes

PINNED_REPOSITORIES_PATH = Path(__file__).with_name("pool.csv")
NAMED_CAUSE_MEMBERS = ("DPDK/dpdk", "NetworkManager/NetworkManager")
NAMED_CAUSE_WEIGHT = 4
"""How many repositories a sample with named causes counts as."""


class Member(NamedTuple):
    """A repository to sample, at the commit `ref` and under `profile`."""

    repo: str
    ref: str | None = None
    profile: str = "default"


def list_members() -> list[Member]:
    """List the pool's members. Those with named causes are the largest, so they start first."""
    with PINNED_REPOSITORIES_PATH.open() as file:
        rows = list(csv.DictReader(file))
    return [
        *map(Member, NAMED_CAUSE_MEMBERS),
        *(Member(row["repo"], row["commit"]) for row in rows),
        *(Member(row["repo"], row["study_commit"], "paper") for row in rows if row["study_commit"]),
    ]


def sample_member(clones: Path, stores: Path, member: Member) -> list[RepositorySample]:
    """Mine `member` from `clones` into `stores`, and sample it with each kind of label that it has."""
    has_named_causes = member.repo in NAMED_CAUSE_MEMBERS
    path = (
        get_stripped_path(clones, member.repo) if has_named_causes else clones / member.repo.replace("/", "+")
    )
    store = stores / (f"{path.name}@{member.ref[:12]}-{member.profile}" if member.ref else path.name)

    def sample_snapshot(snapshot: HistorySnapshot) -> list[RepositorySample]:
        sample = sample_repository(snapshot.datasets)
        if not has_named_causes:
            return [sample]
        training_set = sample_named_causes(snapshot, clones, member.repo)
        return [
            sample,
            *[RepositorySample(sample.root_commit_id, {"commit": training_set})] * NAMED_CAUSE_WEIGHT,
        ]

    project = foreshock.open(path, ref=member.ref, store=store, profile=member.profile, jobs=1)
    samples = project.run(sample_snapshot)
    print(store.name, flush=True)
    return samples


def sample_named_causes(snapshot: HistorySnapshot, clones: Path, repo: str) -> SubmodelTrainingSet:
    """Sample the commits of `snapshot`, labeled by the trailers of `repo` in `clones`."""
    dataset = snapshot.datasets.get_dataset("commit")
    indices = sample_indices("commit", select_trailer_period(dataset, repo))
    cause_ids = set().union(*read_named_causes(clones, repo).values())
    is_named = np.array([commit_id in cause_ids for commit_id in dataset.rows.commits[indices]])
    return SubmodelTrainingSet(
        dataset.rows.columns, dataset.rows.values[indices], is_named, is_named, dataset.commit_index[indices]
    )


def iterate_samples(clones: Path, stores: Path, jobs: int = 2) -> Iterator[RepositorySample]:
    """Yield the samples of all members in `clones`, mining `jobs` of them at a time into `stores`."""
    with ProcessPoolExecutor(jobs) as executor:
        for samples in executor.map(partial(sample_member, clones, stores), list_members()):
            yield from samples


def main() -> None:
    """Parse the command line and write the pool file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--stores", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=BUNDLED_POOL_PATH)
    arguments = parser.parse_args()
    samples = list(iterate_samples(arguments.clones, arguments.stores, arguments.jobs))
    arguments.out.write_bytes(build_pool(samples))
    print(f"Wrote {arguments.out.stat().st_size:,} bytes to {arguments.out}")


if __name__ == "__main__":
    main()
