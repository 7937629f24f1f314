"""Generates histories with merges, renames, reverts and fixes through `git fast-import`."""

import random
from dataclasses import dataclass, field

from repo_builder import SECONDS_PER_DAY, START_TIMESTAMP, GitRepoBuilder

AUTHORS = ("Ada <ada@example.com>", "Bo <bo@example.com>", "Cy <cy@example.com>")
METADATA_FILES = {
    ".gitattributes": ("app/** linguist-generated\n",),
    ".mailmap": ("Ada <ada@example.com> <cy@example.com>\n",),
}
ATTRIBUTE_LINES = ("*.py linguist-generated\n", "*.tf linguist-vendored\n", "* -linguist-generated\n")
REPEATED_SNIPPETS = ("return None\n", '"""\nA docstring.\n"""\n', '"""\n', "log_progress(step, total)\n")


@dataclass
class BranchState:
    """A branch's last fast-import mark, and its files as tuples of snippets."""

    mark: int
    files: dict = field(default_factory=dict)
    base_files: dict = field(default_factory=dict)
    previous_files: dict | None = None


class HistoryGenerator:
    """Writes a fast-import stream. Unless `repeat_lines`, every line is unique, so only one diff is right.

    With `add_metadata`, the first commit also adds `.gitattributes` and `.mailmap`, and later commits
    on any branch change attributes.
    """

    def __init__(
        self, seed, max_file_count=8, max_interval=SECONDS_PER_DAY * 5, repeat_lines=False, add_metadata=False
    ):
        self.random = random.Random(seed)
        self.max_file_count, self.max_interval = max_file_count, max_interval
        self.repeat_lines, self.add_metadata = repeat_lines, add_metadata
        self.commit_count = self.last_number = 0
        self.timestamp = START_TIMESTAMP
        self.stream = []

    def allocate_number(self):
        self.last_number += 1
        return self.last_number

    def make_snippet(self, path):
        """Return a resource block if `path` is Terraform, and otherwise a few lines of Python."""
        number = self.allocate_number()
        if path.endswith(".tf"):
            body = "".join(
                f'  setting_{number}_{index} = "value-{self.allocate_number()}"\n'
                for index in range(self.random.randint(1, 4))
            )
            return f'resource "thing_{number % 3}" "r{number}" {{\n{body}}} # {number}\n'
        if self.repeat_lines and self.random.random() < 0.25:
            return self.random.choice(REPEATED_SNIPPETS)
        statement = f"value_{number} = compute({number}, {number + 1})\n"
        return self.random.choice([statement] * 5 + [f"# remark {number}\n"])

    def edit_files(self, files):
        """Return a copy of `files` with one file added, renamed, deleted or edited."""
        rng, files = self.random, dict(files)
        path = rng.choice(sorted(files)) if files else None
        action = rng.random()
        if path is None or (action < 0.15 and len(files) < self.max_file_count):
            path = (
                f"{rng.choice(['', 'app/', 'infra/'])}file{self.allocate_number()}.{rng.choice(['py', 'tf'])}"
            )
            files[path] = tuple(self.make_snippet(path) for _ in range(rng.randint(6, 12)))
        elif action < 0.22:
            files[f"moved/file{self.allocate_number()}{path[-3:]}"] = files.pop(path)
        elif action < 0.25 and len(files) > 2:
            del files[path]
        else:
            snippets, index = list(files[path]), rng.randrange(len(files[path]))
            if action < 0.32:
                snippets[index] = snippets[index].replace(" = ", "  = ")
            elif action < 0.6 and path.endswith(".tf"):
                snippets[index] = snippets[index].replace('"value-', f'"value-{self.allocate_number()}-', 1)
            else:
                replaced_count = rng.randint(0 if len(snippets) < 30 else 2, 2)
                snippets[index : index + replaced_count] = [
                    self.make_snippet(path) for _ in range(rng.randint(1, 2))
                ]
            files[path] = tuple(snippets)
        return files

    def write_commit(self, branch, files, message, merged_branch=None):
        """Append a commit with `files` and `message` to `branch`, merging `merged_branch` if it is given."""
        self.commit_count += 1
        self.timestamp += self.random.randint(1, 20) * self.max_interval // 20
        date = self.timestamp - self.random.choice([0] * 9 + [3 * SECONDS_PER_DAY])
        identity = f"{self.random.choice(AUTHORS)} {date} +0000"
        self.stream += [
            f"commit refs/heads/scratch\nmark :{self.commit_count}\n",
            f"author {identity}\ncommitter {identity}\n",
            f"data {len(message)}\n{message}\n",
            f"from :{branch.mark}\n" if branch.mark else "",
            f"merge :{merged_branch.mark}\n" if merged_branch else "",
        ]
        self.stream += [f"D {path}\n" for path in branch.files if path not in files]
        metadata_files = METADATA_FILES if self.add_metadata and not branch.mark else {}
        if self.add_metadata and branch.mark and self.random.random() < 0.15:
            path = f"{self.random.choice(['', 'app/', 'infra/'])}.gitattributes"
            metadata_files = {path: (self.random.choice(ATTRIBUTE_LINES),)}
        for path, snippets in (files | metadata_files).items():
            if snippets is not branch.files.get(path):
                text = "".join(snippets)
                self.stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
        branch.previous_files, branch.files, branch.mark = branch.files, files, self.commit_count

    def merge_files(self, ours, theirs):
        """Return the files that result from merging the branch `theirs` into `ours`."""
        files = dict(ours.files)
        for path in sorted(theirs.files.keys() | theirs.base_files.keys()):
            base_snippets, their_snippets = theirs.base_files.get(path), theirs.files.get(path)
            if their_snippets == base_snippets:
                continue
            if their_snippets is None:
                files.pop(path, None)
            elif files.get(path, base_snippets) == base_snippets:
                files[path] = their_snippets
            else:
                # Both sides changed the file: the result differs from both, and has a snippet of its own.
                headers = {get_header(snippet) for snippet in files[path]}
                added_snippets = [
                    snippet
                    for snippet in their_snippets
                    if snippet not in (base_snippets or ()) and get_header(snippet) not in headers
                ]
                files[path] = (*files[path], *added_snippets, self.make_snippet(path))
        return files

    def generate_stream(self, commit_count):
        """Return a fast-import stream of `commit_count` commits whose mainline is `main`."""
        rng, main, side_branches = self.random, BranchState(0), []
        while self.commit_count < commit_count:
            action = rng.random()
            if main.mark and action < 0.12 and len(side_branches) < 3:
                side_branches.append(BranchState(main.mark, main.files, main.files))
                self.write_commit(side_branches[-1], self.edit_files(main.files), "Start a feature")
            elif side_branches and action < 0.27:
                branch = side_branches.pop(rng.randrange(len(side_branches)))
                title = rng.choice(["Fix the crash on start", "Add a feature"])
                message = f"Merge pull request #1 from a/b\n\n{title}"
                self.write_commit(main, self.merge_files(main, branch), message, branch)
            elif main.previous_files and action < 0.31:
                self.write_commit(main, main.previous_files, 'Revert "the last change"')
            else:
                branch = rng.choice([main, main, *side_branches])
                message = rng.choice(["Fix wrong value", "Add a setting", "Update the values"])
                self.write_commit(branch, self.edit_files(branch.files), message)
        self.stream.append(f"reset refs/heads/main\nfrom :{main.mark}\n\n")
        return "".join(self.stream).encode()


def get_header(snippet):
    return snippet.partition("\n")[0].replace(" ", "")


def generate_history(path, seed, commit_count=40, checkout=True, **options):
    """Return the builder of a new repository at `path`. `options` are those of `HistoryGenerator`."""
    repo_builder, generator = GitRepoBuilder(path), HistoryGenerator(seed, **options)
    repo_builder.run_git("fast-import", "--quiet", stdin=generator.generate_stream(commit_count))
    repo_builder.run_git("update-ref", "-d", "refs/heads/scratch")
    if checkout:
        repo_builder.run_git("reset", "-q", "--hard")
    repo_builder.timestamp = generator.timestamp
    return repo_builder


def list_mainline_commits(repo_builder):
    """Return the ids on the first-parent chain of `main`, oldest first."""
    return repo_builder.run_git("rev-list", "--first-parent", "--reverse", "main").split()
