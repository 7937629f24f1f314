"""Detects the second and later successors of a renamed file.

`git diff` gives a deleted file one successor and reports the others as new. `git blame` follows them all.
"""

from collections import Counter
from functools import cache
from posixpath import basename

from rapidfuzz.distance import Indel

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import Hunk

MIN_SIMILARITY = 0.5
MAX_FILE_PAIRS = 400
MAX_SAME_NAME_FILES = 3
MAX_LINES = 20_000


def detect_copies(files: list[FileAnalysis], objects: ObjectDatabase) -> None:
    """Set `copy_source` on each new file in `files` that resembles the old version of a renamed one."""
    renamed_files = [
        file for file in files if file.old_path not in (None, file.path) and not file.diff.skip_reason
    ]
    if not renamed_files:
        return
    new_files = [file for file in files if not file.diff.parent_files and 0 < file.lines_added <= MAX_LINES]
    if not new_files:
        return

    @cache
    def read_old_lines(source: FileAnalysis) -> tuple[list[bytes], Counter[bytes]]:
        # git pairs an exact rename by blob id alone, so a partial clone may lack the blob.
        content = objects.read_object(source.diff.parent_files[0].blob)
        lines = [] if content is None else content.removesuffix(b"\n").split(b"\n")
        return lines, Counter(lines)

    sources_by_name: dict[str, list[FileAnalysis]] = {}
    for source in renamed_files:
        sources_by_name.setdefault(basename(source.diff.parent_files[0].path), []).append(source)
    sources_by_blob = {source.diff.parent_files[0].blob: source for source in reversed(renamed_files)}
    for file in new_files:
        candidates = renamed_files
        if file.diff.blob in sources_by_blob:
            candidates = [sources_by_blob[file.diff.blob]]
        elif len(renamed_files) * len(new_files) > MAX_FILE_PAIRS:
            candidates = sources_by_name.get(basename(file.path), [])[:MAX_SAME_NAME_FILES]
        lines = file.diff.hunks[0].added.split(b"\n")
        line_counts = Counter(lines)
        similarities = [_compute_similarity(read_old_lines(source)[1], line_counts) for source in candidates]
        if similarities and max(similarities) >= MIN_SIMILARITY:
            source = candidates[similarities.index(max(similarities))]
            _mark_copy(file, source, read_old_lines(source)[0], lines)


def _compute_similarity(old_counts: Counter[bytes], new_counts: Counter[bytes]) -> float:
    """Return git's similarity index: the bytes of the common lines over the bytes of the larger file."""
    common_lines = old_counts.keys() & new_counts.keys()
    common_bytes = sum([(len(line) + 1) * min(old_counts[line], new_counts[line]) for line in common_lines])
    if not common_bytes:
        return 0
    return common_bytes / max(
        sum([(len(line) + 1) * count for line, count in counts.items()])
        for counts in (old_counts, new_counts)
    )


def _mark_copy(
    file: FileAnalysis, source: FileAnalysis, old_lines: list[bytes], new_lines: list[bytes]
) -> None:
    line_ids = {line: line_id for line_id, line in enumerate(dict.fromkeys([*old_lines, *new_lines]))}
    matches = Indel.opcodes(
        [line_ids[line] for line in old_lines], [line_ids[line] for line in new_lines]
    ).as_matching_blocks()
    hunks, old_offset, new_offset = [], 0, 0
    for match in matches:
        hunks.append(Hunk(old_offset, match.a - old_offset, new_offset, match.b - new_offset))
        old_offset, new_offset = match.a + match.size, match.b + match.size
        for line in range(match.b + 1, new_offset + 1):
            if line in file.added_code:
                file.moved_in_code[line] = file.added_code.pop(line)
    file.copy_source = source.index, hunks
