"""Convolution with max-pooling that skips padding and filters each distinct item once.

A filter of width 3 has three taps, and its response to a window is the sum of each tap's response to one
item. One matrix product gives a table of every tap's response to every distinct item, and a window's
response is a sum of its rows. Only the argmax window has a gradient, so the backward pass skips the rest.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from foreshock.replication.deepjit.corpus import Sequences

WIDTHS = (1, 2, 3)
TAPS = [(width, offset) for width in WIDTHS for offset in range(width)]
SEQUENCE_BATCH_SIZE = 192
"""A group's windows fit in a core's cache. Lines are sorted by length, so a group has little padding."""
ROW_ALIGNMENT = 128
"""Row counts are padded to a multiple of this, because bfloat16 kernels are compiled for each shape."""


class PooledConvolution(nn.Module):
    """Convolutions of each width in WIDTHS, followed by ReLU and max-pooling over the sequence."""

    def __init__(self, input_size: int, filter_count: int) -> None:
        super().__init__()
        bounds = torch.tensor([(width * input_size) ** -0.5 for width, _ in TAPS])[:, None, None]
        self.taps = nn.Parameter((2 * torch.rand(len(TAPS), filter_count, input_size) - 1) * bounds)
        self.bias = nn.Parameter(torch.zeros(len(WIDTHS) * filter_count))

    def forward(self, vectors: Tensor, sequences: Sequences, precision: torch.dtype) -> Tensor:
        """Encode `sequences`, whose items index the rows of `vectors`, with products in `precision`."""
        pooled: Tensor = _MaxPooledConvolution.apply(vectors, self.taps, sequences, precision)
        return functional.relu(pooled + self.bias)


class _MaxPooledConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, taps: Tensor, sequences: Sequences, precision: torch.dtype
    ) -> Tensor:
        ctx.item_count = len(vectors)
        inputs = functional.pad(vectors.to(precision), (0, 0, 0, -len(vectors) % ROW_ALIGNMENT))
        weights = taps.flatten(0, 1).to(precision)
        table = (inputs @ weights.T).to(vectors.dtype).view(-1, taps.shape[1])
        items = torch.as_tensor(sequences.items, device=vectors.device)
        needs_gradient = any(ctx.needs_input_grad)
        maxima, argmax_items = [], []
        for start in range(0, len(items), SEQUENCE_BATCH_SIZE):
            group = slice(start, start + SEQUENCE_BATCH_SIZE)
            # All windows that contain only padding are equal, so one is enough.
            window_count = min(int(sequences.lengths[group].max()) + 1, items.shape[1])
            windows = _gather_windows(items[group], window_count)
            max_responses, argmax_starts = _pool_responses(table, windows)
            maxima.append(max_responses)
            if needs_gradient:
                argmax_items.append(_gather_argmax_items(windows, argmax_starts))
        if needs_gradient:
            ctx.save_for_backward(inputs, weights, torch.cat(argmax_items, dim=1))
        return torch.cat(maxima)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        inputs, weights, argmax_items = ctx.saved_tensors
        by_width = gradient.T.contiguous().view(len(WIDTHS), -1, len(gradient))
        by_tap = by_width.index_select(0, _build_width_indices(gradient.device)).flatten(0, 1)
        table = (
            gradient.new_zeros(len(weights), len(inputs))
            .scatter_add_(1, argmax_items, by_tap)
            .to(inputs.dtype)
        )
        vector_gradients = (table.T @ weights)[: ctx.item_count]
        tap_gradients = (table @ inputs).view(len(TAPS), -1, inputs.shape[1])
        return vector_gradients.to(gradient.dtype), tap_gradients.to(gradient.dtype), None, None


def _gather_windows(items: Tensor, window_count: int) -> Tensor:
    """Return the item at each tap of each window, with shape (sequences, `window_count`, taps)."""
    indices = _build_tap_indices(window_count, items.shape[1], items.device)
    return items.gather(1, indices.expand(len(items), -1)).view(len(items), window_count, len(TAPS))


def _pool_responses(table: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
    """Return each filter's maximum response in each sequence, and the start index of its window."""
    sequence_count, window_count, tap_count = windows.shape
    rows = torch.arange(tap_count, dtype=windows.dtype, device=windows.device).add(windows, alpha=tap_count)
    bag_offsets = _build_bag_offsets(window_count, windows.device)[
        : sequence_count * window_count * len(WIDTHS)
    ]
    responses = functional.embedding_bag(rows.view(-1), table, bag_offsets, mode="sum")
    # In channels-last layout this is vectorized, and 20 times faster than `Tensor.max`.
    image = responses.view(sequence_count, window_count, 1, -1).permute(0, 3, 1, 2)
    max_responses, argmax_starts = functional.max_pool2d(image, (window_count, 1), return_indices=True)
    return max_responses.flatten(1), argmax_starts.flatten(1)


def _gather_argmax_items(windows: Tensor, argmax_starts: Tensor) -> Tensor:
    """Return the item at each tap of each filter's argmax window: (taps x filters, sequences)."""
    start_indices = argmax_starts.view(len(argmax_starts), len(WIDTHS), -1).index_select(
        1, _build_width_indices(argmax_starts.device)
    )
    return windows.transpose(1, 2).long().gather(2, start_indices).flatten(1).T


@cache
def _build_tap_indices(window_count: int, max_length: int, device: torch.device) -> Tensor:
    # A window that would pass the end is clamped. A duplicate window does not change the maximum.
    indices = [
        min(start, max_length - width) + offset for start in range(window_count) for width, offset in TAPS
    ]
    return torch.tensor(indices, device=device)


@cache
def _build_bag_offsets(window_count: int, device: torch.device) -> Tensor:
    """Return the offset of each filter width's first tap in the flattened taps of all windows."""
    first_taps = torch.tensor([index for index, (_, offset) in enumerate(TAPS) if offset == 0])
    offsets = torch.arange(SEQUENCE_BATCH_SIZE * window_count)[:, None] * len(TAPS) + first_taps
    return offsets.view(-1).to(device, torch.int32)


@cache
def _build_width_indices(device: torch.device) -> Tensor:
    return torch.tensor([WIDTHS.index(width) for width, _ in TAPS], device=device)
