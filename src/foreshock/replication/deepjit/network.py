"""The network of the paper's Figures 3 to 6."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from foreshock.replication.deepjit.corpus import PADDING, EncodedBatch, IdArray, Sequences
from foreshock.replication.deepjit.pooling import WIDTHS, PooledConvolution

INITIAL_EMBEDDING_STD = 0.1


class NetworkDimensions(NamedTuple):
    """The sizes of the network's inputs and layers."""

    message_vocabulary_size: int
    """0 disables the message encoder."""
    code_vocabulary_size: int
    """0 disables the code encoder."""
    feature_count: int
    file_count: int
    embedding_size: int
    filter_count: int
    hidden_size: int


class TextEncoder(nn.Module):
    """Encodes each message or line of code as a vector."""

    def __init__(self, vocabulary_size: int, dimensions: NetworkDimensions) -> None:
        super().__init__()
        self.embedding = nn.Embedding(
            vocabulary_size, dimensions.embedding_size, padding_idx=PADDING, sparse=True
        )
        self.embedding.weight.data *= INITIAL_EMBEDDING_STD
        self.convolution = PooledConvolution(dimensions.embedding_size, dimensions.filter_count)

    def forward(self, token_ids: IdArray, sequences: Sequences, precision: torch.dtype) -> Tensor:
        """Embed `token_ids` and encode `sequences`, which index them, with products in `precision`."""
        vectors = self.embedding(torch.as_tensor(token_ids, device=self.embedding.weight.device))
        encoded: Tensor = self.convolution(vectors, sequences, precision)
        return encoded


class Network(nn.Module):
    """Maps commits to log-odds. Weights are float32; `precision` is the dtype of the matrix products.

    The names of the submodules are also array names in model files.
    """

    def __init__(self, dimensions: NetworkDimensions, dropout: float = 0.0) -> None:
        super().__init__()
        self.dimensions = dimensions
        self.dropout = dropout
        self.precision = torch.float32
        pooled_size = len(WIDTHS) * dimensions.filter_count
        input_size = dimensions.feature_count
        if dimensions.message_vocabulary_size:
            self.message = TextEncoder(dimensions.message_vocabulary_size, dimensions)
            input_size += pooled_size
        if dimensions.code_vocabulary_size:
            self.line = TextEncoder(dimensions.code_vocabulary_size, dimensions)
            self.file = PooledConvolution(pooled_size, dimensions.filter_count)
            input_size += pooled_size * dimensions.file_count
        self.hidden = nn.Linear(input_size, dimensions.hidden_size)
        self.output = nn.Linear(dimensions.hidden_size, 1)

    @property
    def device(self) -> torch.device:
        """The device that holds the weights."""
        return self.output.weight.device

    def forward(
        self, batch: EncodedBatch, lines: Tensor | None = None, features: Tensor | None = None
    ) -> Tensor:
        """Return the log-odds of each commit in `batch`.

        `lines` and `features` override the batch's line vectors and features, for gradient attribution.
        """
        encodings = []
        if self.dimensions.message_vocabulary_size:
            encodings.append(self.message(batch.message_words, batch.messages, self.precision))
        if self.dimensions.code_vocabulary_size:
            files = self.file(
                self.encode_lines(batch) if lines is None else lines, batch.files, self.precision
            )
            file_indices = torch.as_tensor(batch.commits, device=self.device)
            encodings.append(files.index_select(0, file_indices.view(-1)).view(len(file_indices), -1))
        if features is None:
            features = torch.as_tensor(batch.features, device=self.device)
        return self.apply_classifier(torch.cat(encodings, dim=1), features)

    def encode_lines(self, batch: EncodedBatch) -> Tensor:
        """Return a vector for each distinct line in `batch`."""
        vectors: Tensor = self.line(batch.code_tokens, batch.lines, self.precision)
        return vectors

    def apply_classifier(self, encoding: Tensor, features: Tensor) -> Tensor:
        """Apply dropout to `encoding`, append `features`, and return the dense layers' log-odds."""
        if self.training and self.dropout:
            # Sampling the mask directly is four times faster than `functional.dropout`.
            encoding = encoding * torch.rand_like(encoding).ge_(self.dropout).div_(1 - self.dropout)
        operands = (torch.cat([encoding, features], dim=1), self.hidden.weight, self.hidden.bias)
        hidden = functional.relu(functional.linear(*(operand.to(self.precision) for operand in operands)))
        log_odds: Tensor = self.output(hidden.to(encoding.dtype))
        return log_odds[:, 0]
