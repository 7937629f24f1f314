"""The first stage of ranked SZZ: searches a fix's text for evidence on the lines of its parent commit.

It needs no history, so mining runs it in worker processes.
"""

import re
from collections.abc import Sequence

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.fix_detection.classifier import FixClassification
from foreshock.fix_detection.references import find_inducing_commit_ids
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Commit, encode_path
from foreshock.history.message_words import hash_words
from foreshock.szz.file_search import FileSearch
from foreshock.szz.records import CandidateLine, Evidence, FileEvidence, FixSearchResult, FixWords

MAX_FIX_FILES = 20
MAX_FIX_DELETED_LINES = 200
MAX_MESSAGE_CHARACTERS = 1000

_EXAMPLE_PATH = re.compile(r"(?:^|/)(?:examples?|samples?|demos?)/", re.I)
_CODE_IDENTIFIER = re.compile(rb"\b(?:\w+_\w+|[A-Za-z][a-z]+[A-Z]\w+|\w{3,}(?=[(`]))")


def collect_fix_evidence(
    commit: Commit,
    files: Sequence[FileAnalysis],
    objects: ObjectDatabase,
    classification: FixClassification | None,
) -> FixSearchResult:
    """Return the evidence in `files`, the changed files of `commit`, and the ids that it references.

    `objects` supplies the files' old content. If `classification` is None, the message is ignored.
    """
    edited_files = list(filter(_is_edited, files))
    main_files = _select_main_files(edited_files)
    deleted_line_count = sum(len(file.deleted_code) for file in main_files)
    is_large_fix = len(main_files) > MAX_FIX_FILES or deleted_line_count > MAX_FIX_DELETED_LINES
    referenced_ids = _get_referenced_ids(commit, classification) if classification else ()
    probability = classification.probability if classification else 1.0
    if is_large_fix:
        # A large fix blames only the commits that its message references, so it needs no evidence.
        deleted_lines = [
            CandidateLine(file.index, line, "rewritten", None)
            for file in (main_files if referenced_ids else ())
            for line in file.deleted_code
        ]
        return FixSearchResult(deleted_lines, is_large_fix, referenced_ids, fix_probability=probability)
    message = commit.message[:MAX_MESSAGE_CHARACTERS].lstrip() if classification else ""
    subject, _, body = message.encode(errors="replace").partition(b"\n")
    paths = b" ".join(encode_path(file.path).rpartition(b".")[0] for file in main_files)
    words = FixWords(hash_words(subject), hash_words(body), set(), set(), hash_words(paths))
    message_identifiers = set(_CODE_IDENTIFIER.findall(subject + b" " + body))
    candidate_lines, evidence, changes_code = [], [], False
    for file in main_files:
        search = FileSearch(file, objects.read_blob(file.diff.parent_files[0].blob), words)
        search.collect_evidence(message_identifiers)
        candidate_lines += search.candidate_lines
        changes_code |= search.changes_code
        if search.evidence.lines:
            evidence.append(search.evidence)
    if changes_code:
        candidate_lines = [line for line in candidate_lines if line.kind not in ("moved", "incidental")]
    for file in edited_files[:MAX_FIX_FILES]:
        if file.deleted_code and file.role != "docs" and file not in main_files:
            evidence.append(FileEvidence(file.index, is_main_file=False))
            evidence[-1].add_lines(Evidence.SUPPORTING, list(file.deleted_code)[:MAX_FIX_DELETED_LINES])
    reported_at = classification.reported_at if classification else None
    return FixSearchResult(
        candidate_lines, is_large_fix, referenced_ids, reported_at, evidence, words, probability
    )


def _get_referenced_ids(commit: Commit, classification: FixClassification) -> tuple[str, ...]:
    if classification.reverted_commit_id:
        return (classification.reverted_commit_id,)
    if classification.is_fix:
        return classification.referenced_commit_ids
    # `trace` accepts any commit, but only the classification of a fix lists the referenced ids.
    return find_inducing_commit_ids(commit.message)


def _select_main_files(edited_files: list[FileAnalysis]) -> list[FileAnalysis]:
    """Return the production code among `edited_files`, else the examples, else the rest, with docs last."""
    code_files = [file for file in edited_files if file.role == "code"]
    return (
        [file for file in code_files if not _EXAMPLE_PATH.search(file.path)]
        or code_files
        or [file for file in edited_files if file.role != "docs"]
        or edited_files
    )


def _is_edited(file: FileAnalysis) -> bool:
    has_edits = file.added_code or file.deleted_code or file.moved_out_code
    return bool(has_edits and file.is_read and file.old_path)
