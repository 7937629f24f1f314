"""Extracts the candidate features of fixes whose bug-inducing commits are known, for `szz_ranker.py`."""

import csv
import random
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

import foreshock
from foreshock.fix_detection.classifier import FixClassification
from foreshock.fix_detection.message_type import classify_message
from foreshock.fix_detection.references import find_inducing_commit_ids
from foreshock.szz.candidates import collect_fix_evidence
from foreshock.szz.evidence import collect_candidates
from foreshock.szz.features import FEATURE_NAMES, compute_features
from foreshock.szz.variants import run_r_szz
from named_causes import run_git, strip_references

MAX_NAMED_FIXES = 3000
MAX_MENTIONED_FIXES = 150
ORACLE_MARGIN_SECONDS = 90 * 86400
MESSAGE_DROPOUT = 0.3
"""The fraction of the named fixes that is also extracted without the message."""


def read_oracle(data_directory):
    """Map each repository of the oracle in `data_directory` to its fixes, and each to its causes."""
    oracle = {}
    with (data_directory / "szz-oracle.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            oracle.setdefault(row["repo"], {})[row["fix"]] = set(row["inducing"].split())
    return oracle


@contextmanager
def open_snapshot(path, stores, jobs, last_timestamp=None):
    """Mine the repository at `path` into `stores` with `jobs` workers, up to `last_timestamp` if given."""
    options = [f"--before={last_timestamp}"] if last_timestamp else []
    tip = run_git(path, "rev-list", "-1", "--first-parent", *options, "HEAD").decode().strip()
    project = foreshock.open(path, ref=tip, store=stores / path.name, jobs=jobs)
    with project.open_session() as session, session.update() as snapshot:
        yield snapshot


def open_oracle_snapshot(path, stores, jobs, fix_ids):
    """Like `open_snapshot`, but stop `ORACLE_MARGIN_SECONDS` after the last of `fix_ids`."""
    timestamps = run_git(path, "show", "-s", "--format=%ct", *fix_ids).split()
    return open_snapshot(path, stores, jobs, max(map(int, timestamps)) + ORACLE_MARGIN_SECONDS)


def find_mentioned_causes(walker, excluded_ids):
    """Map fixes of `walker` outside `excluded_ids` to the ancestors that their messages blame."""
    commits, causes = walker.commits, {}
    commit_ids = {commits[index].id for index in range(commits.commit_count)} - set(excluded_ids)
    for commit in walker.objects.read_commits(sorted(commit_ids)):
        mentioned_ids = find_inducing_commit_ids(commit.message)
        if (
            mentioned_ids
            and len(commit.parents) == 1
            and classify_message(commit.message).message_type == "fix"
        ):
            fix_index = commits.find_commit_index(commit.id)
            indices = set(map(commits.find_commit_index, mentioned_ids)) - {None}
            if cause_ids := {commits[index].id for index in indices if commits.is_ancestor(index, fix_index)}:
                causes[commit.id] = cause_ids
    return sample_fixes(causes, MAX_MENTIONED_FIXES)


def sample_fixes(causes, count):
    """Return a seeded sample of up to `count` items of `causes`."""
    return {
        fix_id: causes[fix_id] for fix_id in random.Random(0).sample(sorted(causes), min(count, len(causes)))
    }


def extract_examples(walker, causes, source):
    """Return a row for each candidate of each fix in `causes`, with its message, without it, or both.

    `source` is "named", "mentioned" or "oracle". A fix without candidates has one row without features.
    """
    commits, rows, matrices, generator = walker.commits, [], [], random.Random(0)
    with closing(walker.reread_commits(sorted(map(commits.find_commit_index, causes)))) as fixes:
        for fix in fixes:
            cause_ids = causes[fix.node.id]
            message = strip_references(fix.commit.message.encode(errors="replace"), lambda _: True)
            commit = replace(fix.commit, message=message.decode(errors="replace"))
            baseline_ids = {commits[line.commit_index].id for line in run_r_szz(fix, walker)}
            modes = [] if source == "oracle" else [True]
            if source != "named" or generator.random() < MESSAGE_DROPOUT:
                modes.append(False)
            for uses_message in modes:
                classification = (
                    FixClassification(is_fix=True, fixes_production_code=True, rule="known")
                    if uses_message
                    else None
                )
                search = collect_fix_evidence(commit, fix.analysis.files, walker.objects, classification)
                candidates = collect_candidates(fix, walker, search)
                if candidates.nodes:
                    matrices.append(compute_features(fix, candidates, search.words))
                else:
                    matrices.append(np.full((1, len(FEATURE_NAMES)), np.nan))
                rows += [
                    {
                        "source": source,
                        "fix": fix.node.id,
                        "uses_message": uses_message,
                        "is_cause": candidate_id in cause_ids,
                        "cause_count": len(cause_ids),
                        "baseline_count": len(baseline_ids),
                        "baseline_matches": len(baseline_ids & cause_ids),
                    }
                    for candidate_id in [node.id for node in candidates.nodes] or [None]
                ]
    if not rows:
        return pl.DataFrame()
    features = pl.DataFrame(np.vstack(matrices).astype(np.float32), schema=list(FEATURE_NAMES), orient="row")
    return pl.DataFrame(rows).hstack(features)


def extract_oracle_examples(walker, oracle_causes):
    """Return the examples of `oracle_causes`, and of the other fixes of `walker` that mention a cause."""
    tip = walker.commits[walker.commits.commit_count - 1].id
    for fix_id in oracle_causes:
        for _ in walker.walk_unmerged_branch(fix_id, tip):
            pass
    mentioned_causes = find_mentioned_causes(walker, oracle_causes)
    frames = (
        extract_examples(walker, oracle_causes, "oracle"),
        extract_examples(walker, mentioned_causes, "mentioned"),
    )
    return pl.concat(frames, how="diagonal")
