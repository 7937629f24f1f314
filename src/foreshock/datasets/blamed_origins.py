"""Labels ranges of line origins by the first fix that blames them."""

from typing import NamedTuple

import numpy as np

from foreshock.datasets.dataset import NOT_FIXED
from foreshock.errors import ForeshockError
from foreshock.history.line_origin import get_commit_index
from foreshock.models.rows import FloatArray, IndexArray
from foreshock.store.history_store import StoredHistory
from foreshock.store.records import SzzLinks

STORED_SZZ_VARIANTS = ("default", "ma")


class BlamedOrigins(NamedTuple):
    """Blamed origins in ascending order, each with the mainline index and timestamp of its first fix."""

    origins: IndexArray
    fix_index: IndexArray
    fixed_at: FloatArray

    def find_first_fixes(self, starts: IndexArray, stops: IndexArray) -> tuple[IndexArray, FloatArray]:
        """Return the index and timestamp of the first fix of each origin range from `starts` to `stops`.

        A range that no fix blames gets `NOT_FIXED` and NaN.
        """
        low, high = np.searchsorted(self.origins, starts), np.searchsorted(self.origins, stops)
        fix_index, fixed_at = np.full(len(starts), NOT_FIXED), np.full(len(starts), np.nan)
        for row in np.flatnonzero(high > low):
            first = low[row] + self.fix_index[low[row] : high[row]].argmin()
            fix_index[row], fixed_at[row] = self.fix_index[first], self.fixed_at[first]
        return fix_index, fixed_at

    def list_commit_indices(self) -> list[int]:
        """Return the indices of the commits that wrote the origins, in ascending order."""
        commit_indices: list[int] = np.unique(get_commit_index(self.origins)).tolist()
        return commit_indices


def read_fixes(history: StoredHistory, stop: int, start: int = 0) -> list[SzzLinks]:
    """Read the links of the fixes in `history` with an index from `start` to `stop`, oldest first."""
    return [links for _, links in history.iterate_links(stop, start)][::-1]


def collect_blamed_origins(fixes: list[SzzLinks], szz: str) -> BlamedOrigins:
    """Collect the origins that `fixes`, oldest first, blame under the variant `szz`."""
    if szz not in STORED_SZZ_VARIANTS:
        raise ForeshockError(
            f"labels are not stored for the variant {szz!r}", "use --szz default or --szz ma"
        )
    origins_by_fix = [links.origins_by_variant.get(szz, b"") for links in fixes]
    counts = np.array([len(origins) // 8 for origins in origins_by_fix], np.int64)
    origins, first_offsets = np.unique(np.frombuffer(b"".join(origins_by_fix), np.int64), return_index=True)
    fix_index = np.repeat(np.array([links.mainline_index for links in fixes], np.int64), counts)
    fixed_at = np.repeat(np.array([links.landed_at for links in fixes], np.float64), counts)
    return BlamedOrigins(origins, fix_index[first_offsets], fixed_at[first_offsets])


def load_blamed_origins(history: StoredHistory, szz: str, stop: int, start: int = 0) -> BlamedOrigins:
    """Read what the fixes of `history` with an index from `start` to `stop` blame under the variant `szz`."""
    return collect_blamed_origins(read_fixes(history, stop, start), szz)
