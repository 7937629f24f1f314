"""Runs the analysis passes over one commit's diffs."""

from collections.abc import Iterable
from contextlib import suppress

from foreshock.diff_analysis.block_matching import build_block_edits, match_blocks
from foreshock.diff_analysis.comment_states import CommentStateCache
from foreshock.diff_analysis.copy_detection import detect_copies
from foreshock.diff_analysis.file_versions import FileVersion, FileVersions, apply_hunks, split_lines
from foreshock.diff_analysis.line_classifier import (
    StrippedDiff,
    classify_lines,
    detect_undiffable_content,
    ignore_edits,
    slice_hunk_code,
)
from foreshock.diff_analysis.move_detection import detect_moves
from foreshock.diff_analysis.path_roles import PathClassifier, PathRoles
from foreshock.diff_analysis.records import MAX_FILES, CommitAnalysis, FileAnalysis, SkipReason
from foreshock.diff_analysis.subtree_merges import add_subtree_parents
from foreshock.diff_analysis.terraform_files import OutlineCache
from foreshock.git.object_database import MissingObjectError, ObjectDatabase
from foreshock.git.records import Commit, FileDiff
from foreshock.languages.comments import WHITESPACE
from foreshock.languages.notebooks import NOTEBOOK_SUFFIX, extract_source_lines
from foreshock.languages.registry import NO_COMMENT_SYNTAX, get_comment_syntax, is_terraform
from foreshock.languages.whitespace import VERBATIM, get_whitespace_rules


class CommitAnalyzer:
    """Analyzes commits in any order. Its caches are keyed by blob id, so they never affect a result."""

    def __init__(
        self, objects: ObjectDatabase, path_roles: PathRoles, ignored_commit_ids: Iterable[str]
    ) -> None:
        self._objects = objects
        self.path_roles = path_roles
        self._ignored_commit_ids = frozenset(ignored_commit_ids)
        self._outlines = OutlineCache(objects)
        self._comment_states = CommentStateCache(objects)

    def analyze_commit(
        self, commit: Commit, diffs: list[FileDiff], classify_path: PathClassifier | None = None
    ) -> CommitAnalysis:
        """Classify the lines and blocks that `commit` changes in `diffs`. A merge has no analyzed files.

        `classify_path` defaults to the roles of a change that is not merged yet.
        """
        is_ignored = commit.id in self._ignored_commit_ids
        if len(commit.parents) > 1:
            add_subtree_parents(commit, diffs, self._objects)
            return CommitAnalysis(commit, diffs, [], is_ignored)
        classify_path = classify_path or self.path_roles.tip_classifier
        files = [
            self._analyze_file(index, diff, classify_path) for index, diff in enumerate(diffs[:MAX_FILES])
        ]
        self._analyze_across_files(files, is_ignored)
        files += [
            FileAnalysis(index, diff, "data", SkipReason.TOO_MANY_FILES)
            for index, diff in enumerate(diffs[MAX_FILES:], MAX_FILES)
        ]
        return CommitAnalysis(commit, diffs, files, is_ignored)

    def _analyze_across_files(self, files: list[FileAnalysis], is_ignored: bool) -> None:
        # The three move passes run from the largest unit to the smallest: files, blocks, runs of lines.
        # Each sees only the lines that the earlier ones left classified as added or deleted.
        detect_copies(files, self._objects)
        block_pairs = match_blocks([file for file in files if file.outline or file.old_outline])
        detect_moves(files)
        if is_ignored:
            for file in files:
                ignore_edits(file)
        # Block edits count lines, so they need the final classification.
        build_block_edits(block_pairs, is_ignored)

    def _analyze_file(self, index: int, diff: FileDiff, classify_path: PathClassifier) -> FileAnalysis:
        role, is_excluded = classify_path(diff.path)
        if is_excluded:
            return FileAnalysis(index, diff, role, SkipReason.EXCLUDED)
        if role == "generated":
            file = FileAnalysis(index, diff, role, SkipReason.GENERATED)
        else:
            file = FileAnalysis(index, diff, role, diff.skip_reason or detect_undiffable_content(diff))
        if not diff.hunks:
            # References are scoped to a directory, so they follow a file that is renamed without edits.
            is_renamed = diff.blob and file.old_path not in (None, diff.path)
            if is_renamed and file.is_read and is_terraform(diff.path):
                with suppress(MissingObjectError):
                    self._outlines.parse_file(file)
            return file
        _, old_counts, _, new_counts, _, _ = zip(*diff.hunks, strict=True)
        file.lines_added, file.lines_deleted = sum(new_counts), sum(old_counts)
        stripped = self._outlines.parse_file(file) if file.is_read and is_terraform(diff.path) else None
        if file.is_read:
            if diff.path.endswith(NOTEBOOK_SUFFIX):
                stripped, file.versions = self._read_notebook(diff)
            else:
                stripped = stripped or self._comment_states.strip_hunks(diff)
                file.versions = self._make_versions(diff, stripped)
            classify_lines(file, file.versions, stripped.hunk_code)
        return file

    def _read_old_lines(self, diff: FileDiff) -> list[bytes]:
        return split_lines(self._objects.read_blob(diff.parent_files[0].blob)) if diff.parent_files else []

    def _make_versions(self, diff: FileDiff, stripped: StrippedDiff) -> FileVersions:
        hunks, syntax, rules = diff.hunks, get_comment_syntax(diff.path), get_whitespace_rules(diff.path)
        old = FileVersion(
            hunks,
            False,
            syntax,
            rules,
            stripped.old_states,
            lambda: stripped.old_lines or self._read_old_lines(diff),
        )
        new = FileVersion(
            hunks, True, syntax, rules, stripped.new_states, lambda: apply_hunks(old.lines, hunks)
        )
        return FileVersions(old, new)

    def _read_notebook(self, diff: FileDiff) -> tuple[StrippedDiff, FileVersions]:
        old_lines = self._read_old_lines(diff)
        sources = [extract_source_lines(lines) for lines in (old_lines, apply_hunks(old_lines, diff.hunks))]
        old_code, new_code = ([line.translate(None, WHITESPACE) for line in lines] for lines in sources)
        old, new = (FileVersion([], False, NO_COMMENT_SYNTAX, VERBATIM, b"", lines.copy) for lines in sources)
        return StrippedDiff(slice_hunk_code(diff.hunks, old_code, new_code)), FileVersions(old, new)
