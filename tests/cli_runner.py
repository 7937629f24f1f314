"""Runs the command line and the Python API as users do."""

import json
import os
import subprocess
import sys

import foreshock

COMMAND = (sys.executable, "-m", "foreshock")


def run_cli(*arguments, cwd=None, env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, **options)


def score_as_json(*arguments, **options):
    process = run_cli("score", "--format", "json", *arguments, **options)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def export_tables(path, **options):
    project = foreshock.open(path, **options)
    return [project.table(name).rows() for name in ("commits", "blocks", "links")]


def find_inducing_commits(repo_builder, fix, szz="default"):
    trace = foreshock.open(repo_builder.path).trace(fix, szz=szz)
    return {inducing.commit for inducing in trace.inducing}


def get_exported_row(repo_builder, commit, table="commits"):
    """Return the row of `commit` in `table`; for the blocks table, its rows by block address."""
    frame = foreshock.open(repo_builder.path).table(table)
    rows = frame.filter(frame["commit"] == commit).to_dicts()
    return rows[0] if table == "commits" else {row["block"]: row for row in rows}


def make_numbered_lines(count, name="value"):
    return "".join(f"{name}_{index} = compute_something({index})\n" for index in range(count))
