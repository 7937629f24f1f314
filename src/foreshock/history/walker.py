"""Adds analyzed commits to the commit graph and to blame, in order."""

from collections.abc import Generator, Sequence
from contextlib import closing

from foreshock.diff_analysis.analyzer import CommitAnalyzer
from foreshock.diff_analysis.records import MAX_FILES, CommitAnalysis
from foreshock.errors import ForeshockError
from foreshock.git.diff_stream import stream_diffs
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Commit
from foreshock.history.blame import BlameIndex
from foreshock.history.changes import Change, FileChange
from foreshock.history.commit_graph import CommitGraph
from foreshock.history.commit_order import advance_timestamp, sort_topologically
from foreshock.history.commit_summary import CommitSummary, MergedFile, summarize_commit
from foreshock.history.file_blame import EMPTY_BLAME, NO_REVISION
from foreshock.history.line_origin import MAX_COMMITS, make_revision_id
from foreshock.history.records import CommitNode, FileRevision, HistoryReader
from foreshock.history.repository_metadata import RepositoryMetadata


class HistoryWalker:
    """A stored history, extended in memory by the commits added since."""

    def __init__(self, objects: ObjectDatabase, history: HistoryReader, metadata: RepositoryMetadata) -> None:
        self.objects = objects
        self.commits = CommitGraph(history)
        self.blame = BlameIndex(history, self.commits)
        self.timestamp = history.timestamp
        self._stored_tip = self.commits[history.commit_count - 1].id if history.commit_count else None
        self.analyzer = metadata.create_analyzer(objects, self._stored_tip)
        self._mainline_index = history.commit_count - 1

    def check_capacity(self, new_commit_count: int) -> None:
        """Raise `ForeshockError` if `new_commit_count` more commits would exceed `MAX_COMMITS`."""
        if self.commits.commit_count + new_commit_count >= MAX_COMMITS:
            raise ForeshockError(f"this history is past the limit of {MAX_COMMITS:,} commits")

    def begin_merge_group(self, commit_count: int, date: int) -> None:
        """Declare that the next `commit_count` commits are merged together, at the Unix time `date`."""
        self.timestamp = advance_timestamp(self.timestamp, date)
        self._mainline_index = self.commits.commit_count + commit_count - 1

    def add_commit(
        self, summary: CommitSummary, *, is_merged: bool, analysis: CommitAnalysis | None = None
    ) -> Change:
        """Add the commit of `summary` to the current merge group, and attach `analysis` to the result.

        Unless `is_merged`, the group is an open change, which may descend from only part of the mainline.
        """
        commits, commit_index = self.commits, self.commits.commit_count
        parents = [index for index in map(commits.find_commit_index, summary.parent_ids) if index is not None]
        if is_merged and commit_index == self._mainline_index:
            last_mainline_ancestor = commit_index
        else:
            last_mainline_ancestor = max((commits[i].last_mainline_ancestor for i in parents), default=-1)
        node = CommitNode(
            id=summary.id,
            parents=parents,
            last_mainline_ancestor=last_mainline_ancestor,
            mainline_index=self._mainline_index,
            landed_at=self.timestamp.now,
            author=summary.author,
            file_count=summary.file_count,
            lines_added=sum([file.lines_added for file in summary.files]),
            is_ignored=summary.is_ignored,
            message_words=summary.message_words,
        )
        commits.add_node(node)
        self._attach_blame(commit_index, summary.files)
        for file in summary.files[:MAX_FILES]:
            if file.blob is not None:
                self.blame.add_revision(
                    file.revision_id, file.path, file.blob, _build_revision(file, summary.files)
                )
        for merged_file in summary.merged_files:
            self._add_merged_file(commit_index, parents, merged_file)
        return Change(commit_index, node, summary.files, analysis)

    def walk_unmerged_branch(self, head: str, tip: str) -> Generator[Change]:
        """Add and yield the ancestors of `head` that the mainline `tip` lacks, as one unmerged group.

        Yields nothing if `head` is already in the commit graph.
        """
        if self.commits.find_commit_index(head) is not None:
            return
        parent_map = self.objects.read_parent_map([head], [tip])
        self.check_capacity(len(parent_map))
        commits = self.objects.read_commits(sort_topologically(parent_map, [head], set()))
        self.begin_merge_group(len(commits), commits[-1].committed_at)
        with closing(analyze_commits(self.analyzer, self.objects, commits)) as analyses:
            for analysis in analyses:
                yield self.add_commit(summarize_commit(analysis), is_merged=False, analysis=analysis)

    def reread_commits(self, commit_indices: Sequence[int]) -> Generator[Change]:
        """Analyze the already added commits at `commit_indices` again, and yield them with their text."""
        commits = self.objects.read_commits([self.commits[index].id for index in commit_indices])
        base_ids = [self._find_mainline_parent(index) for index in commit_indices]
        with closing(analyze_commits(self.analyzer, self.objects, commits, base_ids)) as analyses:
            for commit_index, analysis in zip(commit_indices, analyses, strict=True):
                files = summarize_commit(analysis).files
                self._attach_blame(commit_index, files)
                yield Change(commit_index, self.commits[commit_index], files, analysis)

    def mark_saved(self) -> None:
        """Record that the store now has every added commit and file revision."""
        self.commits.mark_saved()
        self.blame.mark_saved()

    def _find_mainline_parent(self, commit_index: int) -> str | None:
        """Return the id of the mainline's tip before it received the commit at `commit_index`."""
        mainline_index = self.commits[commit_index].mainline_index
        mainline_node = self.commits[mainline_index]
        if mainline_node.last_mainline_ancestor != mainline_index:
            return self._stored_tip
        return self.commits[mainline_node.parents[0]].id if mainline_node.parents else None

    def _attach_blame(self, commit_index: int, files: list[FileChange]) -> None:
        parents = self.commits[commit_index].parents
        for file_index, file in enumerate(files[:MAX_FILES]):
            blame = EMPTY_BLAME
            if parents and file.old_path is not None and file.old_blob is not None:
                blame = self.blame.find_blame(parents[0], file.old_path, file.old_blob)
            file.revision_id = make_revision_id(commit_index, file_index)
            file.file_id = file.revision_id if blame is EMPTY_BLAME else blame.file_id
            ranges = file.hunk_ranges
            file.old_blame = blame.pad_to_length(ranges[-3] + ranges[-2]) if ranges else blame

    def _add_merged_file(self, commit_index: int, parents: list[int], file: MergedFile) -> None:
        revision_id = make_revision_id(commit_index, file.index)
        parent_blames = [
            (self.blame.find_blame(parents[parent_index], path, blob), hunk_ranges)
            for parent_index, path, blob, hunk_ranges in file.parent_files
        ]
        file_id = next((blame.file_id for blame, _ in parent_blames if blame is not EMPTY_BLAME), revision_id)
        if file.new_content_ranges is None:
            revision_parents = [(blame.revision_id, hunk_ranges) for blame, hunk_ranges in parent_blames]
        else:
            revision_parents = [(NO_REVISION, file.new_content_ranges)]
        self.blame.add_revision(revision_id, file.path, file.blob, FileRevision(file_id, revision_parents))


