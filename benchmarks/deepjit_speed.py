"""Compares DeepJIT's training throughput with the padded network's, on the same batches and threads."""

import argparse
import time
from collections.abc import Callable
from copy import copy
from pathlib import Path
from statistics import median

import numpy as np
import torch

from deepjit_data import BenchmarkProject
from deepjit_padded import PaddedNetwork
from foreshock.models.rows import BoolArray, IndexArray
from foreshock.replication.deepjit.corpus import Corpus
from foreshock.replication.deepjit.hardware import configure_torch, select_device
from foreshock.replication.deepjit.model import DeepJIT
from foreshock.replication.deepjit.network import Network
from foreshock.replication.deepjit.training import (
    LazyAdam,
    compute_positive_weight,
    iterate_batches,
    run_epoch,
)

ROUND_COUNT = 3
BATCHES_PER_ROUND = 6
BASELINE_NAME = "padded, float32"


def build_trainers(
    model: DeepJIT, corpus: Corpus, defective: BoolArray
) -> dict[str, Callable[[IndexArray], object]]:
    """Return, for each implementation of `model`, a function that trains on `corpus` and `defective`."""
    schedule, positive_weight = model.settings.schedule, compute_positive_weight(defective)
    device = select_device(model.settings.device)

    def build_trainer(
        network_class: type[Network], precision: torch.dtype, commits: Corpus = corpus, is_sparse: bool = True
    ) -> Callable[[IndexArray], object]:
        network = network_class(model.get_dimensions(), model.settings.dropout).to(device)
        network.precision = precision
        network.message.embedding.sparse = network.line.embedding.sparse = is_sparse
        # On dense gradients, such as the padded network's, this equals PyTorch's fused Adam.
        optimizer = LazyAdam(network, schedule)

        def train_epoch(order: IndexArray) -> float:
            run_epoch(network, optimizer, commits, defective, order, positive_weight)
            # Reading a weight synchronizes with the GPU.
            return network.output.bias.item()

        return train_epoch

    full_length_corpus = copy(corpus)
    full_length_corpus.lines = corpus.lines._replace(
        lengths=np.full_like(corpus.lines.lengths, model.settings.tokens)
    )
    return {
        BASELINE_NAME: build_trainer(PaddedNetwork, torch.float32),
        "ours, float32": build_trainer(Network, torch.float32),
        "ours, bfloat16": build_trainer(Network, torch.bfloat16),
        "  with dense embedding updates": build_trainer(Network, torch.bfloat16, is_sparse=False),
        "  with lines not grouped by length": build_trainer(Network, torch.bfloat16, full_length_corpus),
        "making the batches alone": lambda order: list(iterate_batches(corpus, order, schedule.batch_size)),
    }


def measure_throughput(model: DeepJIT, corpus: Corpus, defective: BoolArray) -> dict[str, float]:
    """Return the median commits per second of each implementation of `model` on `corpus` and `defective`.

    The implementations alternate within each round and use the same batches.
    """
    trainers, rng = build_trainers(model, corpus, defective), np.random.default_rng(0)
    batch_size = model.settings.batch
    orders = rng.permutation(len(corpus))[: ROUND_COUNT * BATCHES_PER_ROUND * batch_size].reshape(
        ROUND_COUNT, -1
    )
    for name, train in trainers.items():
        # bfloat16 compiles a kernel for each shape, so a warm-up pass precedes the timing.
        train(orders.ravel()[: batch_size if name == BASELINE_NAME else None])
    rates: dict[str, list[float]] = {name: [] for name in trainers}
    for order in orders:
        for name, train in trainers.items():
            start = time.perf_counter()
            train(order)
            rates[name].append(len(order) / (time.perf_counter() - start))
    return {name: median(samples) for name, samples in rates.items()}


def main() -> None:
    """Parse the command line and print the throughput for each thread count."""
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("data", "clones"):
        parser.add_argument(f"--{option}", type=Path, required=True)
    parser.add_argument("--stores", type=Path, help="not needed: nothing is mined")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()

    dataset = BenchmarkProject("OpenStack", arguments.data, arguments.clones).text_dataset
    in_period = dataset.partition == dataset.partition.max() - 1
    model, defective = DeepJIT(device=arguments.device), dataset.defective[in_period]
    corpus = model.fit_encoders(dataset.rows.take(in_period), np.arange(len(defective)))
    settings = model.settings
    position_count = settings.files * settings.lines * settings.tokens
    mean_token_count = corpus.lines.lengths[corpus.files.items].sum() / len(corpus)
    print(f"{len(corpus):,} commits; {mean_token_count:.0f} of {position_count:,} positions are tokens")

    for threads in arguments.threads:
        with configure_torch(threads):
            rates = measure_throughput(model, corpus, defective)
        print(f"\nthreads: {threads}")
        for name, rate in rates.items():
            print(f"{name:36}{rate:7,.0f} commits/s {rate / rates[BASELINE_NAME]:7.1f}x")


if __name__ == "__main__":
    main()
