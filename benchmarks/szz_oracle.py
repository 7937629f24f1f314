"""Scores each SZZ variant, without commit messages, on fixes whose developers identified the inducing commit.

The oracle is a subset of that of Rosa et al., ICSE 2021. The bundled ranker was fitted on other fixes of
these repositories; `szz_ranker.py` scores it with each repository left out.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from foreshock.api.trace import trace_fix
from foreshock.szz.variants import SZZ_VARIANT_NAMES
from szz_examples import open_oracle_snapshot, read_oracle


def predict_inducing_ids(snapshot, fix_id, szz):
    """Return the ids of the commits that the variant `szz` blames for `fix_id`, ignoring its message."""
    return {inducing.commit for inducing in trace_fix(snapshot, fix_id, szz, use_message=False).inducing}


def count_matches(truth, predictions):
    """Return, for each fix in `truth`, the numbers of true positives, `predictions` and actual positives."""
    return np.array(
        [(len(truth[key] & predictions[key]), len(predictions[key]), len(truth[key])) for key in truth]
    )


def compute_f1(counts):
    """Return the micro-averaged F1 of `counts`, the result of `count_matches` or a batch of such results."""
    true_positives, predicted_count, actual_count = counts.sum(axis=-2).T
    return 2 * true_positives / (predicted_count + actual_count)


def print_table(title, truth, predictions_by_variant):
    """Print each variant's metrics on `truth`, with a bootstrap interval of its F1 difference from R-SZZ."""
    print(f"\n{title}: {len(truth)} fixes\n\n| Variant | Precision | Recall | F1 | Lead over `r` (95%) |")
    print("|---|---|---|---|---|")
    resamples = np.random.default_rng(0).integers(len(truth), size=(2000, len(truth)))
    baseline = count_matches(truth, predictions_by_variant["r"])
    for name, predictions in predictions_by_variant.items():
        counts = count_matches(truth, predictions)
        true_positives, predicted_count, actual_count = counts.sum(axis=0)
        precision, recall, f1 = (
            true_positives / predicted_count,
            true_positives / actual_count,
            compute_f1(counts),
        )
        low, high = np.percentile(
            compute_f1(counts[resamples]) - compute_f1(baseline[resamples]), [2.5, 97.5]
        )
        difference = f"{f1 - compute_f1(baseline):+.3f} ({low:+.3f} to {high:+.3f})" if name != "r" else ""
        print(f"| {name} | {precision:.3f} | {recall:.3f} | {f1:.3f} | {difference} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--clones", "--stores"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    truth, predictions = {}, defaultdict(dict)
    for repo, causes in read_oracle(arguments.data).items():
        path = arguments.clones / repo.replace("/", "+")
        if not path.exists():
            print(f"Skipped because its clone is missing: {repo}")
            continue
        with open_oracle_snapshot(path, arguments.stores, arguments.jobs, causes) as snapshot:
            for fix_id, cause_ids in causes.items():
                truth[repo, fix_id] = cause_ids
                for szz in SZZ_VARIANT_NAMES:
                    predictions[szz][repo, fix_id] = predict_inducing_ids(snapshot, fix_id, szz)
    print_table("The oracle", truth, predictions)


if __name__ == "__main__":
    main()
