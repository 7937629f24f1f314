"""Gets the features of a target's net diff and of each of its commits, from the history before them."""

from contextlib import closing
from dataclasses import dataclass, replace

from foreshock.datasets.dataset import Checkpoint
from foreshock.datasets.net_changes import PENDING_COMMIT_ID, HistoryReplay, NetChange, make_net_commit
from foreshock.features.records import FeatureRows
from foreshock.git.diff_stream import diff_commits
from foreshock.git.records import Commit
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.mining.reducer import Reducer
from foreshock.scoring.target import ScoringTarget
from foreshock.session.snapshot import HistorySnapshot


@dataclass(frozen=True)
class ScoringInput:
    """One commit or net diff with its features, and the checkpoint whose models score it."""

    change: Change
    features: FeatureRows
    walker: HistoryWalker
    checkpoint: Checkpoint
    has_message: bool = True


def extract_commit_features(snapshot: HistorySnapshot, target: ScoringTarget) -> list[ScoringInput]:
    """Return the non-merge commits of `target`: from the store if merged, else as if merged next."""
    history, context = snapshot.history, snapshot.context
    reducer = Reducer(snapshot.repository.objects, history, context.mining_config)
    with closing(reducer.walker.reread_commits(_list_merged_indices(snapshot, target))) as changes:
        commits = [
            (change, history.get_feature_rows(change.commit_index))
            for change in changes
            if not change.is_merge
        ]
    parent_ids = {parent_id for parents in target.commits.values() for parent_id in parents}
    for head in (commit_id for commit_id in target.commits if commit_id not in parent_ids):
        with closing(reducer.reduce_unmerged_branch(head, context.tip)) as reduced_commits:
            commits += [
                (reduced.change, reduced.features)
                for reduced in reduced_commits
                if reduced.features and reduced.change.node.id in target.commits
            ]
    return [_make_scoring_input(snapshot, NetChange(*commit, reducer.walker)) for commit in commits]


def extract_net_features(
    snapshot: HistorySnapshot, target: ScoringTarget, commits: list[ScoringInput]
) -> ScoringInput:
    """Return the diff from the base of `target` to its head as one commit. `commits` are its commits."""
    if len(commits) == len(target.commits) == 1 and not target.pending_tree:
        return commits[0]
    history, context = snapshot.history, snapshot.context
    commit = _build_net_commit(snapshot, target, commits)
    if target.pending_tree:
        objects, diffs = target.pending_tree.objects, list(target.pending_diffs)
    else:
        objects = snapshot.repository.objects
        diffs = diff_commits(objects, target.base, target.head)
    merged_indices = _list_merged_indices(snapshot, target)
    base_indices = history.find_commit_indices(target.base) if target.base else [-1]
    if merged_indices and base_indices:
        # The stored state includes these commits and the fixes that followed them.
        start = max(merged_indices[0], base_indices[0] + 1)
        stop = history.get_node(max(start - 1, 0)).mainline_index + 1
        with closing(HistoryReplay(snapshot.datasets, start, stop)) as replay:
            net_change = replay.measure_change(start, commit, diffs, objects)
    else:
        reducer = Reducer(objects, history, context.mining_config)
        if target.base:
            list(reducer.reduce_unmerged_branch(target.base, context.tip))
        net_change = NetChange(*reducer.reduce_pending_commit(commit, diffs), reducer.walker)
    return replace(_make_scoring_input(snapshot, net_change), has_message=bool(commits))


def _build_net_commit(
    snapshot: HistorySnapshot, target: ScoringTarget, commits: list[ScoringInput]
) -> Commit:
    objects, parents = snapshot.repository.objects, (target.base,) if target.base else ()
    if target.pending_tree:
        identity, date = snapshot.repository.get_pending_identity()
        commit = Commit(PENDING_COMMIT_ID, parents, "", objects.resolve_email(identity), date or 0, "")
    else:
        commit = replace(
            objects.read_commits([target.head])[0], id=PENDING_COMMIT_ID, parents=parents, message=""
        )
    members = [(member.change.commit, member.change.node) for member in commits]
    return make_net_commit(members, target.base, commit.committed_at) if members else commit


def _list_merged_indices(snapshot: HistorySnapshot, target: ScoringTarget) -> list[int]:
    return sorted(
        index for commit_id in target.commits for index in snapshot.history.find_commit_indices(commit_id)
    )


def _make_scoring_input(snapshot: HistorySnapshot, measured: NetChange) -> ScoringInput:
    return ScoringInput(*measured, snapshot.datasets.find_checkpoint(measured.change.commit_index))
