"""Equivalence of the optimized network and the padded reference implementation."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from deepjit_padded import PaddedNetwork  # noqa: E402
from foreshock.replication.deepjit.corpus import Corpus, Vocabulary  # noqa: E402
from foreshock.replication.deepjit.network import Network, NetworkDimensions  # noqa: E402
from foreshock.replication.deepjit.tokenizer import SequenceLimits, TokenizedCommit  # noqa: E402
from foreshock.replication.deepjit.training import LazyAdam, TrainingSchedule, compute_loss  # noqa: E402


def make_random_corpus(seed, commit_count, limits, token_count=12):
    """Return a corpus of `commit_count` random commits within `limits`, network dimensions and labels."""
    rng = np.random.default_rng(seed)
    commits = []
    for _ in range(commit_count):
        files = rng.integers(1, limits.lines + 1, rng.integers(limits.files + 1), np.int32)
        lines = rng.integers(1, limits.tokens + 1, files.sum(), np.int32)
        message = rng.integers(token_count, size=rng.integers(limits.message + 1), dtype=np.uint64)
        commits.append(
            TokenizedCommit(
                message, rng.integers(token_count, size=lines.sum(), dtype=np.uint64), lines, files
            )
        )
    vocabulary = Vocabulary(np.arange(token_count - 2, dtype=np.uint64))
    features = rng.normal(size=(commit_count, 2)).astype(np.float32)
    dimensions = NetworkDimensions(
        len(vocabulary), len(vocabulary), 2, limits.files, embedding_size=6, filter_count=5, hidden_size=7
    )
    return (
        Corpus(commits, features, vocabulary, vocabulary, limits),
        dimensions,
        rng.random(commit_count) < 0.4,
    )


def make_network_pair(dimensions, seed, dtype):
    torch.manual_seed(seed)
    optimized, reference = Network(dimensions), PaddedNetwork(dimensions)
    with torch.no_grad():
        for name, weight in optimized.named_parameters():
            if name.endswith("bias"):  # With nonzero biases, a padding window can be the maximum.
                weight.normal_(std=0.3)
    reference.load_state_dict(optimized.state_dict())
    optimized.precision = reference.precision = dtype
    return optimized.to(dtype), reference.to(dtype)


def compute_outputs_and_gradients(network, batch, defective):
    outputs = network(batch)
    compute_loss(outputs, defective, 3.0).backward()
    return {"outputs": outputs} | {
        name: weight.grad.to_dense() for name, weight in network.named_parameters()
    }


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    commit_count=st.integers(1, 40),
    limits=st.builds(
        SequenceLimits, st.integers(3, 12), st.integers(1, 12), st.integers(3, 8), st.integers(3, 12)
    ),
    overrides=st.sampled_from([{}, {"message_vocabulary_size": 0}, {"code_vocabulary_size": 0}]),
)
def test_outputs_and_gradients_match_padded_network(seed, commit_count, limits, overrides):
    corpus, dimensions, defective = make_random_corpus(seed, commit_count, limits)
    optimized, reference = make_network_pair(dimensions._replace(**overrides), seed, torch.float64)
    batch = corpus.build_batch(np.arange(commit_count))
    torch.testing.assert_close(
        compute_outputs_and_gradients(optimized, batch, defective),
        compute_outputs_and_gradients(reference, batch, defective),
    )


def test_float32_results_match_padded_network_at_published_size():
    corpus, dimensions, defective = make_random_corpus(0, 8, SequenceLimits(128, 10, 16, 32), token_count=300)
    optimized, reference = make_network_pair(
        dimensions._replace(embedding_size=64, filter_count=64, hidden_size=512), 0, torch.float32
    )
    batch = corpus.build_batch(np.arange(8))
    expected = compute_outputs_and_gradients(reference, batch, defective)
    assert all(value.abs().max() > 1e-4 for value in expected.values())
    torch.testing.assert_close(
        compute_outputs_and_gradients(optimized, batch, defective), expected, rtol=1e-3, atol=1e-5
    )


def test_bfloat16_approximates_float32():
    corpus, dimensions, defective = make_random_corpus(1, 32, SequenceLimits(20, 4, 6, 10))
    full_precision, _ = make_network_pair(dimensions, 1, torch.float32)
    low_precision = copy.deepcopy(full_precision)
    low_precision.precision = torch.bfloat16
    batch = corpus.build_batch(np.arange(32))
    expected = compute_outputs_and_gradients(full_precision, batch, defective)
    for name, value in compute_outputs_and_gradients(low_precision, batch, defective).items():
        assert torch.cosine_similarity(value.flatten(), expected[name].flatten(), dim=0) > 0.98, name


def test_output_is_independent_of_batch():
    corpus, dimensions, _ = make_random_corpus(2, 30, SequenceLimits(10, 3, 5, 8))
    network, _ = make_network_pair(dimensions, 2, torch.float64)
    single_outputs = torch.cat([network(corpus.build_batch(np.array([index]))) for index in range(30)])
    torch.testing.assert_close(network(corpus.build_batch(np.arange(30))), single_outputs)


def test_lazy_adam_matches_adam_when_batch_contains_all_tokens():
    corpus, dimensions, defective = make_random_corpus(3, 40, SequenceLimits(10, 3, 5, 8))
    optimized, reference = make_network_pair(dimensions, 3, torch.float64)
    batch = corpus.build_batch(np.arange(40))
    lazy_optimizer = LazyAdam(
        optimized, TrainingSchedule(learning_rate=0.01, l2=0.1, batch_size=40, max_epochs=1, patience=1)
    )
    reference_optimizer = torch.optim.Adam(reference.parameters(), lr=0.01, weight_decay=0.1)
    unused = optimized.message.embedding.weight[1].clone()  # Messages contain no <unk>.
    for _ in range(3):
        reference_optimizer.zero_grad()
        for network, optimizer in ((optimized, lazy_optimizer), (reference, reference_optimizer)):
            compute_loss(network(batch), defective, 3.0).backward()
            optimizer.step()
    reference.message.embedding.weight.data[1] = unused
    torch.testing.assert_close(optimized.state_dict(), reference.state_dict())


def test_all_tensors_use_the_network_device():
    """The `meta` device substitutes for a GPU: mixing its tensors with CPU tensors raises an error."""
    corpus, dimensions, defective = make_random_corpus(4, 8, SequenceLimits(10, 3, 5, 8))
    network = Network(dimensions, dropout=0.2).to("meta")
    # `meta` does not support sparse gradients.
    network.message.embedding.sparse = network.line.embedding.sparse = False
    tensors = compute_outputs_and_gradients(network, corpus.build_batch(np.arange(8)), defective)
    assert {value.device.type for value in tensors.values()} == {"meta"}
