"""The result of content feature extraction, which a worker process sends to the reducer.

The records hold no source text and no parsed block. Values are packed float32, and tokens packed uint32.
A `file_index` refers to the commit's full list of files, and a key to a cache of `HistoryState`.
"""

from msgspec import Struct


class BlockSummary(Struct, array_like=True, gc=False):
    """The identity of a Terraform block that a commit adds, edits, moves or renames."""

    address: str
    kind_key: int
    type_key: int
    is_cosmetic: bool
    old_file_index: int | None = None
    """None for a new block, whose other `old_*` fields are unset too."""
    old_address: str = ""
    old_start_line: int = 0
    old_end_line: int = 0


class BlockRowContent(Struct, array_like=True, gc=False):
    """The content features of a block row, and the keys that its process features look up."""

    file_index: int
    summary: BlockSummary
    start_line: int
    end_line: int
    values: bytes
    """In the order of `BLOCK_CONTENT_COLUMNS`."""
    tokens: bytes
    deleted_line_numbers: list[int]
    """Line numbers in the old version of the file at `summary.old_file_index`."""
    has_type: bool
    """True for a resource or data block."""
    content_key: int
    address_keys: list[int]
    """The addresses by which other blocks can reference the block."""
    attribute_keys: list[int]
    new_attribute_keys: list[int]


class FileSummary(Struct, array_like=True, gc=False):
    """A changed file that the configuration does not exclude, with its content features."""

    file_index: int
    path: str
    old_path: str | None
    directory_key: int
    subsystem_key: int
    is_code: bool
    is_analyzed: bool
    is_deleted: bool
    has_substantive_edit: bool
    """True if it has substantive added lines, or lines deleted and not moved."""
    character_count: int
    """The characters in its substantive added lines."""
    touched_line_numbers: list[int]
    """A sample of the old lines that the commit deletes or inserts next to."""
    values: bytes | None
    """In the order of `FILE_CONTENT_FEATURES`. None if the file has no row."""
    blocks: list[BlockSummary]


class ContentFeatures(Struct, array_like=True, gc=False):
    """The content features and tokens of a commit, and the inputs of its process features."""

    values: bytes
    """In the order of `COMMIT_CONTENT_COLUMNS`."""
    tokens: bytes
    code_line_count: int
    """The substantive added lines of production code."""
    subsystem_keys: set[int]
    files: list[FileSummary]
    block_rows: list[BlockRowContent]
    dependent_deltas: dict[int, int]
    """The change in the number of blocks that reference each address, by address key."""
