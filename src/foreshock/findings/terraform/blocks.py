"""The top-level blocks of a file. A block's body is parsed on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from foreshock.findings.terraform.expressions import Expression
from foreshock.languages.terraform import parse_outline


class Location(NamedTuple):
    """The first three arguments of `Rule.create_finding`."""

    file: str
    line: int
    block: str | None


@dataclass(eq=False)
class Block:
    path: str
    kind: str
    """The keyword; `value` for a top-level attribute and `local` for one entry of a `locals` block."""
    labels: tuple[str, ...]
    start_line: int
    end_line: int
    outline_address: str
    """The address under which `score` lists the enclosing top-level block."""
    content: bytes
    """The body without comments, descriptions and formatting."""
    read_body: Callable[[], Expression] = field(repr=False)

    @cached_property
    def body(self) -> Expression:
        return self.read_body()

    @property
    def key(self) -> tuple[str, ...]:
        return (self.kind, *self.labels)

    @property
    def name(self) -> str:
        return self.labels[-1] if self.labels else self.kind

    @property
    def address(self) -> str:
        """The address as Terraform spells it."""
        if self.kind in ("resource", "value"):
            return ".".join(self.labels)
        return ".".join(("var", *self.labels) if self.kind == "variable" else self.key)

    def locate(self, line: int | None = None) -> Location:
        is_inside = line is not None and self.start_line <= line <= self.end_line
        return Location(self.path, line if line and is_inside else self.start_line, self.outline_address)

    def locate_attribute(self, *names: str) -> Location:
        """Return the location of the first of `names` that the block sets, or else of its header."""
        return self.locate(next((entry.line for name in names if (entry := self.body.get_entry(name))), None))


def parse_blocks(path: str, text: bytes) -> list[Block]:
    """Return the blocks of the file. Raises `TerraformParseError` on a syntax error."""
    # These imports load tree-sitter, which the rule table must not.
    from foreshock.findings.terraform.hcl_reader import read_block_body
    from foreshock.findings.terraform.json_reader import parse_json_blocks

    if path.endswith(".json"):
        return parse_json_blocks(path, text)
    return [
        Block(
            path,
            block.content.kind,
            block.content.labels,
            block.start_line,
            block.end_line,
            block.address,
            block.content.normalized_content,
            partial(read_block_body, block.content.text, block.start_line),
        )
        for block in parse_outline(text).blocks
    ]


def split_locals(block: Block) -> list[Block]:
    """Return one `local` block for each entry if `block` is a `locals` block, and otherwise `block`."""
    if block.kind != "locals":
        return [block]
    return [
        Block(
            block.path,
            "local",
            (entry.name,),
            entry.line,
            block.end_line,
            block.outline_address,
            entry.value.serialize().encode(errors="replace"),
            partial(Expression, "object", entry.line, entries=(entry,)),
        )
        for entry in block.body.entries
    ]


def apply_override(block: Block, override: Block) -> Block:
    """Merge a block of an override file into `block`. Only `lifecycle` is merged argument by argument."""

    def merge_objects(base: Expression, update: Expression) -> Expression:
        entries = [entry for entry in base.entries if not update.get_entry(entry.name)]
        for entry in update.entries:
            lifecycle = base.get_value("lifecycle") if entry.name == "lifecycle" else None
            entries.append(
                entry._replace(value=merge_objects(lifecycle, entry.value)) if lifecycle else entry
            )
        return base._replace(entries=tuple(entries))

    return Block(
        block.path,
        block.kind,
        block.labels,
        block.start_line,
        block.end_line,
        block.outline_address,
        block.content + b"\n" + override.content,
        lambda: merge_objects(block.body, override.body),
    )
