"""Fits the default SZZ variant's ranker, and scores it on projects that are left out of the fit.

The training data are fixes whose developers named the cause, with that reference removed from the message.
The oracle's fixes are never trained on. Features are cached in `--examples`; delete it when they change.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from safetensors.numpy import save_file

from foreshock.szz.features import FEATURE_NAMES
from foreshock.szz.ranked import MIN_CONFIDENT_PROBABILITY
from foreshock.szz.ranking import WEIGHTS_FILE, predict_probabilities
from named_causes import NAMED_CAUSE_REPOSITORIES, get_stripped_path, read_named_causes
from szz_examples import (
    MAX_NAMED_FIXES,
    extract_examples,
    extract_oracle_examples,
    open_oracle_snapshot,
    open_snapshot,
    read_oracle,
    sample_fixes,
)

LAST_TIMESTAMPS = {"DPDK/dpdk": 1609459200}
"""DPDK has enough fixes by the end of 2020."""
HIDDEN_UNITS = 32
STEP_COUNT = 500
BATCH_SIZE = 128
DROPOUT = 0.2
FEATURE_DROPOUT = 0.2
L2_PENALTY = 0.015
GROUP_SIZE_EXPONENT = 0.5
"""A group of fixes is sampled in proportion to this power of its size, so one project cannot dominate."""


class Example(NamedTuple):
    """One fix, with a row of `features` and an entry of `is_cause` for each candidate."""

    repo: str
    source: str
    uses_message: bool
    features: np.ndarray
    is_cause: np.ndarray
    cause_count: int
    baseline_counts: tuple[int, int]
    """The numbers of R-SZZ's correct answers and of all its answers."""

    @property
    def group(self):
        return self.repo if self.source == "named" else self.source


def load_examples(repo, path):
    """Return the examples of `repo` in the Parquet file at `path`."""
    frame = pl.read_parquet(path).with_row_index()
    features, is_cause = frame.select(FEATURE_NAMES).to_numpy(), frame["is_cause"].to_numpy()
    has_features = ~np.isnan(features[:, 0])
    examples = []
    for fix in (
        frame.group_by("fix", "uses_message", maintain_order=True)
        .agg("index", pl.col("source", "cause_count", "baseline_matches", "baseline_count").first())
        .iter_rows(named=True)
    ):
        rows = [row for row in fix["index"] if has_features[row]]
        baseline_counts = fix["baseline_matches"], fix["baseline_count"]
        examples.append(
            Example(
                repo,
                fix["source"],
                fix["uses_message"],
                features[rows],
                is_cause[rows],
                fix["cause_count"],
                baseline_counts,
            )
        )
    return examples


