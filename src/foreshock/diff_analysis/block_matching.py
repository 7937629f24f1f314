"""Matches Terraform blocks across a commit: edited, reordered, moved to another file or renamed."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from foreshock.diff_analysis.equivalence import have_same_scope, have_same_tokens
from foreshock.diff_analysis.records import BlockEdit, FileAnalysis
from foreshock.languages.terraform.blocks import Block

MAX_CANDIDATES = 20
MIN_RENAME_SIMILARITY = 0.6
# Short blocks, such as most variables, are similar without being the same block.
MIN_RENAME_LINES = 5


class LocatedBlock(NamedTuple):
    """A block and the file that contains it."""

    file: FileAnalysis
    block: Block

    @property
    def name(self) -> Hashable:
        """The block's kind and all its labels."""
        return self.block.content.kind, self.block.content.labels

    @property
    def type(self) -> Hashable:
        """The block's kind and all but its last label."""
        return self.block.content.kind, self.block.content.labels[:-1]

    @property
    def directory(self) -> str:
        """The directory of the file, which is the Terraform module."""
        return self.file.path.rpartition("/")[0]

    @property
    def normalized_content(self) -> bytes:
        """The block's content without header, whitespace, comments and descriptions."""
        return self.block.content.normalized_content


BlockPair = tuple[LocatedBlock | None, LocatedBlock]
"""A block before the commit (None if it is new) and after it."""
MatchKey = Callable[[LocatedBlock], Hashable]

# Each pass pairs blocks with equal keys and at least the given similarity, and leaves the rest to the next.
MATCHING_PASSES: tuple[tuple[MatchKey, float], ...] = (
    (lambda block: (block.file.index, block.name, block.normalized_content), 0),
    (lambda block: (block.file.index, block.name), 0),
    (lambda block: (block.name, block.normalized_content), 0),
    (lambda block: (block.directory, block.name), 0),
    (lambda block: (block.directory, block.type, block.normalized_content), 0),
    (lambda block: (block.file.index, block.type), MIN_RENAME_SIMILARITY),
)


def match_blocks(files: list[FileAnalysis]) -> list[BlockPair]:
    """Pair each changed block of `files` with its old version, and mark the lines that it kept as moved."""
    old_blocks: list[LocatedBlock] = []
    new_blocks: list[LocatedBlock] = []
    for file in files:
        _collect_changed_blocks(file, old_blocks, new_blocks)
    pairs: list[BlockPair] = []
    for get_key, min_similarity in MATCHING_PASSES:
        if old_blocks and new_blocks:
            old_blocks, new_blocks = _match_by_key(old_blocks, new_blocks, get_key, min_similarity, pairs)
    for before, after in pairs:
        assert before is not None
        _mark_retained_lines(before, after)
    for file, block in old_blocks:
        file.removed_blocks.append(block)
    return pairs + [(None, after) for after in new_blocks]


def build_block_edits(pairs: list[BlockPair], is_ignored: bool) -> None:
    """Append a `BlockEdit` to its file for each of `pairs`. If `is_ignored`, every edit is cosmetic."""
    for before, (file, block) in sorted(pairs, key=lambda pair: pair[1].block.start_line):
        added_code = (file.added_code.get(line) or file.moved_in_code.get(line) for line in _get_body(block))
        edit = BlockEdit(
            before=None,
            after=block,
            added_code=[code for code in added_code if code],
            file_added_count=len(file.added_code) + len(file.moved_in_code),
            file_deleted_count=len(file.deleted_code) + len(file.moved_out_code),
            added_lines=[line for line in _get_span(block) if line in file.added_code],
        )
        if before is not None:
            source, old_block = before
            edit.before, edit.before_file_index = old_block, source.index
            edit.is_cosmetic = before.normalized_content == block.content.normalized_content
            deleted_code = (
                source.deleted_code.get(line) or source.moved_out_code.get(line)
                for line in _get_body(old_block)
            )
            edit.deleted_code = [code for code in deleted_code if code]
            edit.deleted_lines = [line for line in _get_span(old_block) if line in source.deleted_code]
        elif file.old_outline is None and file.old_path is not None:
            # The old version did not parse, so only the diff shows which blocks changed.
            edit.is_cosmetic = not edit.added_lines
        edit.is_cosmetic |= is_ignored
        file.block_edits.append(edit)


def _collect_changed_blocks(
    file: FileAnalysis, old_blocks: list[LocatedBlock], new_blocks: list[LocatedBlock]
) -> None:
    if file.outline is None and file.diff.blob is not None:
        return
    before = file.old_outline.blocks if file.old_outline else ()
    after = file.outline.blocks if file.outline else ()
    old_texts = {(block.address, block.content.text) for block in before}
    unchanged = {block.address for block in after if (block.address, block.content.text) in old_texts}
    # git may align an unchanged block's lines with those of an adjacent block.
    unchanged -= _find_addresses(before, file.deleted_code) | _find_addresses(after, file.added_code)
    old_blocks += [LocatedBlock(file, block) for block in before if block.address not in unchanged]
    new_blocks += [LocatedBlock(file, block) for block in after if block.address not in unchanged]


