"""Measures how often each rule fired on recent commits, and how often a fix followed."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

from foreshock.datasets.loader import DatasetLoader
from foreshock.findings.records import SEVERITY_RANKS, RuleRate, RuleRates, Severity
from foreshock.findings.replay import find_fix_times, replay_rules
from foreshock.progress import ProgressReporter

MAX_REPLAYED_COMMITS = 500


def measure_rule_rates(
    datasets: DatasetLoader, store_directory: Path, reporter: ProgressReporter
) -> RuleRates:
    """Replay the rules on the last `MAX_REPLAYED_COMMITS` non-merge commits. Notes are not counted."""
    indices = [index for index, _ in islice(datasets.history.iterate_commit_rows(), MAX_REPLAYED_COMMITS)]
    results = replay_rules(datasets, indices, store_directory, reporter)
    is_defective = (~np.isnan(find_fix_times(datasets, indices))).tolist()
    base_labels = []
    labels_by_rule: defaultdict[tuple[str, Severity], list[bool]] = defaultdict(list)
    for result, label in zip(results, is_defective, strict=True):
        keys = {(finding.rule, finding.severity) for finding in result.findings if finding.severity != "note"}
        for key in keys:
            labels_by_rule[key].append(label)
        if result.changes_code or keys:
            base_labels.append(label)
    rates = [RuleRate(*key, len(labels), sum(labels)) for key, labels in labels_by_rule.items()]
    rates.sort(key=lambda rate: (-SEVERITY_RANKS[rate.severity], -rate.commit_count, rate.rule))
    return RuleRates(len(indices), len(base_labels), sum(base_labels), tuple(rates))
