"""Model inputs: feature rows, their labels and the text of their commits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.config.settings import ProfileName
from foreshock.errors import make_unknown_name_error

Level = Literal["commit", "block", "line"]
FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
TargetArray = BoolArray | FloatArray
"""Hard labels, or the probability that each row is defective."""
IndexArray = NDArray[np.int64]
FeatureMatrix = NDArray[np.float32]


class ChangedLine(NamedTuple):
    """An added or deleted line of a diff."""

    added: bool
    number: int
    """1-based line number: in the new file if `added` is true, otherwise in the old file."""
    text: str
    """The line with comments stripped. Never blank."""


class FileText(NamedTuple):
    """The changed `lines` of the file at `path`."""

    path: str
    lines: list[ChangedLine]


class CommitText(NamedTuple):
    """A commit's `message` and the changed lines of its `files`."""

    message: str
    files: list[FileText]


@dataclass(frozen=True)
class Rows:
    """Feature rows of commits, blocks or lines, oldest first."""

    level: Level
    columns: tuple[str, ...]
    values: FeatureMatrix
    """Shape (row count, column count). Missing values are NaN."""
    commits: NDArray[np.object_]
    """The commit id of each row."""
    landed_at: FloatArray
    """Unix timestamps, used for ordering and sample weights but never as a feature."""
    tokens: NDArray[np.object_] | None = None
    """For each row, an array of distinct token hashes."""
    read_texts: Callable[[Sequence[str]], Iterator[CommitText]] | None = field(default=None, repr=False)
    root_commit_ids: frozenset[str] = frozenset()
    """Identify the rows' repositories, to select a pretrained submodel that was not trained on them."""
    profile: ProfileName = "default"
    has_message: bool = True

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: str) -> NDArray[np.float32]:
        """Return the values of the feature whose id is `name`."""
        return self.select_columns([name])[:, 0]

    def select_columns(self, feature_ids: Sequence[str]) -> FeatureMatrix:
        """Return the columns `feature_ids` in order. Raise ForeshockError for an id not in `columns`."""
        column_indices = {feature_id: index for index, feature_id in enumerate(self.columns)}
        for feature_id in feature_ids:
            if feature_id not in column_indices:
                raise make_unknown_name_error(f"{self.level} feature", feature_id, column_indices)
        return self.values[:, [column_indices[feature_id] for feature_id in feature_ids]]

    def take(self, selection: IndexArray | BoolArray) -> Self:
        """Return the rows selected by `selection`, an index array or a boolean mask."""
        return replace(
            self,
            values=self.values[selection],
            commits=self.commits[selection],
            landed_at=self.landed_at[selection],
            tokens=None if self.tokens is None else self.tokens[selection],
        )

    def texts(self) -> Iterator[CommitText]:
        """Yield the message and diff of each row's commit, read lazily from git."""
        if self.read_texts is None:
            raise ValueError("cannot read commit texts: Rows.read_texts is None")
        return self.read_texts(self.commits.tolist())


@dataclass(frozen=True)
class Labels:
    """The labels of feature rows as of the training time."""

    defective: BoolArray
    observation_days: FloatArray | None = None
    """Days from each row's landing to the training time. None for external labels."""
    days_to_fix: FloatArray | None = None
    """Days from each row's landing to its first fix. NaN if it has no fix."""
    is_ma_szz: bool = True
    """True if every line that a fix deletes is blamed, as in published data. False for the default SZZ."""
    soft_labels: FloatArray | None = None
    """The probability that each row caused a known fix. None if the links have no probabilities."""

    def take(self, selection: IndexArray | BoolArray) -> Labels:
        """Return the labels selected by `selection`, an index array or a boolean mask."""
        observation_days, days_to_fix, soft_labels = (
            None if array is None else array[selection]
            for array in (self.observation_days, self.days_to_fix, self.soft_labels)
        )
        return Labels(self.defective[selection], observation_days, days_to_fix, self.is_ma_szz, soft_labels)
