"""Minimization of the paper's class-weighted loss with Adam and early stopping."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adam import adam

from foreshock.errors import ForeshockError
from foreshock.models.rows import BoolArray, FloatArray, IndexArray
from foreshock.replication.deepjit.corpus import Corpus, EncodedBatch
from foreshock.replication.deepjit.network import Network

PREDICTION_BATCH_SIZE = 128
VALIDATION_FRACTION = 0.1


class TrainingSchedule(NamedTuple):
    """Hyperparameters of the optimizer and of early stopping."""

    learning_rate: float
    l2: float
    batch_size: int
    max_epochs: int
    patience: int


class LazyAdam:
    """Adam with L2 weight decay that updates only the embedding rows used by the batch.

    `torch.optim.SparseAdam` is similar, but has no weight decay.
    """

    def __init__(self, network: nn.Module, schedule: TrainingSchedule) -> None:
        self.schedule = schedule
        self.weights = list(network.parameters())
        self.first_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.second_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [torch.zeros((), device=weight.device) for weight in self.weights]

    @torch.no_grad()
    def step(self) -> None:
        """Update every parameter from its gradient, and clear the gradient."""
        for *state, steps in zip(
            self.weights, self.first_moments, self.second_moments, self.steps, strict=True
        ):
            gradient, state[0].grad = state[0].grad, None
            assert gradient is not None
            if gradient.is_sparse:
                gradient = gradient.coalesce()
                rows = gradient.indices()[0]
                state_rows = [tensor.index_select(0, rows) for tensor in state]
                self._apply_update(state_rows, gradient.values(), steps)
                for tensor, updated_rows in zip(state, state_rows, strict=True):
                    tensor.index_copy_(0, rows, updated_rows)
            else:
                self._apply_update(state, gradient, steps)

    def _apply_update(self, state: list[Tensor], gradient: Tensor, steps: Tensor) -> None:
        weight, first_moment, second_moment = state
        adam(
            [weight], [gradient.contiguous()], [first_moment], [second_moment], [], [steps],
            fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999, eps=1e-8,
            lr=self.schedule.learning_rate, weight_decay=self.schedule.l2,
        )  # fmt: skip


def split_validation_set(defective: BoolArray) -> tuple[IndexArray, IndexArray]:
    """Return training and validation indices. The latter are the newest 10% of each class of `defective`.

    A random split would put patches of one series in both sets, and so reward memorization.
    """
    classes = [np.flatnonzero(defective == label)[::-1] for label in (False, True)]
    validation_indices = np.concatenate(
        [rows[: math.ceil(len(rows) * VALIDATION_FRACTION)] for rows in classes]
    )
    return np.setdiff1d(np.arange(len(defective)), validation_indices), validation_indices


def compute_positive_weight(defective: BoolArray) -> float:
    """Return the loss weight of the positive class that balances the two classes of `defective`."""
    return float((~defective).sum() / defective.sum())


def compute_loss(log_odds: Tensor, defective: BoolArray, positive_weight: float) -> Tensor:
    """Return the mean cross-entropy of `log_odds` against `defective`, with `positive_weight`."""
    targets = torch.as_tensor(defective).to(log_odds)
    return functional.binary_cross_entropy_with_logits(
        log_odds, targets, pos_weight=log_odds.new_tensor(positive_weight)
    )


def iterate_batches(
    corpus: Corpus, commit_indices: IndexArray, batch_size: int
) -> Iterator[tuple[IndexArray, EncodedBatch]]:
    """Yield the indices and the batch of each `batch_size` commits of `corpus` in `commit_indices`."""
    for start in range(0, len(commit_indices), batch_size):
        batch_indices = commit_indices[start : start + batch_size]
        yield batch_indices, corpus.build_batch(batch_indices)


def run_epoch(
    network: Network,
    optimizer: LazyAdam,
    corpus: Corpus,
    defective: BoolArray,
    order: IndexArray,
    positive_weight: float,
) -> None:
    """Train `network` with `optimizer` for one pass over the commits of `corpus` in `order`.

    `defective` has a label for each commit of `corpus`, and `positive_weight` weights the loss.
    """
    network.train()
    for batch_indices, batch in iterate_batches(corpus, order, optimizer.schedule.batch_size):
        loss = compute_loss(network(batch), defective[batch_indices], positive_weight)
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()


@torch.no_grad()
def predict_log_odds(network: Network, corpus: Corpus, commit_indices: IndexArray) -> FloatArray:
    """Return the log-odds that `network` predicts for the commits of `corpus` at `commit_indices`."""
    network.eval()
    outputs = [network(batch) for _, batch in iterate_batches(corpus, commit_indices, PREDICTION_BATCH_SIZE)]
    return torch.cat(outputs).cpu().numpy().astype(np.float64)


def train_network(
    network: Network,
    corpus: Corpus,
    defective: BoolArray,
    training_indices: IndexArray,
    validation_indices: IndexArray,
    schedule: TrainingSchedule,
    rng: np.random.Generator,
) -> list[float]:
    """Train `network` on `corpus` and `defective` at `training_indices`, shuffled by `rng`.

    Stop as `schedule` specifies, and restore the weights with the lowest loss on `validation_indices`.
    Return the validation loss of each epoch.
    """
    optimizer, positive_weight = LazyAdam(network, schedule), compute_positive_weight(defective)
    losses: list[float] = []
    best_weights, best_loss, epochs_since_best = {}, math.inf, 0
    while len(losses) < schedule.max_epochs and epochs_since_best < schedule.patience:
        run_epoch(network, optimizer, corpus, defective, rng.permutation(training_indices), positive_weight)
        log_odds = torch.from_numpy(predict_log_odds(network, corpus, validation_indices))
        losses.append(float(compute_loss(log_odds, defective[validation_indices], positive_weight)))
        epochs_since_best += 1
        if losses[-1] < best_loss:
            best_weights = {name: weight.clone() for name, weight in network.state_dict().items()}
            best_loss, epochs_since_best = losses[-1], 0
    if not best_weights:
        raise ForeshockError("DeepJIT's training diverged", "lower the setting `learning_rate`")
    network.load_state_dict(best_weights)
    return losses
