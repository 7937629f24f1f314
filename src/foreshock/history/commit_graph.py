"""The commits seen so far, indexed in the order in which they reached the mainline."""

from foreshock.history.records import CommitNode, HistoryReader

MAX_CACHED_NODES = 100_000
MIN_FULL_ID_LENGTH = 40


class CommitGraph:
    """The stored commits, loaded on demand, followed by those added in memory."""

    def __init__(self, history: HistoryReader) -> None:
        self._history = history
        self._nodes: dict[int, CommitNode] = {}
        self._unsaved_indices: dict[str, int] = {}
        self.commit_count = history.commit_count

    def __getitem__(self, commit_index: int) -> CommitNode:
        node = self._nodes.get(commit_index)
        if node is None:
            node = self._nodes[commit_index] = self._history.get_node(commit_index)
        return node

    def add_node(self, node: CommitNode) -> None:
        """Append `node` at the index `commit_count`."""
        self._nodes[self.commit_count] = node
        self._unsaved_indices[node.id] = self.commit_count
        self.commit_count += 1

    def find_commit_index(self, id_prefix: str) -> int | None:
        """Return the index of the only commit whose id starts with `id_prefix`, or None."""
        if id_prefix in self._unsaved_indices:
            return self._unsaved_indices[id_prefix]
        matches = self._history.find_commit_indices(id_prefix)
        if len(id_prefix) < MIN_FULL_ID_LENGTH:
            unsaved = self._unsaved_indices.items()
            matches += [index for commit_id, index in unsaved if commit_id.startswith(id_prefix)]
        return matches[0] if len(matches) == 1 else None

    def is_ancestor(self, ancestor_index: int, descendant_index: int) -> bool:
        """Return whether `descendant_index` descends from `ancestor_index` or equals it."""
        stack, visited = [descendant_index], {descendant_index}
        while stack:
            commit_index = stack.pop()
            if commit_index < ancestor_index:
                continue
            node = self[commit_index]
            if commit_index == ancestor_index or node.last_mainline_ancestor >= ancestor_index:
                return True
            stack += [parent for parent in node.parents if parent not in visited]
            visited.update(node.parents)
        return False

    def mark_saved(self) -> None:
        """Record that the store now has every added commit, so that cached nodes can be evicted."""
        self._unsaved_indices.clear()
        if len(self._nodes) > MAX_CACHED_NODES:
            self._nodes.clear()
