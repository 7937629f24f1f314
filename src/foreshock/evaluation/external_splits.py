"""The DeepJIT paper's train/test splits of externally labeled commits."""

from collections.abc import Sequence

import numpy as np

from foreshock.datasets.label_files import SplitSetting
from foreshock.errors import ForeshockError
from foreshock.evaluation.external_labels import LabeledCommits
from foreshock.evaluation.runner import Fold, make_holdout_fold
from foreshock.models.rows import BoolArray, IndexArray, Labels

FOLD_COUNT = 5


def list_caveats(labeled: LabeledCommits, folds: Sequence[Fold], setting: SplitSetting) -> list[str]:
    """List notes on possible leakage and unlabeled rows in `folds`, the split of `labeled` by `setting`."""
    notes = ["The labels are the file's, and may rest on fixes that came after the tested commits."]
    is_test = np.zeros(len(labeled.rows), np.bool_)
    is_test[np.concatenate([fold.test for fold in folds])] = True
    landed_at = labeled.rows.landed_at
    if setting == "cv":
        notes.append("Cross-validation trains on commits later than those it tests, which real use cannot.")
    elif setting == "given" and landed_at[~is_test].max() > np.median(landed_at[is_test]):
        notes.append("The split is not chronological: some training commits are later than most tested ones.")
    for mask, treatment in ((is_test, "predicted but not measured"), (~is_test, "not used")):
        if unlabeled_count := int((mask & ~labeled.is_labeled).sum()):
            notes.append(f"Commits without a label, {treatment}: {unlabeled_count:,}.")
    return notes


def make_folds(labeled: LabeledCommits, setting: SplitSetting, seed: int = 0) -> list[Fold]:
    """Split `labeled` by `setting`, shuffling with `seed`. Models receive only the training rows' labels."""
    folds = []
    for name, train, test in _list_split_masks(labeled, setting, seed):
        train = train & labeled.is_labeled
        for role, mask in (("training", train), ("test", test)):
            if not mask.any():
                raise ForeshockError(
                    f"--setting {setting} leaves no {role} rows among the {len(mask):,} commits found",
                    "check the labels and their `split` or `period`, and name each repository with -C",
                )
        labels = Labels(labeled.defective & train)
        folds.append(
            make_holdout_fold(name, labeled.rows, labels, np.flatnonzero(train), np.flatnonzero(test))
        )
    return folds


def _list_split_masks(
    labeled: LabeledCommits, setting: SplitSetting, seed: int
) -> list[tuple[str, BoolArray, BoolArray]]:
    partition = labeled.partition
    if setting == "given":
        return [("test", partition == 0, partition == 1)]
    if setting == "cv":
        folds = _assign_stratified_folds(labeled, seed)
        return [(f"fold {index + 1}", folds != index, folds == index) for index in range(FOLD_COUNT)]
    last_period = partition.max()
    train = partition < last_period
    if setting == "short":
        train &= partition == partition[train].max(initial=-np.inf)
    return [(f"period {last_period:g}", train, partition == last_period)]


def _assign_stratified_folds(labeled: LabeledCommits, seed: int) -> IndexArray:
    """Assign the shuffled rows of `labeled` to folds round-robin: defective, then clean, then unlabeled."""
    id_ranks = np.unique(labeled.rows.commits, return_inverse=True)[1]
    random_keys = np.random.default_rng(seed).random(len(id_ranks))[id_ranks]
    order = np.lexsort((random_keys, ~labeled.defective, ~labeled.is_labeled))
    return np.argsort(order) % FOLD_COUNT
