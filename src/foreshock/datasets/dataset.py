"""A repository's rows of one level, with the time at which each label became known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock.datasets.soft_labels import RowLinks
from foreshock.history.commit_order import SECONDS_PER_DAY
from foreshock.models.rows import BoolArray, FloatArray, IndexArray, Labels, Rows

NOT_FIXED = np.iinfo(np.int64).max


class Checkpoint(NamedTuple):
    """A point in history at which models are refitted. They score the commits that land after it."""

    commit_count: int
    """The number of commits that had landed."""
    commit: str | None
    """The mainline's tip at that point. None before the first commit."""
    landed_at: float


@dataclass(frozen=True)
class Dataset:
    """Feature rows, with parallel arrays that give each row's commit, label and location."""

    rows: Rows
    commit_index: IndexArray
    """The index of the row's commit in landing order."""
    mainline_index: IndexArray
    """The index of the mainline commit that merged it. A pull request's commits share one."""
    fix_index: IndexArray
    """The mainline index of the first fix that blames the row, or `NOT_FIXED`."""
    fixed_at: FloatArray
    """The timestamp of that fix, or NaN."""
    is_bot: BoolArray
    end: Checkpoint
    """The point up to which history was read."""
    file: NDArray[np.object_] | None = None
    block: NDArray[np.object_] | None = None
    line: IndexArray | None = None
    """A line's number, or a block's first line."""
    end_line: IndexArray | None = None
    szz: str = "default"
    """The stored label set that was requested."""
    is_ma_szz: bool = False
    """True if those labels come from MA-SZZ, by request or through the profile."""
    links: RowLinks | None = None
    """The candidate links behind the soft labels. None for MA-SZZ."""

    @property
    def defective(self) -> BoolArray:
        """Each row's label, from all the fixes up to `end`."""
        return self.fix_index < self.end.commit_count

    def get_labels(self, checkpoint: Checkpoint) -> Labels:
        """Return every row's label from the fixes that had landed by `checkpoint`."""
        is_fixed = self.fix_index < checkpoint.commit_count
        return Labels(
            defective=is_fixed,
            observation_days=(checkpoint.landed_at - self.rows.landed_at) / SECONDS_PER_DAY,
            days_to_fix=np.where(is_fixed, (self.fixed_at - self.rows.landed_at) / SECONDS_PER_DAY, np.nan),
            is_ma_szz=self.is_ma_szz,
            soft_labels=self.links
            and self.links.compute_soft_labels(len(self.rows), checkpoint.commit_count),
        )

    def get_training_set(self, checkpoint: Checkpoint) -> tuple[Rows, Labels]:
        """Return the rows and labels that a model fitted at `checkpoint` may use."""
        mask = self.get_training_mask(checkpoint)
        return self.rows.take(mask), self.get_labels(checkpoint).take(mask)

    def get_training_mask(self, checkpoint: Checkpoint) -> BoolArray:
        """Mark the rows that a dataset loaded at `checkpoint` would have contained."""
        mask = self.commit_index < checkpoint.commit_count
        if self.rows.level == "line":
            # Line rows exist only for defective commits, so their presence would leak later fixes.
            mask &= np.isin(self.commit_index, self.commit_index[self.fix_index < checkpoint.commit_count])
        return mask
