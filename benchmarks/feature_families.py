"""Ablation: the default model's loss of AUC without each feature group. The pretrained model is refitted too.

Commits: OpenStack's labelled periods, tested on the last. Blocks: each study project, tested on the later
half of its changes and trained on the labels available at the halfway checkpoint.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from build_pool import iterate_samples
from default_model import BenchmarkInputs, build_input_parser, get_clone_name, read_csv
from foreshock.datasets.label_files import read_labels
from foreshock.evaluation.external_labels import load_labeled_commits
from foreshock.evaluation.metrics import compute_auc
from foreshock.features.registry import FEATURES
from foreshock.models.censoring import get_uncensored_mask
from foreshock.models.default import DefaultModel
from foreshock.models.pretraining import RepositorySample, build_pool
from foreshock.models.rows import BoolArray, Labels, Rows
from foreshock.session.repository_session import run_sessions
from foreshock.session.snapshot import HistorySnapshot

MAX_PRETRAINING_ROWS = 1500
"""Per repository, because the pretrained model is refitted about two dozen times."""


class AblationSplit(NamedTuple):
    """A training set and a test set."""

    training_rows: Rows
    training_labels: Labels
    test_rows: Rows
    test_defective: BoolArray


def build_commit_split(inputs: BenchmarkInputs) -> AblationSplit:
    """Split the labelled OpenStack commits of `inputs` before their last period."""
    path = inputs.data / "commits" / "openstack-periods.csv"
    clone_names = sorted(set(map(get_clone_name, read_csv(path))))

    def split_snapshots(snapshots: list[HistorySnapshot]) -> AblationSplit:
        commits = load_labeled_commits(snapshots, read_labels(path, "long"))
        is_test = commits.partition == commits.partition.max()
        return AblationSplit(
            commits.rows.take(~is_test),
            Labels(commits.defective[~is_test]),
            commits.rows.take(is_test),
            commits.defective[is_test],
        )

    with ExitStack() as stack:
        sessions = [stack.enter_context(inputs.open_project(name).open_session()) for name in clone_names]
        return run_sessions(sessions, split_snapshots)


def build_block_split(snapshot: HistorySnapshot) -> AblationSplit:
    """Split the block rows of `snapshot` at the last checkpoint before their median commit."""
    dataset = snapshot.datasets.get_dataset("block")
    median_index = np.median(dataset.commit_index)
    halfway = max(
        checkpoint
        for checkpoint in snapshot.datasets.list_checkpoints()
        if checkpoint.commit_count <= median_index
    )
    is_test = get_uncensored_mask(dataset.get_labels(dataset.end)) & (
        dataset.commit_index >= halfway.commit_count
    )
    return AblationSplit(
        *dataset.get_training_set(halfway), dataset.rows.take(is_test), dataset.defective[is_test]
    )


def mask_columns(table, masked_ids: set[str]) -> np.ndarray:
    """Return a copy of `table.values` with NaN in the columns `masked_ids`."""
    values = table.values.copy()
    values[:, [feature_id in masked_ids for feature_id in table.columns]] = np.nan
    return values


def compute_mean_auc(
    splits: Sequence[AblationSplit], masked_ids: set[str] = frozenset(), **settings
) -> float:
    """Return the mean AUC over `splits` of the default model with `settings`, without `masked_ids`."""
    aucs = []
    for training_rows, labels, test_rows, test_defective in splits:
        masked_rows = replace(training_rows, values=mask_columns(training_rows, masked_ids))
        model = DefaultModel(**settings).fit(masked_rows, labels)
        risks = model.predict(replace(test_rows, values=mask_columns(test_rows, masked_ids)))
        aucs.append(compute_auc(test_defective, risks))
    return fmean(auc for auc in aucs if auc is not None)


def run_ablations(
    submodel_name: str, splits: Sequence[AblationSplit], samples: Sequence[RepositorySample], directory: Path
) -> Iterator[str]:
    """Yield the loss of AUC on `splits` for each ablation.

    The submodel `submodel_name` is refitted on `samples` for each feature group, and saved in `directory`.
    """
    level = submodel_name.partition("-")[0]

    def write_pool(masked_ids: set[str], path: Path) -> str:
        masked_samples = []
        for sample in samples:
            if training_set := sample.training_sets.get(level):
                step = len(training_set.values) // MAX_PRETRAINING_ROWS + 1
                subset = type(training_set)(
                    training_set.columns, *(array[::step] for array in training_set[1:])
                )
                subset = subset._replace(values=mask_columns(subset, masked_ids))
                masked_samples.append(RepositorySample(sample.root_commit_id, {level: subset}))
        path.write_bytes(build_pool(masked_samples, [submodel_name]))
        return str(path)

    pool = write_pool(set(), directory / submodel_name)
    full_auc = compute_mean_auc(splits, pool=pool)
    yield f"{level}: {full_auc:.3f} with everything"
    for group in sorted({feature.group for feature in FEATURES[level]}):
        masked_ids = {feature.id for feature in FEATURES[level] if feature.group == group}
        masked_pool = write_pool(masked_ids, directory / f"{submodel_name}-{group}")
        yield f"  {group} {full_auc - compute_mean_auc(splits, masked_ids, pool=masked_pool):+.3f}"
    yield f"  words {full_auc - compute_mean_auc(splits, pool=pool, word_weight=0):+.3f}"
    no_rows = np.arange(0)
    untrained_splits = [
        split._replace(
            training_rows=split.training_rows.take(no_rows),
            training_labels=split.training_labels.take(no_rows),
        )
        for split in splits
    ]
    yield f"  the project's own history {full_auc - compute_mean_auc(untrained_splits, pool=pool):+.3f}"
    # No fold of a pretrained model applies to rows that carry the root commits of all its repositories.
    all_root_ids = frozenset(sample.root_commit_id for sample in samples)
    unpooled_splits = [
        split._replace(training_rows=replace(split.training_rows, root_commit_ids=all_root_ids))
        for split in splits
    ]
    yield f"  the pool {full_auc - compute_mean_auc(unpooled_splits):+.3f}"


def main() -> None:
    """Parse the command line, and print the ablations of the commit and block levels."""
    options = build_input_parser(__doc__).parse_args()
    inputs = BenchmarkInputs(options.data, options.clones, options.stores)
    samples = list(iterate_samples(options.clones, options.stores))
    splits_by_submodel = {
        "commit-plain": [build_commit_split(inputs)],
        "block": [inputs.open_project(name).run(build_block_split) for name in inputs.list_study_commits()],
    }
    with TemporaryDirectory() as directory:
        for submodel_name, splits in splits_by_submodel.items():
            for line in run_ablations(submodel_name, splits, samples, Path(directory)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
