"""The PyDriller baseline that `speed.py` times: read every commit's diffs, and blame every fix."""

import json
import sys
from pathlib import Path

from pydriller import Git
from pydriller.domain.commit import Commit, ModifiedFile

from git import NULL_TREE


def list_modified_files(commit: Commit, pathspecs: list[str]) -> list[ModifiedFile]:
    """Return the files that `commit` modifies, restricted by `pathspecs`."""
    if not pathspecs or commit.merge:
        return commit.modified_files
    # PyDriller cannot exclude paths, so this repeats its GitPython call with the pathspecs.
    git_commit = commit._c_object
    old, new = (git_commit.parents[0], git_commit) if git_commit.parents else (git_commit, NULL_TREE)
    return [ModifiedFile(diff) for diff in old.diff(new, paths=pathspecs, create_patch=True)]


def main(clone: str, job_path: str) -> None:
    """Mine `clone`. The JSON file `job_path` holds the tip, the fix ids and the pathspecs."""
    job = json.loads(Path(job_path).read_text())
    repository, fix_ids = Git(clone), set(job["fixes"])
    line_count = blamed_file_count = 0
    for commit in repository.get_list_commits(job["tip"]):
        for file in list_modified_files(commit, job["pathspecs"]):
            line_count += file.added_lines + file.deleted_lines
            if commit.hash in fix_ids:
                blamed_file_count += len(repository.get_commits_last_modified_lines(commit, file))
    print(f"{line_count} lines read, {blamed_file_count} files blamed")


if __name__ == "__main__":
    main(*sys.argv[1:])
