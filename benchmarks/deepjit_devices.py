"""Trains, saves, loads and explains DeepJIT on the CPU and on a GPU, and compares accuracy and time."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

from foreshock.models.rows import BoolArray, Labels, Rows
from foreshock.models.serialization import load_model_file, serialize_state
from foreshock.replication.deepjit.model import DeepJIT

EXPLAINED_COMMIT_COUNT = 50


def reload_model(model: DeepJIT) -> DeepJIT:
    """Write `model` to a file and load it again."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "model.safetensors")
        path.write_bytes(serialize_state(model.state()))
        return load_model_file(path, DeepJIT.restore, "")


def find_top_lines(model: DeepJIT, rows: Rows) -> list[tuple[str, int] | None]:
    """Return the line to which `model` attributes most of the risk of each of `rows`."""
    return [max(entry.lines, key=entry.lines.get, default=None) for entry in model.explain(rows)]


def compare_devices(rows: Rows, defective: BoolArray, is_test: BoolArray, seed_count: int) -> None:
    """Print the results of training on the `rows` and `defective` outside `is_test`, for each seed."""
    training_rows, test_rows = rows.take(~is_test), rows.take(is_test)
    explained_rows = test_rows.take(np.arange(EXPLAINED_COMMIT_COUNT))
    # Fills the tokenizer's cache and starts CUDA, so that no timing includes either.
    DeepJIT(device="cuda", epochs=1).fit(training_rows, Labels(defective[~is_test]))
    for seed in range(seed_count):
        for device in ("cuda", "cpu"):
            start = time.perf_counter()
            model = DeepJIT(seed=seed, device=device).fit(training_rows, Labels(defective[~is_test]))
            seconds = time.perf_counter() - start
            risks, reloaded = model.predict(test_rows), reload_model(model)
            reloaded.network.to("cpu" if device == "cuda" else "cuda")
            top_lines = zip(
                *(find_top_lines(entry, explained_rows) for entry in (model, reloaded)), strict=True
            )
            print(
                f"seed {seed}, {device}: {seconds:.1f} s, {len(model.validation_losses)} epochs, "
                f"AUC {roc_auc_score(defective[is_test], risks):.3f}; reloaded on the other device: "
                f"risks within {np.abs(reloaded.predict(test_rows) - risks).max():.1e}, the same top line in "
                f"{sum(first == second for first, second in top_lines)} of {EXPLAINED_COMMIT_COUNT}",
                flush=True,
            )


def main() -> None:
    """Parse the command line and compare the devices on OpenStack's long period."""
    from deepjit_data import BenchmarkProject

    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("data", "clones"):
        parser.add_argument(f"--{option}", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    dataset = BenchmarkProject("OpenStack", arguments.data, arguments.clones).text_dataset
    is_test = dataset.partition == dataset.partition.max()
    compare_devices(dataset.rows, dataset.defective, is_test, arguments.seeds)


if __name__ == "__main__":
    main()
