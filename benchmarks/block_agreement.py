"""Compares the paper profile's rows, labels and metrics with the tables that the study's authors mined.

DATA/blocks holds OWNER+NAME.csv: the joined train and test files of TFDefect/TF_Predictor_In_Action.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from foreshock.api.project import open as open_project
from foreshock.features.content.block_metrics import CODE_FEATURES
from foreshock.features.registry import FEATURES

AUDIT_PATH = Path(__file__).with_name("block_audit.csv")
MIN_CORRELATION = 0.9
STUDY_FEATURES = [feature for feature in FEATURES["block"] if feature.study_column]
KEY_COLUMNS = ["commit", "file", "block"]


def read_study_rows(path: Path) -> pl.DataFrame:
    """Read the study's table at `path`. Its metric, line and label columns get the prefix `study_`."""
    table = pl.read_csv(path, infer_schema_length=None)
    return table.select(
        "commit",
        "file",
        *[
            pl.col(feature.study_column).cast(pl.Float64).alias(f"study_{feature.id}")
            for feature in STUDY_FEATURES
        ],
        block=pl.col("block_identifiers").str.replace_all(" ", "."),
        study_line="start_block",
        study_defective=pl.col("fault_prone") == 1,
    )


def mine_block_rows(clone: Path, tip: str, store: Path, profile: str) -> pl.DataFrame:
    """Mine `clone` up to `tip` into `store` under `profile`, and return its block rows."""
    project = open_project(clone, ref=tip, store=store, profile=profile)
    dataset = project.run(lambda snapshot: snapshot.datasets.get_dataset("block"))
    return pl.DataFrame(
        {
            "commit": dataset.rows.commits.tolist(),
            "file": dataset.file.tolist(),
            "block": [address.partition("#")[0] for address in dataset.block],
            "line": dataset.line,
            "defective": dataset.defective,
        }
        | {feature.id: dataset.rows.column(feature.id).astype(float) for feature in STUDY_FEATURES}
    )


def join_rows(study_rows: pl.DataFrame, mined_rows: pl.DataFrame) -> pl.DataFrame:
    """Left-join `study_rows` with the matching `mined_rows`."""
    # The study lists a renamed file's rows under its old path, so those are matched by line number.
    unmatched = study_rows.join(mined_rows, on=["commit", "file"], how="anti")
    locations = mined_rows.select("commit", "block", study_line="line", renamed="file")
    renames = unmatched.join(locations, on=["commit", "block", "study_line"]).select(*KEY_COLUMNS, "renamed")
    study_rows = study_rows.join(
        renames.unique(KEY_COLUMNS, keep="none"), on=KEY_COLUMNS, how="left", maintain_order="left"
    )
    study_rows = study_rows.with_columns(file=pl.coalesce("renamed", "file")).with_row_index()
    # The study has one row for all of a file's `locals` blocks.
    pairs = study_rows.join(mined_rows, on=KEY_COLUMNS, how="left").sort(
        "index", (pl.col("line") - pl.col("study_line")).abs()
    )
    return pairs.unique("index", keep="first", maintain_order=True)


