"""The labeled commits of the DeepJIT benchmarks."""

import csv
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

import foreshock
from foreshock.datasets.commit_texts import read_commit_texts
from foreshock.datasets.label_files import read_features, read_labels
from foreshock.evaluation.external_labels import LabeledCommits, concatenate_rows, load_labeled_commits
from foreshock.git.repository import Repository
from foreshock.models.rows import Rows
from foreshock.session.repository_session import run_sessions

LABEL_FILES = {"OpenStack": "openstack-periods.csv", "Qt": "qt-deepjit-split.csv"}
FEATURE_FILES = {"OpenStack": "openstack-review.csv"}
PERIOD_COUNT = 5


@dataclass
class BenchmarkProject:
    """The dataset `name`, and the directories that contain its labels, clones and stores."""

    name: str
    data_directory: Path
    clone_directory: Path
    store_directory: Path | None = None

    @cached_property
    def label_rows(self) -> dict[str, dict[str, str]]:
        """The rows of the label file, keyed by commit id."""
        with (self.data_directory / LABEL_FILES[self.name]).open() as file:
            return {row["commit"]: row for row in csv.DictReader(file)}

    @cached_property
    def commit_ids_by_clone(self) -> dict[str, list[str]]:
        """The labeled commit ids, keyed by the directory name of their clone."""
        commit_ids: dict[str, list[str]] = {}
        for commit, row in self.label_rows.items():
            commit_ids.setdefault(row["repo"].replace("/", "+"), []).append(commit)
        return commit_ids

    @cached_property
    def repositories(self) -> dict[str, Repository]:
        """The opened repositories, keyed by the directory name of their clone."""
        return {
            clone_name: Repository.open(self.clone_directory / clone_name)
            for clone_name in self.commit_ids_by_clone
        }

    @cached_property
    def merge_ids(self) -> list[str]:
        """The ids of the labeled merge commits."""
        commits = (
            self.repositories[clone_name].objects.read_commits(ids)
            for clone_name, ids in self.commit_ids_by_clone.items()
        )
        return [commit.id for commit in chain.from_iterable(commits) if len(commit.parents) > 1]

    @cached_property
    def text_dataset(self) -> LabeledCommits:
        """Rows without features, sorted by commit date. They require no mining."""
        repository_rows = []
        for clone_name, ids in self.commit_ids_by_clone.items():
            repository = self.repositories[clone_name]
            dates = np.array(
                [commit.committed_at for commit in repository.objects.read_commits(ids)], np.float64
            )
            empty_values = np.zeros((len(ids), 0), np.float32)
            reader = partial(read_commit_texts, repository)
            repository_rows.append(
                Rows("commit", (), empty_values, np.array(ids, object), dates, read_texts=reader)
            )
        rows = concatenate_rows(repository_rows)
        label_rows = [self.label_rows[commit] for commit in rows.commits]
        if "period" in label_rows[0]:
            periods = np.array([float(row["period"]) for row in label_rows])
        else:
            periods = np.digitize(
                rows.landed_at, np.linspace(*rows.landed_at[[0, -1]], PERIOD_COUNT + 1)[1:-1]
            )
        defective = np.array([row["buggy"] == "1" for row in label_rows])
        return LabeledCommits(rows, defective, np.ones(len(rows), bool), periods.astype(float), ())

    @cached_property
    def feature_dataset(self) -> LabeledCommits:
        """The rows of `text_dataset` in the same order, with the features that `evaluate` computes."""
        features = (
            read_features(self.data_directory / FEATURE_FILES[self.name])
            if self.name in FEATURE_FILES
            else None
        )
        labels = read_labels(self.data_directory / LABEL_FILES[self.name], "cv")
        with ExitStack() as stack:
            projects = (
                foreshock.open(
                    self.clone_directory / clone_name,
                    store=self.store_directory and self.store_directory / clone_name,
                )
                for clone_name in self.commit_ids_by_clone
            )
            sessions = [stack.enter_context(project.open_session()) for project in projects]
            mined = run_sessions(
                sessions, lambda snapshots: load_labeled_commits(snapshots, labels, features)
            ).rows
        row_indices = {commit: index for index, commit in enumerate(mined.commits)}
        rows = mined.take(np.array([row_indices[commit] for commit in self.text_dataset.rows.commits]))
        return replace(self.text_dataset, rows=replace(rows, read_texts=self.text_dataset.rows.read_texts))
