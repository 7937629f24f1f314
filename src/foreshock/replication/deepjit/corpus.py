"""Token ids, and batches that store each distinct token and line once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foreshock.models.rows import IndexArray
from foreshock.replication.deepjit.tokenizer import HashArray, SequenceLimits, TokenizedCommit

PADDING, UNKNOWN_TOKEN, FIRST_TOKEN_ID = 0, 1, 2
MIN_TOKEN_FREQUENCY = 3

IdArray = NDArray[np.int32]


@dataclass(frozen=True)
class Vocabulary:
    """A mapping from token hashes to embedding indices."""

    hashes: HashArray
    """In ascending order."""

    @classmethod
    def fit(cls, texts: Sequence[HashArray]) -> Self:
        """Build a vocabulary of the hashes that occur at least MIN_TOKEN_FREQUENCY times in `texts`."""
        hashes, counts = np.unique(np.concatenate([np.zeros(0, np.uint64), *texts]), return_counts=True)
        return cls(hashes[counts >= MIN_TOKEN_FREQUENCY])

    @classmethod
    def from_array(cls, hashes: HashArray) -> Self:
        """Restore a vocabulary from `hashes`. Raise ValueError unless they are sorted and distinct."""
        if hashes.dtype != np.uint64 or hashes.ndim != 1 or np.any(hashes[1:] <= hashes[:-1]):
            raise ValueError("a vocabulary array is not a sorted list of uint64 hashes")
        return cls(hashes)

    def __len__(self) -> int:
        return FIRST_TOKEN_ID + len(self.hashes)

    def encode_tokens(self, words: HashArray) -> IdArray:
        """Return the id of each hash in `words`, or UNKNOWN_TOKEN if it is not in the vocabulary."""
        if not len(self.hashes):
            return np.full(len(words), UNKNOWN_TOKEN, np.int32)
        indices = np.searchsorted(self.hashes, words).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[indices] == words, indices + FIRST_TOKEN_ID, UNKNOWN_TOKEN).astype(
            np.int32
        )


class Sequences(NamedTuple):
    """Padded sequences: messages or lines of tokens, or files of lines."""

    items: IdArray
    """One row per sequence, padded with PADDING after its length."""
    lengths: IdArray


class EncodedBatch(NamedTuple):
    """Commits as nested indices: each level indexes the distinct items of the level below; 0 is padding."""

    message_words: IdArray
    messages: Sequences
    code_tokens: IdArray
    lines: Sequences
    files: Sequences
    commits: IdArray
    """For each commit, its indices into `files`."""
    features: NDArray[np.float32]


class Corpus:
    """Commits that are encoded once, so that building a batch needs only array indexing."""

    def __init__(
        self,
        commits: Sequence[TokenizedCommit],
        features: NDArray[np.float32],
        message_vocabulary: Vocabulary,
        code_vocabulary: Vocabulary,
        limits: SequenceLimits,
    ) -> None:
        self.features = features
        # A rare word is dropped from a message, but is `<unk>` in code.
        messages = [
            ids[ids != UNKNOWN_TOKEN]
            for ids in (message_vocabulary.encode_tokens(commit.message) for commit in commits)
        ]
        self.messages = _pad_sequences(
            np.concatenate(messages), [len(ids) for ids in messages], limits.message
        )

        tokens = code_vocabulary.encode_tokens(np.concatenate([commit.tokens for commit in commits]))
        line_lengths = np.concatenate([[0], *(commit.line_lengths for commit in commits)])
        self.lines, line_ids = _deduplicate_lines(tokens, line_lengths, limits.tokens)

        file_lengths = np.concatenate([[0], *(commit.file_lengths for commit in commits)])
        self.files = _pad_sequences(line_ids[1:], file_lengths, limits.lines)
        file_counts = [len(commit.file_lengths) for commit in commits]
        self.commits = _pad_sequences(np.arange(1, len(file_lengths)), file_counts, limits.files).items

    def __len__(self) -> int:
        return len(self.commits)

    def build_batch(self, commit_indices: IndexArray) -> EncodedBatch:
        """Return the batch of the commits at `commit_indices`."""
        words, messages = _compact_ids(self.messages.items[commit_indices])
        files, commits = _compact_ids(self.commits[commit_indices])
        lines, file_items = _compact_ids(self.files.items[files])
        tokens, line_items = _compact_ids(self.lines.items[lines])
        return EncodedBatch(
            words,
            Sequences(messages, self.messages.lengths[commit_indices]),
            tokens,
            Sequences(line_items, self.lines.lengths[lines]),
            Sequences(file_items, self.files.lengths[files]),
            commits,
            self.features[commit_indices],
        )


def _pad_sequences(
    flat_items: IdArray | IndexArray, lengths: Sequence[int] | IndexArray | IdArray, max_length: int
) -> Sequences:
    counts = np.asarray(lengths, np.int32)
    items = np.zeros((len(counts), max_length), np.int32)
    items[np.arange(max_length) < counts[:, None]] = flat_items
    return Sequences(items, counts)


def _deduplicate_lines(tokens: IdArray, lengths: IndexArray, max_length: int) -> tuple[Sequences, IdArray]:
    """Return the distinct lines, sorted by length to minimize padding, and each input line's index."""
    buffer, ends = tokens.tobytes(), np.cumsum(lengths * tokens.itemsize).tolist()
    lines = [buffer[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    new_ids = {line: line_id for line_id, line in enumerate(sorted(dict.fromkeys(lines), key=len))}
    flat_items = np.frombuffer(b"".join(new_ids), np.int32)
    distinct = _pad_sequences(flat_items, [len(line) // tokens.itemsize for line in new_ids], max_length)
    return distinct, np.fromiter(map(new_ids.__getitem__, lines), np.int32)


def _compact_ids(ids: IdArray) -> tuple[IdArray, IdArray]:
    """Return the sorted distinct `ids`, always including PADDING, and `ids` as indices into them."""
    is_used = np.zeros(ids.max(initial=PADDING) + 1, np.bool_)
    is_used[PADDING] = is_used[ids] = True
    distinct = np.flatnonzero(is_used).astype(np.int32)
    new_ids = np.empty(len(is_used), np.int32)
    new_ids[distinct] = np.arange(len(distinct))
    return distinct, new_ids.take(ids)