def analyze_commits(
    analyzer: CommitAnalyzer,
    objects: ObjectDatabase,
    commits: Sequence[Commit],
    base_ids: Sequence[str | None] | None = None,
) -> Generator[CommitAnalysis]:
    """Stream the diffs of `commits` from `objects`, and yield the analysis of each in order.

    `base_ids` has each commit's mainline parent, whose attributes apply. Omit it for unmerged commits.
    """
    parent_map = {commit.id: commit.parents for commit in commits}
    classifiers = (
        [None] * len(commits) if base_ids is None else analyzer.path_roles.list_classifiers(base_ids)
    )
    with closing(stream_diffs(objects, [commit.id for commit in commits], parent_map)) as all_diffs:
        for commit, diffs, classify_path in zip(commits, all_diffs, classifiers, strict=True):
            yield analyzer.analyze_commit(commit, diffs, classify_path)


def _build_revision(file: FileChange, files: list[FileChange]) -> FileRevision:
    """Return the blame delta of `file`, resolving its moves and copies against its commit's `files`."""
    cosmetic_edits: list[int] = []
    for line, old_line in file.reformatted_lines.items():
        cosmetic_edits += (line, file.get_origin(old_line))
    for line, (source_index, old_line) in file.move_sources.items():
        cosmetic_edits += (-line, files[source_index].get_origin(old_line))
    if file.copy_source:
        source_index, hunk_ranges = file.copy_source
        parent = files[source_index].old_blame.revision_id, hunk_ranges
    else:
        parent = file.old_blame.revision_id if file.keeps_blame else NO_REVISION, file.hunk_ranges
    return FileRevision(file.file_id, [parent], cosmetic_edits)