def _find_addresses(blocks: Sequence[Block], lines: Iterable[int]) -> set[str]:
    """Return the address of the last of `blocks` that starts at or before each of `lines`."""
    start_lines = [block.start_line for block in blocks]
    return {
        blocks[index - 1].address for index in {bisect_right(start_lines, line) for line in lines} if index
    }


def _match_by_key(
    old_blocks: list[LocatedBlock],
    new_blocks: list[LocatedBlock],
    get_key: MatchKey,
    min_similarity: float,
    pairs: list[BlockPair],
) -> tuple[list[LocatedBlock], list[LocatedBlock]]:
    """Append the matches to `pairs`, and return the unmatched old and new blocks."""
    candidates_by_key: dict[Hashable, list[LocatedBlock]] = {}
    for before in old_blocks:
        candidates_by_key.setdefault(get_key(before), []).append(before)
    unmatched = []
    for after in new_blocks:
        candidates = candidates_by_key.get(get_key(after), [])
        best_index = 0
        if candidates and (min_similarity or len(candidates) > 1):
            similarities = [
                _compute_similarity(old.block, after.block) for old in candidates[:MAX_CANDIDATES]
            ]
            best_index = similarities.index(max(similarities))
            is_short = len(_get_span(after.block)) < MIN_RENAME_LINES
            if min_similarity and (similarities[best_index] < min_similarity or is_short):
                candidates = []
        if candidates:
            pairs.append((candidates.pop(best_index), after))
        else:
            unmatched.append(after)
    return [before for candidates in candidates_by_key.values() for before in candidates], unmatched


def _compute_similarity(old_block: Block, new_block: Block) -> float:
    """Return the Jaccard index of the two blocks' normalized lines and attribute names."""
    old_items, new_items = (
        {*content.normalized_content.split(b"\n"), *content.attributes}
        for content in (old_block.content, new_block.content)
    )
    return len(old_items & new_items) / len(old_items | new_items)


def _mark_retained_lines(before: LocatedBlock, after: LocatedBlock) -> None:
    (source, old_block), (file, block) = before, after
    assert source.old_outline is not None
    assert file.outline is not None
    old_code = source.old_outline.stripped_lines[old_block.start_line - 1 : old_block.end_line]
    old_lines: dict[bytes, list[int]] = {}
    for old_line, code in enumerate(old_code, old_block.start_line):
        old_lines.setdefault(code, []).append(old_line)
    count_deltas = Counter(file.outline.stripped_lines[block.start_line - 1 : block.end_line])
    count_deltas.subtract(old_code)
    is_unchanged = before.normalized_content == after.normalized_content
    is_renamed = old_block.content.labels != block.content.labels and len(old_code) > 1
    changed_code = set()
    for offset, line in enumerate(_get_span(block)):
        if not (code := file.added_code.get(line, b"")):
            continue
        candidates = old_lines.get(code, [])
        if is_unchanged or (is_renamed and offset == 0):
            old_line = (
                candidates[-1] if candidates else min(old_block.start_line + offset, old_block.end_line)
            )
            file.mark_moved_in(line, source.index, old_line)
        elif count_deltas[code] <= 0:
            if retained_line := _find_retained_line(source, candidates, file, line):
                file.mark_moved_in(line, source.index, retained_line)
            else:
                changed_code.add(code)
    for offset, code in enumerate(old_code):
        is_retained = bool(code) and count_deltas[code] >= 0 and code not in changed_code
        if is_unchanged or is_retained or (is_renamed and offset == 0):
            source.mark_moved_out(old_block.start_line + offset)


def _find_retained_line(source: FileAnalysis, old_lines: list[int], file: FileAnalysis, line: int) -> int:
    """Return the last of `old_lines` in `source` with the tokens and nested block of `line`, or 0."""
    assert source.versions
    assert file.versions
    old, new = source.versions.old, file.versions.new
    for old_line in old_lines[::-1][:MAX_CANDIDATES]:
        if have_same_tokens(old, old_line, new, line) and have_same_scope(old, old_line, new, line, 1):
            return old_line
    return 0


def _get_span(block: Block) -> range:
    return range(block.start_line, block.end_line + 1)


def _get_body(block: Block) -> range:
    """Return the line numbers between the first and last of `block`, or all if it has none between."""
    return _get_span(block)[1:-1] or _get_span(block)
