"""Tokenization of a commit's message and diff, truncated to the network's sequence lengths."""

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from nltk import NLTKWordTokenizer, PorterStemmer
from numpy.typing import NDArray

from foreshock.fix_detection.messages import normalize_message
from foreshock.models.rows import ChangedLine, CommitText, FileText, Rows

HashArray = NDArray[np.uint64]

# NLTK's own list needs a download. Negations are not stop words, because they invert the meaning.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by
    can could did do does doing during each few for from had has have having he her here him his how i if in
    into is it its itself just me more most my of off on once only or other our out over own same she should
    so some such than that the their them then there these they this those through to too under until up us
    very was we were what when where which while who whom why will with would you your 's 're 've 'll 'd 'm
    """.split()  # noqa: SIM905
)
NUMBER_PATTERN = r"0[xX][0-9a-fA-F]+\w*|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?\w*"
# NLTK's `wordpunct` rule, with a number as one token. Its Treebank rules do not split `self.db.get`.
CODE_TOKEN_PATTERN = re.compile(rf"({NUMBER_PATTERN}|(?=[a-f]*\d)[0-9a-f]{{7,}}\b)|(\w+|[^\w\s]+)")
LETTER_PATTERN = re.compile(r"[^\W\d_]")
MAX_CHARACTERS_PER_TOKEN = 40
"""Text is truncated to this many characters per token of the limit, which bounds the tokenization time."""

_WORD_TOKENIZER = NLTKWordTokenizer()
_STEMMER = PorterStemmer()


class SequenceLimits(NamedTuple):
    """Maximum sequence lengths of the network's input."""

    message: int
    """Words per message."""
    files: int
    lines: int
    """Lines per file."""
    tokens: int
    """Tokens per line, including `<added>` or `<deleted>`."""


@dataclass(frozen=True, slots=True)
class TokenizedCommit:
    """The token hashes of a commit, with the token count of each line and the line count of each file."""

    message: HashArray
    tokens: HashArray
    """The tokens of all selected lines, concatenated."""
    line_lengths: NDArray[np.int32]
    file_lengths: NDArray[np.int32]

    def select_inputs(self, input_names: Container[str]) -> TokenizedCommit:
        """Return a copy whose "message" and "code" are empty unless listed in `input_names`."""
        message_end, code_end = (None if name in input_names else 0 for name in ("message", "code"))
        return TokenizedCommit(
            self.message[:message_end],
            self.tokens[:code_end],
            self.line_lengths[:code_end],
            self.file_lengths[:code_end],
        )


@lru_cache(maxsize=1 << 17)
def hash_token(word: str) -> int:
    """Return a stable 64-bit hash of `word`."""
    return int.from_bytes(blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest())


@lru_cache(maxsize=1 << 16)
def _stem_word(word: str) -> str:
    return str(_STEMMER.stem(word))


def tokenize_message(message: str, limit: int) -> list[str]:
    """Return the first `limit` stemmed words of `message`, without stop words and trailers."""
    text = normalize_message(message)[: limit * MAX_CHARACTERS_PER_TOKEN].lower()
    # The tokenizer expects one sentence, and does not split off the period that ends an earlier one.
    words = (word.strip(".") for word in _WORD_TOKENIZER.tokenize(text))
    return [_stem_word(word) for word in words if word not in STOP_WORDS and LETTER_PATTERN.search(word)][
        :limit
    ]


def tokenize_line(line: ChangedLine, limit: int) -> list[str]:
    """Return at most `limit` tokens of `line`, starting with `<added>` or `<deleted>`."""
    matches = CODE_TOKEN_PATTERN.findall(line.text[: limit * MAX_CHARACTERS_PER_TOKEN])[: limit - 1]
    return ["<added>" if line.added else "<deleted>", *(word or "<num>" for _, word in matches)]


def select_files(text: CommitText, limits: SequenceLimits) -> list[FileText]:
    """Truncate `text` to `limits`, preferring added lines and the files that have most of them."""
    changed_files = [file for file in text.files if file.lines]
    changed_files.sort(key=lambda file: (-sum(line.added for line in file.lines), -len(file.lines)))
    return [
        FileText(file.path, _select_lines(file.lines, limits.lines)) for file in changed_files[: limits.files]
    ]


def _select_lines(lines: list[ChangedLine], limit: int) -> list[ChangedLine]:
    added_first = sorted(range(len(lines)), key=lambda index: not lines[index].added)
    return [lines[index] for index in sorted(added_first[:limit])]


def tokenize_commit(text: CommitText, limits: SequenceLimits) -> TokenizedCommit:
    """Truncate `text` to `limits`, and return its token hashes."""
    files = select_files(text, limits)
    lines = [tokenize_line(line, limits.tokens) for file in files for line in file.lines]
    return TokenizedCommit(
        np.fromiter(map(hash_token, tokenize_message(text.message, limits.message)), np.uint64),
        np.fromiter(map(hash_token, chain.from_iterable(lines)), np.uint64),
        np.array([len(line) for line in lines], np.int32),
        np.array([len(file.lines) for file in files], np.int32),
    )


_TOKENIZATION_CACHE: WeakKeyDictionary[object, dict[SequenceLimits, dict[str, TokenizedCommit]]] = (
    WeakKeyDictionary()
)


def tokenize_rows(rows: Rows, limits: SequenceLimits) -> list[TokenizedCommit]:
    """Tokenize the commits of `rows` within `limits`.

    Results are cached for the lifetime of `rows.read_texts`, so that folds and models share them.
    """
    cache = (
        _TOKENIZATION_CACHE.setdefault(rows.read_texts, {}).setdefault(limits, {}) if rows.read_texts else {}
    )
    uncached_rows = rows.take(np.array([commit not in cache for commit in rows.commits], np.bool_))
    if len(uncached_rows):
        for commit, text in zip(uncached_rows.commits, uncached_rows.texts(), strict=True):
            cache[commit] = tokenize_commit(text, limits)
    return [cache[commit] for commit in rows.commits]
