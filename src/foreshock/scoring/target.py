"""Resolves the arguments of `score` to what it assesses, and the base that it is compared with."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NoReturn

from foreshock.config.ci import PullRequest
from foreshock.errors import ForeshockError
from foreshock.git.diff_stream import diff_staged
from foreshock.git.object_database import ObjectDatabase, ParentMap
from foreshock.git.records import FileDiff
from foreshock.git.repository import shorten_ref
from foreshock.git.worktree import PendingTree, stage_work_tree
from foreshock.scoring.base_selection import select_base
from foreshock.scoring.records import Target
from foreshock.session.config_source import find_target_revision
from foreshock.session.context import RepositoryContext

MAX_RANGE_COMMITS = 5_000


@dataclass(frozen=True)
class TargetOptions:
    """The arguments of `score` that select its target."""

    change: str | None = None
    staged: bool = False
    committed: bool = False
    base: str | None = None


@dataclass(frozen=True)
class ScoringTarget:
    """The `commits` between the merge base `base` and `head`, and the edits of `pending_tree`."""

    kind: Literal["commit", "range", "staged"]
    base: str | None
    head: str
    """With a `pending_tree`, the id of HEAD."""
    commits: ParentMap
    base_ref: str | None = None
    pending_tree: PendingTree | None = None
    pending_diffs: Sequence[FileDiff] = ()
    """The diff from `base` to `pending_tree`."""
    is_merge: bool = False
    """Whether the range stands for the merge commit `head`."""

    def describe(self) -> Target:
        """Return the public record of this target."""
        commit_count = sum(len(parents) < 2 for parents in self.commits.values())
        commit_phrase = f"{commit_count:,} commit{'' if commit_count == 1 else 's'}"
        if self.is_merge:
            description = f"merge {self.head[:10]}" + (f" of {commit_phrase}" if commit_count else "")
        elif self.kind == "range":
            parts = [commit_phrase]
            if self.commits and not commit_count:
                parts = ["merged edits"]
            if self.pending_tree:
                parts = [*(parts if self.commits else ()), "uncommitted edits"]
            description = f"{' and '.join(parts)} since {self.base_ref}"
        else:
            description = "staged edits" if self.kind == "staged" else f"commit {self.head[:10]}"
        return Target(self.base_ref, commit_count, self.pending_tree is not None, description)


@contextmanager
def open_target(
    context: RepositoryContext, options: TargetOptions, input_paths: Sequence[Path] = ()
) -> Iterator[ScoringTarget]:
    """Yield the target that `options` select in the repository of `context`.

    By default it is the CI job's pull request, else the current branch with its uncommitted edits, else HEAD.
    The store and `input_paths` are not part of it, even if they are untracked files of the work tree.
    """
    with ExitStack() as stack:
        if options.staged:
            yield _resolve_staged_target(context, options)
        elif options.change:
            yield _resolve_revision_target(context, options.change, options.base)
        elif context.pull_request:
            yield _resolve_request_target(context, context.pull_request, options.base)
        elif options.committed or context.repository.root is None:
            yield _resolve_branch_target(context, options.base, None)
        else:
            excluded_paths = [context.store_directory, *input_paths]
            work_tree = stack.enter_context(stage_work_tree(context.repository, excluded_paths))
            yield _resolve_branch_target(context, options.base, work_tree)


def _resolve_staged_target(context: RepositoryContext, options: TargetOptions) -> ScoringTarget:
    repository = context.repository
    if options.change or options.base or options.committed:
        raise ForeshockError("--staged scores the index", "omit the revision, --base and --committed")
    if repository.root is None:
        raise ForeshockError("there is no work tree here, so nothing is staged", "pass a commit instead")
    head, index = repository.resolve_commit("HEAD"), PendingTree(repository.objects, repository.index_file)
    return ScoringTarget(
        "staged", head, head, {}, None, index, diff_staged(index.objects, index.index_file, head)
    )


def _resolve_revision_target(context: RepositoryContext, change: str, base: str | None) -> ScoringTarget:
    repository = context.repository
    if ".." in change and not change.startswith(":/"):
        if base:
            raise ForeshockError(f"{change} already names its base", "omit --base")
        base, _, change = change.replace("...", "..").partition("..")
        base = base or "HEAD"
    head = repository.resolve_commit(change or "HEAD")
    if base:
        return _make_range_target(repository.objects, [head], base, repository.resolve_commit(base))
    return _make_commit_target(repository.objects, head)


def _resolve_request_target(
    context: RepositoryContext, request: PullRequest, base: str | None
) -> ScoringTarget:
    repository = context.repository
    # HEAD may be the forge's test merge commit, which is not part of the pull request.
    head = repository.find_commit(request.head or "HEAD") or _raise_not_fetched(
        f"head ({request.head or 'HEAD':.10})"
    )
    if base:
        return _make_range_target(repository.objects, [head], base, repository.resolve_commit(base))
    if not (request.target_branch or request.base):
        return _resolve_branch_target(context, None, None)
    if request.is_queued and request.base:
        # The target branch lacks the entries that are ahead in the queue.
        base = request.base
    base = base or find_target_revision(repository, request) or _raise_not_fetched("target branch")
    base_commit = repository.find_commit(base) or _raise_not_fetched(f"base ({base[:10]})")
    target = _make_range_target(repository.objects, [head], base, base_commit)
    if not target.commits and request.base and (base_commit := repository.find_commit(request.base) or ""):
        # The request has been merged since the event, as when a job is run again.
        return _make_range_target(repository.objects, [head], request.base, base_commit)
    return target


def _resolve_branch_target(
    context: RepositoryContext, base: str | None, work_tree: PendingTree | None
) -> ScoringTarget:
    repository, objects = context.repository, context.repository.objects
    head = repository.resolve_commit("HEAD")
    base_ref, base_commit = (
        (base, repository.resolve_commit(base)) if base else select_base(context, head) or ("HEAD", head)
    )
    diffs = diff_staged(work_tree.objects, work_tree.index_file, head) if work_tree else []
    if work_tree is None or not (diffs or work_tree.unread_files):
        target = _make_range_target(objects, [head], base_ref, base_commit)
        return target if target.commits or base else _make_commit_target(objects, head)
    # During a merge, the work tree also holds the commits that are being merged.
    target = _make_range_target(objects, [head, *repository.list_merge_heads()], base_ref, base_commit)
    if target.base != head:
        diffs = diff_staged(work_tree.objects, work_tree.index_file, target.base)
    diffs = [diff for diff in diffs if diff.path not in work_tree.unread_files]
    return replace(target, pending_tree=work_tree, pending_diffs=diffs)


def _make_commit_target(objects: ObjectDatabase, commit_id: str) -> ScoringTarget:
    parents = objects.read_commits([commit_id])[0].parents
    if len(parents) > 1:
        return replace(_make_range_target(objects, [commit_id], parents[0], parents[0]), is_merge=True)
    return ScoringTarget("commit", parents[0] if parents else None, commit_id, {commit_id: parents})


def _make_range_target(objects: ObjectDatabase, heads: list[str], base_ref: str, base: str) -> ScoringTarget:
    """Return the commits that `heads` have and the commit `base`, which is named `base_ref`, lacks."""
    base_ref = base[:10] if base_ref == base else shorten_ref(base_ref)
    if heads == [base]:
        return ScoringTarget("range", base, base, {}, base_ref)
    commits = objects.read_parent_map(heads, [base])
    if len(commits) > MAX_RANGE_COMMITS:
        raise ForeshockError(
            f"this range has {len(commits):,} commits, which exceeds the limit of {MAX_RANGE_COMMITS:,}",
            "pass a more recent base with --base",
        )
    return ScoringTarget("range", objects.find_merge_base(base, *heads), heads[0], commits, base_ref)


def _raise_not_fetched(description: str) -> NoReturn:
    raise ForeshockError(
        f"the pull request's {description} is not in this clone",
        "fetch it (`fetch-depth: 0` on GitHub), or pass the commits as BASE..HEAD",
    )
