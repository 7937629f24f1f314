"""The stored feature rows of a commit. Values are packed float32, in the registry's column order."""

from typing import NamedTuple

from msgspec import Struct


class FileRow(Struct, array_like=True, gc=False):
    """The features of one changed file."""

    revision_id: int
    values: bytes


class BlockRow(Struct, array_like=True, gc=False):
    """The features and tokens of one changed Terraform block in the file revision `revision_id`."""

    revision_id: int
    address: bytes
    start_line: int
    end_line: int
    values: bytes
    tokens: bytes
    path: bytes


class FeatureRows(NamedTuple):
    """The features and tokens of a commit, with the rows of its files and blocks."""

    values: bytes
    tokens: bytes
    files: list[FileRow]
    """One row per file with substantive added lines, deleted lines or a block row."""
    blocks: list[BlockRow]
