"""Messages and diffs for the models that read text. They are read from git on demand, never stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from foreshock.git.diff_stream import stream_diffs
from foreshock.git.records import FileDiff
from foreshock.git.repository import Repository
from foreshock.languages.registry import get_comment_syntax
from foreshock.models.rows import ChangedLine, CommitText, FileText


def read_commit_texts(repository: Repository, ids: Sequence[str]) -> Iterator[CommitText]:
    """Yield the message and changed lines of each of the commits `ids` in `repository`."""
    commits = repository.objects.read_commits(ids)
    parent_map = {commit.id: commit.parents for commit in commits}
    with closing(stream_diffs(repository.objects, ids, parent_map)) as diffs_by_commit:
        for commit, diffs in zip(commits, diffs_by_commit, strict=True):
            yield build_commit_text(commit.message, diffs)


def build_commit_text(message: str, diffs: list[FileDiff]) -> CommitText:
    """Combine `message` with the changed lines of `diffs`, without comments and blank lines."""
    files = (FileText(diff.path, list(_iterate_changed_lines(diff))) for diff in diffs)
    return CommitText(message, [file for file in files if file.lines])


def _iterate_changed_lines(diff: FileDiff) -> Iterator[ChangedLine]:
    syntax = get_comment_syntax(diff.path)
    for hunk in diff.hunks:
        for is_added, start, text in (
            (False, hunk.old_start, hunk.deleted),
            (True, hunk.new_start, hunk.added),
        ):
            code = syntax.strip_comments(text)[0].decode(errors="replace")
            for line_number, line in enumerate(code.split("\n"), start + 1):
                if stripped_line := line.strip():
                    yield ChangedLine(is_added, line_number, stripped_line)
