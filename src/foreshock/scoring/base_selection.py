"""Selects the branch that the current branch started from."""

from foreshock.errors import ForeshockError
from foreshock.git.repository import RELEASE_BRANCH, get_branch_name
from foreshock.session.context import RepositoryContext
from foreshock.session.mainline import INTEGRATION_NAMES


def select_base(context: RepositoryContext, head: str) -> tuple[str, str] | None:
    """Return the name and commit id of the long-lived branch nearest to `head`, or None if there is none."""
    repository = context.repository
    candidates = _list_candidates(context, head)
    if not candidates:
        return None
    first_ref = next(iter(candidates))
    if head == candidates[first_ref]:
        return first_ref, head
    merge_base = repository.objects.find_merge_base(head, *set(candidates.values()))
    if merge_base is None:
        raise ForeshockError(
            f"this branch has no merge base with {get_branch_name(first_ref)}",
            "name the commit that it starts from with --base",
        )
    if merge_base == candidates[first_ref] or len(candidates) == 1:
        return first_ref, candidates[first_ref]
    containing_refs = repository.list_branches_containing(merge_base)
    for ref, commit_id in candidates.items():
        is_listed = ref in repository.refs
        if (
            ref in containing_refs
            if is_listed
            else repository.objects.find_merge_base(merge_base, commit_id) == merge_base
        ):
            return ref, commit_id
    return first_ref, candidates[first_ref]


def _list_candidates(context: RepositoryContext, head: str) -> dict[str, str]:
    """Return the commit id of each possible base of `head` by name, in order of preference."""
    repository = context.repository
    refs = {ref: commit_id for ref, (commit_id, target) in repository.refs.items() if not target}
    current_ref = repository.current_branch
    current_name = current_ref and get_branch_name(current_ref)
    shared_names = {get_branch_name(context.ref), get_branch_name(context.default_branch)}
    if current_name in shared_names:
        # On the mainline itself, the change is what has not been pushed.
        if get_branch_name(context.ref) == current_name and context.ref.startswith("refs/remotes/"):
            return {context.ref: context.tip}
        if context.ref in refs or context.ref == current_name:
            remote_ref = f"refs/remotes/origin/{current_name}"
            return {remote_ref: refs[remote_ref]} if remote_ref in refs else {}
    if context.ref == "HEAD":
        return {}
    candidates = {context.ref: context.tip}
    for ref in sorted(
        refs, key=lambda ref: (get_branch_name(ref) not in shared_names, ref.startswith("refs/heads/"))
    ):
        name = get_branch_name(ref)
        if name in shared_names:
            # A local copy at `head` holds the same unpushed commits as the current branch.
            is_candidate = ref.startswith("refs/remotes/") or refs[ref] != head
        else:
            is_current = name == current_name or (current_ref is None and refs[ref] == head)
            is_candidate = not is_current and (name in INTEGRATION_NAMES or bool(RELEASE_BRANCH.match(name)))
        if is_candidate and ref != current_ref:
            candidates[ref] = refs[ref]
    return candidates
