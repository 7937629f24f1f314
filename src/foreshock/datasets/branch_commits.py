"""Feature rows for commits on any branch or tag, each extracted from its own ancestors."""

from collections.abc import Sequence
from contextlib import closing

from foreshock.datasets.loader import DatasetLoader, SerializedRow
from foreshock.history.records import CommitNode
from foreshock.mining.config import MiningConfig
from foreshock.mining.miner import find_resume_point
from foreshock.mining.reducer import Reducer
from foreshock.models.rows import Rows
from foreshock.progress import ProgressReporter


def load_commit_rows(
    datasets: DatasetLoader, config: MiningConfig, tip: str, ids: Sequence[str], reporter: ProgressReporter
) -> Rows:
    """Return the rows of the commits `ids`, oldest first, without merges and unknown ids.

    Commits that the mainline `tip` lacks are mined in memory under `config`; the rest come from `datasets`.
    """
    objects, history = datasets.repository.objects, datasets.history
    rows: dict[str, tuple[CommitNode, SerializedRow]] = {}
    unmined_ids = set()
    for commit_id in set(filter(None, objects.resolve_commit_ids(ids))):
        if not (indices := history.find_commit_indices(commit_id)):
            unmined_ids.add(commit_id)
        elif len((node := history.get_node(indices[0])).parents) < 2:
            rows[commit_id] = node, history.get_commit_row(indices[0])
    branch_commits = objects.read_parent_map(sorted(unmined_ids), [tip]) if unmined_ids else {}
    with reporter.track("Reading other branches", len(unmined_ids)) as advance:
        # Children come first, so each walk covers a whole branch as if it were the mainline.
        for branch_tip in (commit_id for commit_id in branch_commits if commit_id in unmined_ids):
            fork_point = find_resume_point(history, objects, branch_tip)
            parent_map = objects.read_parent_map([branch_tip], [fork_point.tip] if fork_point.tip else [])
            reducer = Reducer(objects, fork_point, config)
            with closing(reducer.reduce_mainline(branch_tip, parent_map, datasets.jobs)) as reduced_commits:
                for reduced in reduced_commits:
                    node = reduced.change.node
                    if node.id in unmined_ids:
                        unmined_ids.remove(node.id)
                        advance(1)
                        if reduced.features:
                            rows[node.id] = node, reduced.features
    entries = sorted(
        rows.values(), key=lambda entry: (entry[0].landed_at, entry[0].mainline_index, entry[0].id)
    )
    return datasets.build_rows("commit", [node for node, _ in entries], [row for _, row in entries])
