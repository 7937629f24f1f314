"""Hashes the words of a commit message, so that messages can be compared without storing their text."""

import re
from array import array
from zlib import crc32

MAX_MESSAGE_CHARACTERS = 600
STEM_LENGTH = 6
SUBJECT_FLAG = 1
"""Set on the hash of a word that occurs in the subject."""

_WORD = re.compile(rb"[A-Z]?[a-z][a-z0-9]+|[A-Z][A-Z0-9]+(?![a-z])")
_TRAILER = re.compile(rb"\n(?:[\w-]+-(?:by|id)|cc|git-svn-id):", re.I)
_STOP_WORDS = frozenset(
    b"an and are as at be but by can do for from has have if in is it no not now of on or so that the this "
    b"to was we when which will with".split()
)


def hash_words(text: bytes) -> set[int]:
    """Return an even 16-bit hash of the stem of each word in `text`. Identifiers are split into words."""
    stems = {word[:STEM_LENGTH].lower() for word in _WORD.findall(text)}
    return {crc32(stem) & 0xFFFE for stem in stems - _STOP_WORDS}


def hash_message(message: str) -> bytes:
    """Return the word hashes of the start of `message`, without its trailers, as sorted, packed uint16."""
    text = _TRAILER.split(message[:MAX_MESSAGE_CHARACTERS].lstrip().encode(errors="replace"), 1)[0]
    subject, _, body = text.partition(b"\n")
    subject_words = hash_words(subject)
    words = [word | SUBJECT_FLAG for word in subject_words] + list(hash_words(body) - subject_words)
    return array("H", sorted(words)).tobytes()
