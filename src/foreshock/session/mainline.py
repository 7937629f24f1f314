"""Detects the default branch, and the mainline: the branch that work lands on."""

import re
from contextlib import suppress
from itertools import takewhile

from foreshock.errors import ForeshockError
from foreshock.git.repository import Repository, get_branch_name

CONVENTIONAL_NAMES = ("main", "master")
INTEGRATION_NAMES = ("develop", "development", "devel", "dev")
OTHER_DEFAULT_NAMES = ("trunk", "mainline", "default")
MAX_LATER_COMMITS = 3
"""An integration branch is abandoned once the default branch has more commits that are newer than its tip."""
MAX_UNMERGED_COMMITS = 50
"""The default branch may hold this many hotfixes and release commits that were never merged back."""
_TOPIC_BRANCH = re.compile(r"(feat(ure)?|(bug|hot)?fix|topic|chore)/")
_FIRST_BRANCH_REFLOG = re.compile(rb"\t(commit \(initial\)|clone):")


def find_default_branch(repository: Repository, fallback: str | None = None) -> str:
    """Return the full name of the default branch, or "HEAD" if nothing identifies one.

    `fallback`, such as a pull request's target, is preferred to anything but a remote's HEAD, main or master.
    """
    refs = repository.refs
    remote_heads = sorted(
        (name != "refs/remotes/origin/HEAD", target)
        for name, (_, target) in refs.items()
        if name.startswith("refs/remotes/") and name.endswith("/HEAD") and target
    )
    declared_refs = [target for _, target in remote_heads]
    if repository.is_bare and repository.current_branch:
        declared_refs.append(repository.current_branch)
    for ref in declared_refs:
        if ref in refs and not _TOPIC_BRANCH.match(get_branch_name(ref)):
            return _find_successor(repository, ref) or ref
    if conventional_ref := _find_named_branch(repository, CONVENTIONAL_NAMES):
        return _find_successor(repository, conventional_ref) or conventional_ref
    return (
        fallback
        or _find_named_branch(repository, OTHER_DEFAULT_NAMES)
        or next((ref for ref in refs if _is_first_branch(repository, ref)), None)
        or _find_named_branch(repository, INTEGRATION_NAMES)
        or "HEAD"
    )


def find_mainline(repository: Repository, default_branch: str, configured_name: str | None) -> str:
    """Return the branch `configured_name`, else an active integration branch, else `default_branch`."""
    if configured_name:
        revisions = (f"refs/remotes/origin/{configured_name}", configured_name)
        if revision := next(filter(repository.find_commit, revisions), None):
            return revision
        raise ForeshockError(
            f"the mainline {configured_name!r} is not in this clone",
            "fetch that branch, or correct `mainline` in foreshock.toml",
        )
    if default_branch in repository.refs and get_branch_name(default_branch) not in INTEGRATION_NAMES:
        for name in INTEGRATION_NAMES:
            ref = _find_named_branch(repository, (name,), prefixes=("refs/remotes/origin/", "refs/heads/"))
            if ref and _is_integration_branch(repository, ref, default_branch):
                return ref
    return default_branch


def _find_named_branch(
    repository: Repository,
    names: tuple[str, ...],
    prefixes: tuple[str, ...] = ("refs/heads/", "refs/remotes/origin/"),
) -> str | None:
    return next(
        (prefix + name for prefix in prefixes for name in names if prefix + name in repository.refs), None
    )


def _find_successor(repository: Repository, ref: str) -> str | None:
    """Return the main or master that has continued it, as after a rename on the remote."""
    refs, prefix = repository.refs, ref.removesuffix(get_branch_name(ref))
    names = takewhile(lambda name: name != get_branch_name(ref), CONVENTIONAL_NAMES)
    for candidate in (root + name for name in names for root in (prefix, "refs/remotes/origin/")):
        if candidate in refs and refs[candidate][0] != (tip := refs[ref][0]):
            commits = repository.objects.read_parent_map([refs[candidate][0]], [tip], first_parent=True)
            if any(parents[:1] == (tip,) for parents in commits.values()):
                return candidate
    return None


def _is_first_branch(repository: Repository, ref: str) -> bool:
    """Return whether the reflog of `ref` starts with the repository's first commit or its clone."""
    with suppress(OSError), (repository.common_dir / "logs" / ref).open("rb") as reflog:
        return ref.startswith("refs/heads/") and bool(_FIRST_BRANCH_REFLOG.search(reflog.readline()))
    return False


def _is_integration_branch(repository: Repository, ref: str, default_branch: str) -> bool:
    """Return whether work lands on `ref`, and reaches `default_branch` only through releases."""
    tip, default_tip = repository.refs[ref][0], repository.refs[default_branch][0]
    options = ("--left-right", "--timestamp", "--parents", "--boundary")
    output = repository.objects.git.run("rev-list", *options, f"{tip}...{default_tip}").decode()
    rows = [line.split() for line in output.splitlines()]
    ahead, behind = ({row[1][1:]: row for row in rows if row[1][0] == side} for side in "<>")
    commit_id = default_tip
    while commit_id in behind and len(behind[commit_id]) > 2:
        commit_id = behind[commit_id][2]
    if commit_id == tip or commit_id in behind:
        return False  # The default branch continues `ref`, or is unrelated to it.
    # Only `develop` is trusted by name. A branch named `dev` may be one person's topic branch.
    if get_branch_name(ref) != "develop" and not behind and all(len(row) < 4 for row in ahead.values()):
        return False
    tip_date = next((int(row[0]) for row in rows if row[1][1:] == tip), 0)
    unmerged_dates = [int(row[0]) for row in behind.values() if len(row) < 4]
    if get_branch_name(ref) != "develop" and len(unmerged_dates) == len(behind) > 0:
        return False
    later_count = sum(date > tip_date for date in unmerged_dates)
    return later_count <= MAX_LATER_COMMITS and len(unmerged_dates) <= max(len(ahead), MAX_UNMERGED_COMMITS)
