"""The modules of a source tree. A file is parsed only if a text search shows that it may be relevant."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

from foreshock.findings.terraform.blocks import Block, apply_override, parse_blocks, split_locals
from foreshock.findings.terraform.expressions import Expression
from foreshock.findings.terraform.source_tree import MODULE_SUFFIXES, SourceTree, is_terraform_path
from foreshock.languages.terraform.blocks import TerraformParseError

_OVERRIDE_FILE = re.compile(r"(^|[/_])override\.(tf|tofu)(\.json)?$")
_LABEL_SEPARATOR = rb'(?:[ \t"]|/\*.*?\*/)+'
_NAMED_VALUE = re.compile(r"(var|local)\.([\w-]+)")
_UNAVAILABLE_BLOB_ID = ""
MAX_REFERENCE_DEPTH = 5


class FileCache:
    """Content by blob id, and blocks by path and blob id. Shared by the two sides of a change."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes | None] = {_UNAVAILABLE_BLOB_ID: None}
        self.blocks: dict[tuple[str, str], list[Block] | None] = {}


class ModuleTree:
    def __init__(self, source: SourceTree, cache: FileCache, changed_paths: Iterable[str]) -> None:
        self._source = source
        self._changed_paths = list(changed_paths)
        self._cache = cache
        self._modules: dict[str, Module] = {}

    @cached_property
    def blob_ids(self) -> dict[str, str]:
        # A changed path that the tree does not list, such as a symlink, exists with unknown content.
        blob_ids = dict.fromkeys(self._changed_paths, _UNAVAILABLE_BLOB_ID) | dict(self._source.list_files())
        return {path: blob for path, blob in blob_ids.items() if is_terraform_path(path)}

    @cached_property
    def paths_by_directory(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in sorted(self.blob_ids):
            paths[path.rpartition("/")[0]].append(path)
        return dict(paths)

    def get_module(self, directory: str) -> Module:
        """Return the module in `directory`; it has no `paths` if there is none."""
        if directory not in self._modules:
            self._modules[directory] = Module(self, directory)
        return self._modules[directory]

    def read_texts(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each of `paths` that is available."""
        blob_ids = {path: self.blob_ids[path] for path in paths}
        texts = self._cache.texts
        if unread_ids := sorted({blob for blob in blob_ids.values() if blob not in texts}):
            texts.update(zip(unread_ids, self._source.read_blobs(unread_ids), strict=True))
        return {path: text for path, blob in blob_ids.items() if (text := texts[blob]) is not None}

    def parse_file(self, path: str) -> list[Block]:
        """Raises `TerraformParseError` if the file is unavailable or invalid."""
        key = path, self.blob_ids[path]
        if key not in self._cache.blocks:
            self._cache.blocks[key] = None
            if (text := self.read_texts([path]).get(path)) is not None:
                self._cache.blocks[key] = parse_blocks(path, text)
        blocks = self._cache.blocks[key]
        if blocks is None:
            raise TerraformParseError(f"{path} is unavailable or invalid")
        return blocks


class Module:
    """The configuration in one directory. A lookup in an invalid file raises `TerraformParseError`."""

    def __init__(self, tree: ModuleTree, directory: str) -> None:
        self.tree = tree
        self.directory = directory
        paths = [
            path for path in tree.paths_by_directory.get(directory, ()) if path.endswith(MODULE_SUFFIXES)
        ]
        # OpenTofu ignores `x.tf` where `x.tofu` exists.
        shadowed_paths = {".tf".join(path.rsplit(".tofu", 1)) for path in paths if ".tofu" in path[-10:]}
        self.paths = [path for path in paths if path not in shadowed_paths]
        self._override_paths = [path for path in self.paths if "override" in path and is_override_file(path)]
        self._blocks: dict[tuple[str, ...], Block | None] = {}
        self._blocks_by_kind: dict[str, list[Block]] = {}

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return self.tree.read_texts(self.paths)

    def search_blocks(self, substring: str, pattern: bytes = b"") -> Iterator[Block]:
        """Yield the blocks of the files that contain `substring` and, unless JSON, match `pattern`."""
        encoded_substring = substring.encode(errors="replace")
        for path, text in self._texts.items():
            if encoded_substring in text and (path.endswith(".json") or re.search(pattern, text)):
                yield from self.tree.parse_file(path)

    def list_blocks(self, kind: str) -> list[Block]:
        if kind not in self._blocks_by_kind:
            header = rb'KIND[ \t]*[{"/]|(?m:^[ \t]*KIND[ \t])'.replace(b"KIND", kind.encode())
            blocks = self.search_blocks(kind, header)
            self._blocks_by_kind[kind] = [block for block in blocks if block.kind == kind]
        return self._blocks_by_kind[kind]

    def find_block(self, *key: str) -> Block | None:
        """Return the block with the kind and labels `key`, with its overrides applied."""
        if key not in self._blocks:
            words = [re.escape(word.encode(errors="replace")) for word in key]
            if key[0] == "local":
                blocks = self.search_blocks("locals", rb"%s\s*=" % words[1])
                blocks = (local for block in blocks for local in split_locals(block))
            else:
                blocks = self.search_blocks(key[-1], _LABEL_SEPARATOR.join(words) + rb"(?![\w-])")
            matches = (block for block in blocks if block.key == key and not is_override_file(block.path))
            block = next(matches, None)
            self._blocks[key] = self.apply_overrides(block) if block else None
        return self._blocks[key]

    def apply_overrides(self, block: Block) -> Block:
        overrides = [
            override
            for path in self._override_paths
            for override in self.tree.parse_file(path)
            if override.key == block.key
        ]
        return reduce(apply_override, overrides, block)

    def find_child(self, call: Block) -> Module | None:
        """Return the module that `call` instantiates, or None if it is not in this tree."""
        directory = resolve_local_source(self.directory, call.body.get_string("source") or "")
        child = None if directory is None else self.tree.get_module(directory)
        return child if child and child.paths else None

    def resolve_value(self, value: Expression) -> Expression:
        """Follow `value` through local values and the defaults of variables."""
        for _ in range(MAX_REFERENCE_DEPTH):
            match = _NAMED_VALUE.fullmatch(value.text) if value.kind == "reference" else None
            if not match:
                break
            kind, attribute = ("variable", "default") if match[1] == "var" else ("local", match[2])
            block = self.find_block(kind, match[2])
            target = block.body.get_value(attribute) if block else None
            if target is None:
                break
            value = target
        return value


def is_override_file(path: str) -> bool:
    return bool(_OVERRIDE_FILE.search(path))


def resolve_local_source(directory: str, source: str) -> str | None:
    """Return the directory that `source` names from `directory`, or None if it is not a local path."""
    if source.partition("/")[0] not in (".", ".."):
        return None
    path = posixpath.normpath(posixpath.join(directory, source))
    return "" if path == "." else path
