"""The Terraform study's selection of blocks, its fix rule and its SZZ."""

import re
from typing import override

from foreshock.diff_analysis.records import BlockEdit, CommitAnalysis, SelectedEdit
from foreshock.fix_detection.classifier import FixClassification
from foreshock.git.object_database import ObjectDatabase
from foreshock.history.changes import Change
from foreshock.history.line_origin import UNKNOWN_ORIGIN, get_commit_index
from foreshock.history.walker import HistoryWalker
from foreshock.mining.profile import Profile
from foreshock.replication.terraform_study.fix_rule import StudyFixClassifier
from foreshock.szz.records import CandidateLine, FixSearchResult, InducingLine

MAX_FILE_COUNT = 100
# The authors' tables keep commits that mention "merge" only far down a long squashed message.
MAX_MESSAGE_LINES = 20
_EXCLUDED_MESSAGE = re.compile(r"\b(merg(e[sd]?|ing)|revert(s|ed|ing)?)\b", re.IGNORECASE)
_EXCLUDED_PATH = re.compile(r"test|exampl|\b(docs?|specs?|markdown)\b", re.IGNORECASE)


class StudyProfile(Profile):
    """The profile `paper`, which follows Begoug et al. (MSR 2024)."""

    name = "paper"
    file_suffix = "paper"
    default_level = "block"
    szz_name = "ma"
    checks_fix_rate = False
    pool_parts = ("block-paper",)
    fix_classifier_class = StudyFixClassifier

    @override
    def select_block_edits(self, analysis: CommitAnalysis) -> list[SelectedEdit]:
        """Return the block edits of `analysis` that pass the study's commit, path and edit filters."""
        edits = [(file, edit) for file in analysis.files for edit in file.block_edits]
        if not edits or not _is_included_commit(analysis):
            return []
        return [
            (file, edit) for file, edit in edits if _is_included_path(file.path) and _is_included_edit(edit)
        ]

    @override
    def collect_fix_evidence(
        self, analysis: CommitAnalysis, objects: ObjectDatabase, classification: FixClassification
    ) -> FixSearchResult:
        """Return each code line of `analysis` that git shows as deleted from inside a block.

        As in the study, that includes lines that the fix only moves, and excludes files that it deletes.
        """
        candidate_lines = []
        for file in analysis.files:
            if file.outline is None or file.old_outline is None or file.diff.blob is None:
                continue
            deleted_lines = file.deleted_code.keys() | file.moved_out_code.keys()
            candidate_lines += [
                CandidateLine(file.index, line, "rewritten", block.address)
                for block in file.old_outline.blocks
                for line in sorted(deleted_lines.intersection(range(block.start_line + 1, block.end_line)))
            ]
        return FixSearchResult(candidate_lines, is_large_fix=False)

    @override
    def find_inducing_lines(
        self, fix: Change, walker: HistoryWalker, search: FixSearchResult | None
    ) -> dict[str, list[InducingLine]]:
        """Blame every candidate line in `search`, as the study's MA-SZZ does, under both variant names."""
        lines = []
        for candidate in search.candidate_lines if search else ():
            file = fix.files[candidate.file_index]
            origin = walker.blame.resolve_origin(file.get_origin(candidate.old_line))
            if origin != UNKNOWN_ORIGIN and not walker.commits[get_commit_index(origin)].is_ignored:
                lines.append(InducingLine(origin, file.old_path or file.path, candidate.old_line))
        return {"default": lines, "ma": lines}


def _is_included_commit(analysis: CommitAnalysis) -> bool:
    first_lines = analysis.commit.message.split("\n", MAX_MESSAGE_LINES)[:MAX_MESSAGE_LINES]
    return len(analysis.files) <= MAX_FILE_COUNT and not any(map(_EXCLUDED_MESSAGE.search, first_lines))


def _is_included_path(path: str) -> bool:
    return path.endswith(".tf") and not _EXCLUDED_PATH.search(path)


def _is_included_edit(edit: BlockEdit) -> bool:
    """Return whether `edit` changes a line between the block's first and last, and is no large deletion."""
    block = edit.after
    if block.content.kind == "terraform" or block.end_line - block.start_line < 2:
        return False
    if edit.added_code or edit.before is None:
        return bool(edit.added_code)
    return 0 < len(edit.deleted_code) < len(edit.before.content.metrics.per_attribute.tokens)
