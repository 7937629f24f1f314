"""DeepJIT as published, computing every padded position: the reference for results and throughput."""

import torch
from torch import Tensor
from torch.nn import functional

from foreshock.replication.deepjit.corpus import PADDING, EncodedBatch
from foreshock.replication.deepjit.network import Network, TextEncoder
from foreshock.replication.deepjit.pooling import WIDTHS, PooledConvolution


class PaddedNetwork(Network):
    """A `Network` with the same parameters that uses dense convolutions."""

    def forward(
        self, batch: EncodedBatch, lines: Tensor | None = None, features: Tensor | None = None
    ) -> Tensor:
        """Return the log-odds of each commit in `batch`. `lines` and `features` are ignored."""
        encodings = []
        if self.dimensions.message_vocabulary_size:
            messages = torch.as_tensor(batch.message_words[batch.messages.items], device=self.device)
            encodings.append(_encode_tokens(self.message, messages))
        if self.dimensions.code_vocabulary_size:
            token_ids = batch.code_tokens[batch.lines.items[batch.files.items[batch.commits]]]
            commit_count, file_count, line_count, _ = token_ids.shape
            lines = _encode_tokens(self.line, torch.as_tensor(token_ids, device=self.device).flatten(0, 2))
            encodings.append(
                _apply_convolution(self.file, lines.view(commit_count * file_count, line_count, -1)).view(
                    commit_count, -1
                )
            )
        return self.apply_classifier(
            torch.cat(encodings, dim=1), torch.as_tensor(batch.features, device=self.device)
        )


def _encode_tokens(encoder: TextEncoder, token_ids: Tensor) -> Tensor:
    return _apply_convolution(
        encoder.convolution, functional.embedding(token_ids, encoder.embedding.weight, PADDING)
    )


def _apply_convolution(layer: PooledConvolution, sequences: Tensor) -> Tensor:
    channels_first = sequences.transpose(1, 2)
    pooled = []
    for taps, bias in zip(layer.taps.split(WIDTHS), layer.bias.chunk(len(WIDTHS)), strict=True):  # type: ignore[no-untyped-call]
        responses = functional.relu(functional.conv1d(channels_first, taps.permute(1, 2, 0), bias))
        pooled.append(functional.max_pool1d(responses, responses.shape[2])[:, :, 0])
    return torch.cat(pooled, dim=1)