def fit_weights(examples):
    """Fit the network of `predict_probabilities` to `examples` by minimizing the softmax cross-entropy."""
    examples = [example for example in examples if example.source != "oracle" and len(example.features)]
    all_rows = np.vstack([example.features for example in examples])
    mean, scale = all_rows.mean(axis=0), all_rows.std(axis=0) + 0.05
    width = max(len(example.features) for example in examples)
    features = np.zeros((len(examples), width, len(mean)), np.float32)
    is_padding, targets = (
        np.ones((len(examples), width), bool),
        np.zeros((len(examples), width + 1), np.float32),
    )
    for index, example in enumerate(examples):
        count = len(example.features)
        features[index, :count], is_padding[index, :count] = (example.features - mean) / scale, False
        targets[index, :count], targets[index, -1] = example.is_cause, not example.is_cause.any()
    targets /= targets.sum(axis=1, keepdims=True)
    _, groups, sizes = np.unique(
        [example.group for example in examples], return_inverse=True, return_counts=True
    )
    sampling_weights = torch.tensor(sizes[groups] ** (GROUP_SIZE_EXPONENT - 1))
    features, is_padding, targets = map(torch.from_numpy, (features, is_padding, targets))

    torch.manual_seed(0)
    shapes = {
        "hidden": (len(mean), HIDDEN_UNITS),
        "hidden_bias": (HIDDEN_UNITS,),
        "output": (HIDDEN_UNITS,),
        "linear": (len(mean),),
        "none": (HIDDEN_UNITS,),
        "none_bias": (1,),
    }
    parameters = {name: (0.05 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    optimizer = torch.optim.Adam(parameters.values())
    for step in range(STEP_COUNT):
        optimizer.param_groups[0]["lr"] = 0.01 * (1 - step / STEP_COUNT)
        batch = torch.multinomial(sampling_weights, BATCH_SIZE, replacement=True)
        kept_features = torch.nn.functional.dropout(torch.ones(BATCH_SIZE, 1, len(mean)), FEATURE_DROPOUT)
        rows, padding = features[batch] * kept_features, is_padding[batch]
        hidden = (rows @ parameters["hidden"] + parameters["hidden_bias"]).relu() * ~padding[..., None]
        hidden = hidden * torch.nn.functional.dropout(torch.ones(BATCH_SIZE, 1, HIDDEN_UNITS), DROPOUT)
        scores = (hidden @ parameters["output"] + rows @ parameters["linear"]).masked_fill(padding, -1e4)
        none_scores = hidden.amax(dim=1) @ parameters["none"] + parameters["none_bias"]
        loss = torch.nn.functional.cross_entropy(torch.column_stack([scores, none_scores]), targets[batch])
        penalty = sum(value.square().sum() for name, value in parameters.items() if "bias" not in name)
        optimizer.zero_grad()
        (loss + L2_PENALTY * penalty).backward()
        optimizer.step()

    weights = {name: value.detach().numpy() for name, value in parameters.items()}
    # Folding the standardization into the weights lets the network read raw features.
    weights["hidden"], weights["linear"] = weights["hidden"] / scale[:, None], weights["linear"] / scale
    weights["hidden_bias"] = weights["hidden_bias"] - mean @ weights["hidden"]
    weights["none_bias"] = weights["none_bias"] + mean @ weights["linear"]
    return weights


def predict_left_out(examples):
    """Return `examples` with their probabilities, each from a fit without its repository.

    Each fold leaves out one project with trailers and a third of the oracle's repositories.
    """
    fold_count = len(NAMED_CAUSE_REPOSITORIES)
    other_repos = sorted({example.repo for example in examples} - set(NAMED_CAUSE_REPOSITORIES))
    folds = {repo: index % fold_count for index, repo in enumerate([*NAMED_CAUSE_REPOSITORIES, *other_repos])}
    predictions = []
    for fold in range(fold_count):
        weights = fit_weights([example for example in examples if folds[example.repo] != fold])
        predictions += [
            (
                example,
                predict_probabilities(example.features, weights) if len(example.features) else np.zeros(0),
            )
            for example in examples
            if folds[example.repo] == fold
        ]
    return predictions


def format_row(predictions, threshold=MIN_CONFIDENT_PROBABILITY):
    """Return the table cells for `predictions`, blaming the top candidate from probability `threshold`."""
    examples = [example for example, _ in predictions]
    is_cause = np.concatenate([example.is_cause for example in examples])
    probabilities = np.concatenate([values for _, values in predictions])
    cause_count = sum(example.cause_count for example in examples)
    blamed = np.array(
        [
            example.is_cause[values.argmax()]
            for example, values in predictions
            if values.max(initial=0) >= threshold
        ]
    )
    baseline_matches, baseline_count = np.sum([example.baseline_counts for example in examples], axis=0)
    top_five = np.mean([example.is_cause[np.argsort(-values)[:5]].any() for example, values in predictions])
    # Most candidates are near 0, and would hide the error of those that matter.
    is_plausible = probabilities >= 0.1
    errors = np.bincount(
        (10 * probabilities[is_plausible]).astype(int), (probabilities - is_cause)[is_plausible]
    )
    measures = (
        blamed.mean(),
        blamed.sum() / cause_count,
        2 * blamed.sum() / (len(blamed) + cause_count),
        2 * baseline_matches / (baseline_count + cause_count),
        top_five,
        np.abs(errors).sum() / is_plausible.sum(),
    )
    return " | ".join([str(len(examples)), *(f"{measure:.3f}" for measure in measures)])


def print_table(predictions):
    print("| Fixes | Message | Count | Precision | Recall | F1 | R-SZZ F1 | In top 5 | Calibration error |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = {}
    for example, probabilities in predictions:
        rows.setdefault((example.group, example.uses_message), []).append((example, probabilities))
        if example.source == "named":
            rows.setdefault(("all trailers", example.uses_message), []).append((example, probabilities))
    for (group, uses_message), group_predictions in sorted(rows.items()):
        print(f"| {group} | {'yes' if uses_message else 'no'} | {format_row(group_predictions)} |")


def extract_repository(repo, oracle, arguments):
    """Mine `repo` as `arguments` specify, and return its examples. `oracle` is from `read_oracle`."""
    clones, stores, jobs = arguments.clones, arguments.stores, arguments.jobs
    if repo in oracle:
        with open_oracle_snapshot(clones / repo.replace("/", "+"), stores, jobs, oracle[repo]) as snapshot:
            return extract_oracle_examples(snapshot.datasets.walker, oracle[repo])
    with open_snapshot(get_stripped_path(clones, repo), stores, jobs, LAST_TIMESTAMPS.get(repo)) as snapshot:
        walker = snapshot.datasets.walker
        causes = {
            fix_id: cause_ids
            for fix_id, cause_ids in read_named_causes(clones, repo).items()
            if walker.commits.find_commit_index(fix_id) is not None
        }
        return extract_examples(walker, sample_fixes(causes, MAX_NAMED_FIXES), "named")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--clones", "--stores", "--examples"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--write", action="store_true", help="replace the bundled weights")
    arguments = parser.parse_args()
    arguments.examples.mkdir(parents=True, exist_ok=True)
    oracle, examples = read_oracle(arguments.data), []
    for repo in (*NAMED_CAUSE_REPOSITORIES, *oracle):
        name = repo.replace("/", "+")
        path = arguments.examples / f"{name}.parquet"
        if not (arguments.clones / name).exists():
            print(f"Skipped because its clone is missing: {repo}")
            continue
        if not path.exists():
            extract_repository(repo, oracle, arguments).write_parquet(path)
        examples += load_examples(repo, path)
    print_table(predict_left_out(examples))
    if arguments.write:
        save_file(fit_weights(examples), WEIGHTS_FILE)


if __name__ == "__main__":
    main()
