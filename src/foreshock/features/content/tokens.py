"""Hashed bag-of-words tokens of a commit or Terraform block, as sorted, packed uint32."""

from array import array
from collections.abc import Iterable
from zlib import crc32

from foreshock.features.content.block_summaries import get_type_name
from foreshock.features.content.contexts import BlockContentContext, CommitContentContext
from foreshock.git.records import encode_path

HASH_MASK = (1 << 20) - 1
MESSAGE_TOKEN_FLAG = 1 << 20
"""Set on the tokens of a commit message, so that a model for staged changes can exclude them."""
MAX_CODE_BYTES = 12_000
MAX_HUNK_BYTES = 3_000
MAX_PATHS = 30
MAX_MESSAGE_CHARACTERS = 1_500

_LOWERCASE_LETTERS = bytes(
    ord(chr(byte).lower()) if byte < 128 and chr(byte).isalpha() else ord(" ") for byte in range(256)
)
# Each namespace seeds the hash, so the same word has a different token in code, a path and a message.
_CODE, _PATH, _NAME, _MESSAGE = range(4)


def extract_commit_tokens(context: CommitContentContext) -> bytes:
    """Return the tokens of the added production code, the paths and the message in `context`."""
    added_texts, remaining_bytes = [], MAX_CODE_BYTES
    for hunk in (
        hunk for file in context.code_files if any(file.added_code.values()) for hunk in file.diff.hunks
    ):
        added_texts.append(hunk.added[:MAX_HUNK_BYTES])
        remaining_bytes -= len(added_texts[-1]) + 1
        if remaining_bytes < 0:
            break
    path_words = {
        word
        for file in context.files[:MAX_PATHS]
        if any(file.added_code.values())
        for word in _split_path(file.path)
    }
    message = context.normalized_message[:MAX_MESSAGE_CHARACTERS].encode(errors="replace")
    return _pack_tokens(
        _hash_words(_split_words(b" ".join(added_texts)), _CODE)
        | _hash_words(path_words, _PATH)
        | _hash_words(_split_words(message), _MESSAGE)
    )


def extract_block_tokens(context: BlockContentContext) -> bytes:
    """Return the tokens of the added code, the block and attribute names, and the path in `context`."""
    block = context.edit.after
    type_name = get_type_name(block.content)
    block_names = [block.content.kind, type_name, type_name.partition("_")[0], block.address]
    attribute_names = [line.partition(b"=")[0][:40] + b"=" for line in context.lines[:100] if b"=" in line]
    return _pack_tokens(
        _hash_words(_split_words(context.text[:MAX_HUNK_BYTES]), _CODE)
        | _hash_words([*map(encode_path, block_names), *attribute_names], _NAME)
        | _hash_words(_split_path(context.path), _PATH)
    )


def _hash_words(words: Iterable[bytes], namespace: int) -> set[int]:
    flag = MESSAGE_TOKEN_FLAG if namespace == _MESSAGE else 0
    return {crc32(word, namespace) & HASH_MASK | flag for word in words}


def _split_words(text: bytes) -> set[bytes]:
    return set(text.translate(_LOWERCASE_LETTERS).split())


def _split_path(path: str) -> set[bytes]:
    """Return `path`, its directory and its words."""
    encoded_path = encode_path(path)
    return {encoded_path, encoded_path.rpartition(b"/")[0] + b"/", *_split_words(encoded_path)}


def _pack_tokens(tokens: set[int]) -> bytes:
    return array("I", sorted(tokens)).tobytes()
