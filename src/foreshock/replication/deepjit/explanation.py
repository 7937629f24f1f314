"""Gradient-based attribution of a commit's log-odds to its lines and features."""

import numpy as np
import torch

from foreshock.models.rows import FloatArray
from foreshock.replication.deepjit.corpus import PADDING, EncodedBatch, Sequences
from foreshock.replication.deepjit.network import Network


def compute_attributions(network: Network, batch: EncodedBatch) -> tuple[FloatArray, FloatArray]:
    """Return attributions of `network` for `batch`: (commit, file, line) and (commit, feature) arrays.

    Each is the gradient times the difference from a baseline: an empty line, or the training mean.
    A line in no window that max-pooling selects has no gradient, so its attribution is exactly 0.
    """
    network.eval()
    line_indices = batch.files.items[batch.commits]
    features = torch.tensor(batch.features, device=network.device, requires_grad=True)
    if not network.dimensions.code_vocabulary_size:
        return np.zeros(line_indices.shape), np.zeros(features.shape)
    with torch.no_grad():
        line_vectors = network.encode_lines(batch)
    # Each occurrence of a line gets its own vector; otherwise duplicates would share one gradient.
    lines = line_vectors[torch.as_tensor(line_indices.ravel(), device=network.device)].requires_grad_()
    expanded_batch = batch._replace(
        files=Sequences(
            np.arange(line_indices.size, dtype=np.int32).reshape(-1, line_indices.shape[2]),
            batch.files.lengths[batch.commits].ravel(),
        ),
        commits=np.arange(batch.commits.size, dtype=np.int32).reshape(batch.commits.shape),
    )
    line_gradients, feature_gradients = torch.autograd.grad(
        network(expanded_batch, lines, features).sum(), [lines, features]
    )
    line_scores = (line_gradients * (lines - line_vectors[PADDING])).sum(dim=1).view(line_indices.shape)
    feature_scores = (feature_gradients * features).numpy(force=True)
    return line_scores.numpy(force=True).astype(np.float64), feature_scores.astype(np.float64)
