"""Compares readings of the Terraform study's fix rule with its Table 1 and with its authors' block tables.

    python benchmarks/study_fix_rules.py --data DIR --clones DIR --stores DIR

Each project is mined once with every Terraform commit as a fix. A rule then selects among those commits.
"""

import argparse
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from block_agreement import join_rows, read_study_rows
from foreshock.api.project import open as open_project
from foreshock.history.line_origin import make_origin
from foreshock.replication.terraform_study.fix_rule import has_defect_keyword

MAX_RATIO = 1.5
KEYWORDS = {
    "fix": r"(?:bug|hot)?fix(?:e[sd]|ing)?",
    "the paper's four": r"(?:bug|hot)?fix(?:e[sd]|ing)?|patch(?:e[sd])?|errors?|flaws?",
    "Rahman's": r"(?:bug|hot)?fix(?:e[sd]|ing)?|patch(?:e[sd])?|incorrect|solve[sd]?"
    r"|(?:error|flaw|bug|issue|mistake|fault|defect)s?",
}
_SENTENCE_START = (
    r"(?:^|[.:;!] |\()[^a-z\n]{0,12}(?:(?:this|it|also)(?: commit| change| pr)?(?: should| will)? )?"
)
POSITIONS = {
    "in the subject": r"\A.*\b",
    "opening a line": r"^[^a-z\n]*",
    "opening a sentence": _SENTENCE_START,
    "opening a sentence or in the subject": rf"(?:\A.*\b|{_SENTENCE_START})",
    "anywhere": r"\b",
}
RULES = {
    f"{keywords}, {position}": re.compile(
        rf"{POSITIONS[position]}(?:{KEYWORDS[keywords]})\b", re.I | re.M
    ).search
    for keywords, position in product(KEYWORDS, POSITIONS)
}


def read_blamed_rows(snapshot):
    """Return the block rows of `snapshot`, and each fix's id, message and blamed row indices."""
    history, dataset = snapshot.history, snapshot.datasets.get_dataset("block")
    blocks = [block for _, blocks in list(history.iterate_block_rows())[::-1] for block in blocks]
    starts = [make_origin(block.revision_id, block.start_line) for block in blocks]
    stops = [make_origin(block.revision_id, block.end_line + 1) for block in blocks]
    links = list(history.iterate_links())
    commits = snapshot.repository.objects.read_commits([history.get_node(index).id for index, _ in links])
    fixes = []
    for commit, (_, link) in zip(commits, links, strict=True):
        origins = np.sort(np.frombuffer(link.origins_by_variant.get("default", b""), np.int64))
        is_blamed = np.searchsorted(origins, stops) > np.searchsorted(origins, starts)
        fixes.append((commit.id, commit.message, np.flatnonzero(is_blamed).tolist()))
    rows = {
        "commit": dataset.rows.commits.tolist(),
        "file": dataset.file.tolist(),
        "block": [address.partition("#")[0] for address in dataset.block],
        "line": dataset.line.tolist(),
    }
    return {"rows": rows, "fixes": fixes}


def measure_rules(project, options, rules):
    """Return, by rule, the ratio to Table 1 on `project`, and the precision and recall if it has a table."""
    name = project["repo"].replace("/", "+")
    table_path, cache_path = options.data / "blocks" / f"{name}.csv", options.stores / f"{name}@rules.json"
    study_rows = read_study_rows(table_path) if table_path.exists() else None
    if not cache_path.exists():
        options.stores.mkdir(parents=True, exist_ok=True)
        config = options.stores / "every-commit.toml"
        config.write_text('exclude = ["*.*", "!*.tf"]\n[fixes]\npattern = "^"\n')
        tip = project["study_commit"] if study_rows is None else study_rows["commit"][-1]
        store = options.stores / f"{name}@rules"
        mined_project = open_project(
            options.clones / name, ref=tip, store=store, config=config, profile="paper"
        )
        cache_path.write_text(json.dumps(mined_project.run(read_blamed_rows)))
    mined = json.loads(cache_path.read_text())
    rows = pl.DataFrame(mined["rows"]).with_row_index("row")
    pairs = None if study_rows is None else join_rows(study_rows, rows).drop_nulls("line")
    results = {}
    for rule_name, rule in rules.items():
        defective = np.zeros(rows.height, bool)
        defective[[row for _, message, blamed in mined["fixes"] if rule(message) for row in blamed]] = True
        results[rule_name] = {"ratio": defective.mean() / project["paper_defective_share"]}
        if pairs is not None:
            predicted, expected = defective[pairs["row"].to_numpy()], pairs["study_defective"].to_numpy()
            results[rule_name] |= {
                "precision": expected[predicted].mean(),
                "recall": predicted[expected].mean(),
            }
    return results


def select_rule(project_results):
    """Return the rule with the lowest mean absolute log ratio plus mean F1 loss in `project_results`."""

    def compute_loss(rule_name):
        results = [results[rule_name] for results in project_results]
        f1_scores = [2 / (1 / r["precision"] + 1 / r["recall"]) for r in results if "precision" in r]
        return np.abs(np.log([result["ratio"] for result in results])).mean() + 1 - np.mean(f1_scores)

    return min(RULES, key=compute_loss)


def format_results(results):
    close_count = sum(1 / MAX_RATIO <= result["ratio"] <= MAX_RATIO for result in results)
    cells = [f"{r['precision']:.2f} / {r['recall']:.2f}" for r in results if "precision" in r]
    return f"{close_count} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("data", "clones", "stores"):
        parser.add_argument(f"--{option}", type=Path, required=True, metavar="DIR")
    options = parser.parse_args()
    rules = RULES | {"the profile's": has_defect_keyword}
    projects = pl.read_csv(options.data / "terraform-projects.csv").to_dicts()
    by_project = {project["repo"]: measure_rules(project, options, rules) for project in projects}
    table_names = [repo for repo, results in by_project.items() if "precision" in results["the profile's"]]
    print(f"| Rule | Within a factor of {MAX_RATIO} | {' | '.join(table_names)} |")
    print("|---|--:|" + "--:|" * len(table_names))
    for rule_name in rules:
        print(f"| {rule_name} |", format_results([results[rule_name] for results in by_project.values()]))
    selections = {
        repo: select_rule([by_project[other] for other in by_project if other != repo]) for repo in by_project
    }
    held_out = [by_project[repo][rule_name] for repo, rule_name in selections.items()]
    print("| selected without the measured project |", format_results(held_out))
    print(f"\nSelected on all projects: {select_rule(by_project.values())}\n")
    for (repo, rule_name), result in zip(selections.items(), held_out, strict=True):
        print(f"{repo}: {result['ratio']:.2f} times Table 1 with the rule: {rule_name}")


if __name__ == "__main__":
    main()
