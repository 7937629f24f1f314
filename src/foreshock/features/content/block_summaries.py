"""Reduces parsed Terraform blocks to the keys under which the history state tracks them."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from foreshock.diff_analysis.records import BlockEdit, FileAnalysis
from foreshock.features.content.records import BlockSummary
from foreshock.features.history_state import hash_name
from foreshock.languages.terraform.blocks import Block, BlockContent

TYPED_KINDS = ("resource", "data")


def get_type_name(content: BlockContent) -> str:
    """Return the kind of `content`, a dot and, for a resource or data block, its first label."""
    return f"{content.kind}.{content.labels[0] if content.kind in TYPED_KINDS and content.labels else ''}"


def get_content_key(content: BlockContent) -> int:
    """Return a key shared by all blocks with the kind and normalized content of `content`."""
    return crc32(content.normalized_content) << 30 ^ hash_name(content.kind)


def list_address_keys(path: str, content: BlockContent) -> list[int]:
    """Return the keys of the addresses that `content` defines in the file at `path`."""
    addresses = (
        content.attributes if content.kind == "locals" else [".".join((content.kind, *content.labels))]
    )
    return [_get_address_key(path, address) for address in addresses]


def summarize_block(edit: BlockEdit) -> BlockSummary:
    """Return the identity of the block before and after `edit`."""
    content = edit.after.content
    summary = BlockSummary(
        edit.after.address, hash_name(content.kind), hash_name(get_type_name(content)), edit.is_cosmetic
    )
    if before := edit.before:
        summary.old_file_index, summary.old_address = edit.before_file_index, before.address
        summary.old_start_line, summary.old_end_line = before.start_line, before.end_line
    return summary


def count_dependent_deltas(files: Iterable[FileAnalysis]) -> dict[int, int]:
    """Return the net change, by address key, in the blocks of `files` that reference each address."""
    deltas = Counter[int]()
    old_paths = {file.index: file.old_path or file.path for file in files}

    def count_references(path: str, block: Block, delta: int) -> None:
        for address in block.content.references:
            deltas[_get_address_key(path, address)] += delta

    for file in files:
        for block in file.removed_blocks:
            count_references(old_paths[file.index], block, -1)
        for edit in file.block_edits:
            if edit.before and edit.before_file_index is not None:
                count_references(old_paths[edit.before_file_index], edit.before, -1)
            count_references(file.path, edit.after, 1)
        if file.outline and old_paths[file.index] != file.path:
            edited_addresses = {edit.after.address for edit in file.block_edits}
            for block in file.outline.blocks:
                if block.address not in edited_addresses:
                    count_references(old_paths[file.index], block, -1)
                    count_references(file.path, block, 1)
    return {key: delta for key, delta in deltas.items() if delta}


def _get_address_key(path: str, address: str) -> int:
    """Return the key of `address` in the directory of `path`, which is the scope of a reference."""
    return hash_name(f"{path.rpartition('/')[0]} {address}")
