"""The records that a Terraform file is parsed into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from foreshock.languages.terraform.metrics import BlockMetrics

VALUE_KIND = "value"
"""The block kind of a top-level attribute, as in .tfvars and Terragrunt files."""


@dataclass(frozen=True, slots=True, eq=False)
class BlockContent:
    """A block's data that is independent of its location. Instances are cached by `text`."""

    kind: str
    """The block's keyword, such as `resource`."""
    labels: tuple[str, ...]
    text: bytes
    normalized_content: bytes
    """The content without header, whitespace, comments and descriptions; unchanged by a cosmetic edit."""
    attributes: frozenset[str]
    """The dotted names of the attributes and nested blocks, such as `ingress.from_port`."""
    references: frozenset[str]
    """The referenced addresses, such as `variable.region`, `resource.aws_vpc.main` and `local.tags`."""
    metrics: BlockMetrics


class Block(NamedTuple):
    """A top-level block and its location. Line numbers are one-based and inclusive, as in git."""

    address: str
    """The kind and labels joined by dots. A duplicate in the same file gets the suffix `#2`, `#3`, etc."""
    start_line: int
    end_line: int
    content: BlockContent


class Outline(NamedTuple):
    """A file's top-level blocks, and each of its lines without whitespace, comments and descriptions."""

    blocks: Sequence[Block]
    stripped_lines: Sequence[bytes]


class TerraformParseError(Exception):
    """The text cannot be parsed reliably. `reason` is shown to the user; `is_encrypted` marks ciphertext."""

    def __init__(self, reason: str, is_encrypted: bool = False) -> None:
        super().__init__(reason)
        self.is_encrypted = is_encrypted