def print_rows_and_labels(projects: dict[str, pl.DataFrame], mined_counts: dict[str, int]) -> None:
    """Print the row and label agreement of each of `projects`. `mined_counts` has its mined row count."""
    print("| Project | Their rows | Found | Without `terraform` blocks | Only ours | Precision | Recall |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, pairs in projects.items():
        matched = pairs.drop_nulls("line")
        non_terraform_count = pairs.filter(pl.col("block") != "terraform").height
        true_positives = (matched["defective"] & matched["study_defective"]).sum()
        print(
            f"| {name} | {pairs.height:,} | {matched.height / pairs.height:.1%}",
            f"| {matched.height / non_terraform_count:.1%} | {mined_counts[name] - matched.height}",
            f"| {true_positives / matched['defective'].sum():.3f}",
            f"| {true_positives / matched['study_defective'].sum():.3f} |",
        )


def compute_correlations(pairs: pl.DataFrame, features: list) -> dict[str, float]:
    """Return the Spearman correlation in `pairs` of each of `features` that varies in the study's table.

    A feature that is constant only in the mined rows has correlation 0.
    """
    matched, result = pairs.drop_nulls("line"), {}
    for feature in features:
        mined_values = matched[feature.id].to_numpy()
        study_values = matched[f"study_{feature.id}"].to_numpy()
        if np.ptp(study_values):
            result[feature.id] = (
                spearmanr(mined_values, study_values).statistic if np.ptp(mined_values) else 0.0
            )
    return result


def print_metrics(projects: dict[str, pl.DataFrame]) -> None:
    """Print how many metrics reach `MIN_CORRELATION` in the joined rows of each of `projects`."""
    deltas = [feature for feature in STUDY_FEATURES if feature.group == "delta"]
    process = [feature for feature in STUDY_FEATURES if feature not in (*CODE_FEATURES, *deltas)]
    groups = {"Code": CODE_FEATURES, "Process": process, "Delta": deltas}
    print(f"\nMetrics that vary and have a Spearman correlation of {MIN_CORRELATION} or more:\n")
    print("| Project |", " | ".join(groups), "|\n|---|--:|--:|--:|")
    for name, pairs in projects.items():
        values = [np.array([*compute_correlations(pairs, group).values()]) for group in groups.values()]
        cells = [
            f"{sum(v >= MIN_CORRELATION)} of {len(v)} ({np.mean(v >= MIN_CORRELATION):.0%})" for v in values
        ]
        print(f"| {name} |", " | ".join(cells), "|")
    for name in ("Code", "Process"):
        correlations_by_id = compute_correlations(projects["All"], groups[name])
        below = [
            f"{feature_id} {rho:.2f}"
            for feature_id, rho in correlations_by_id.items()
            if rho < MIN_CORRELATION
        ]
        print(f"\n{name} metrics below that over all rows:", ", ".join(below) or "none")
    study_lines_before = pl.col("study_block_lines") - pl.col("study_block_lines_delta")
    same_length_rows = projects["All"].filter(study_lines_before == pl.col("lines_before"))
    agreeing = [rho >= MIN_CORRELATION for rho in compute_correlations(same_length_rows, deltas).values()]
    print(
        f"\nIn the {same_length_rows.height:,} rows where both subtract a block of the same length:",
        f"{sum(agreeing)} of {len(agreeing)} deltas",
    )


def print_audit(mined_rows: dict[tuple[str, str], pl.DataFrame]) -> None:
    """Print the label counts of block_audit.csv, and how many of its blocks `mined_rows` marks defective."""
    blamed = {
        (*source, commit[:12], file, block)
        for source, rows in mined_rows.items()
        for commit, file, block in rows.filter("defective").select(KEY_COLUMNS).rows()
    }
    audit = pl.read_csv(AUDIT_PATH, infer_schema=False).with_columns(pl.col("block").str.replace("#.*", ""))
    for (profile,), cases in audit.group_by("profile", maintain_order=True):
        blamed_count = sum(case in blamed for case in cases.select("profile", "project", *KEY_COLUMNS).rows())
        label_counts = ", ".join(f"{n} {label}" for label, n in Counter(cases["model_label"]).most_common())
        print(
            f"\nAudit of the {profile} profile (model-labelled): {label_counts};",
            f"{blamed_count} are still blamed",
        )


def main() -> None:
    """Mine each project of the study, and print the agreement tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--clones", "--stores"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--pairs", type=Path, help="write the joined study and mined rows to this CSV file")
    options = parser.parse_args()
    projects, mined_rows = {}, {}
    for path in sorted((options.data / "blocks").glob("*.csv")):
        study_rows, name = read_study_rows(path), path.stem.replace("+", "/")
        clone, store = options.clones / path.stem, options.stores / f"{path.stem}@tables"
        for profile in ("paper", "default"):
            mined_rows[profile, name] = mine_block_rows(clone, study_rows["commit"][-1], store, profile)
        projects[name] = join_rows(study_rows, mined_rows["paper", name]).with_columns(project=pl.lit(name))
    mined_counts = {name: mined_rows["paper", name].height for name in projects}
    if not projects:
        parser.error(f"no tables in {options.data / 'blocks'}")
    projects["All"], mined_counts["All"] = pl.concat(projects.values()), sum(mined_counts.values())
    print_rows_and_labels(projects, mined_counts)
    print_metrics(projects)
    print_audit(mined_rows)
    if options.pairs:
        projects["All"].write_csv(options.pairs)


if __name__ == "__main__":
    main()
