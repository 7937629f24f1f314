"""Captures real `git diff-tree` output, which tests and fuzzers then truncate and corrupt."""

import subprocess

from foreshock.git.command import encode_lines
from foreshock.git.diff_stream import DIFF_TREE_ARGUMENTS, get_patch_options
from repo_builder import GitRepoBuilder


def capture_diff_outputs(directory):
    """Build a history in `directory`; return (ids, output) for its non-merge commits and for its merge."""
    repo_builder = GitRepoBuilder(directory)
    ids = [repo_builder.commit("Add", {"a.py": "a\nb\nc\nd\ne\n", "b.bin": b"\0", "c": "x"})]
    ids.append(repo_builder.commit("Nothing"))
    repo_builder.create_branch("side")
    ids.append(repo_builder.commit("Move", {"a.py": "A\nb\nc\nd\ne\n", "c": None, "d": "x"}))
    repo_builder.switch_branch("main")
    ids.append(repo_builder.commit("Edit", {"a.py": "a\nb\nc\nd\nE\nf", "b.bin": None}))
    merge_ids = [repo_builder.merge("side")]

    def run_diff_tree(commit_ids, merges):
        argv = ["git", *DIFF_TREE_ARGUMENTS, *get_patch_options(merges)]
        stdin = encode_lines(commit_ids)
        return subprocess.run(argv, cwd=directory, input=stdin, capture_output=True, check=True).stdout

    return [(ids, run_diff_tree(ids, merges=False)), (merge_ids, run_diff_tree(merge_ids, merges=True))]
