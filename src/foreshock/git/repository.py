"""Discovers a repository and resolves its refs. Objects are read through `ObjectDatabase`."""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from foreshock.errors import ForeshockError
from foreshock.git.command import GitError, GitRunner
from foreshock.git.object_database import ObjectDatabase, ObjectDatabaseSpec

READ_ONLY_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.devnull,
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
}
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
RELEASE_BRANCH = re.compile(
    r"(releases?|stable|maint(enance)?|support|unmaintained)($|/|[-_]?v?\d)|v?\d+(\.(\d+|x))+(-stable)?$"
)
_CACHED_REFS = ("refs", "current_branch")
_DISCOVERY_OPTIONS = (
    "--path-format=absolute",
    "--git-common-dir",
    *("--git-path", "objects"),
    *("--git-path", "index"),
    "--show-object-format",
    "--is-shallow-repository",
    "--is-bare-repository",
    "--git-dir",
    "--is-inside-work-tree",
    "--show-cdup",
)


@dataclass(frozen=True)
class Repository:
    """A local git repository, opened read-only."""

    git: GitRunner
    objects: ObjectDatabase
    common_dir: Path
    index_file: Path
    root: Path | None
    """The root of the work tree, or None if there is no work tree."""
    git_dir: Path
    is_bare: bool

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open the repository that contains the directory `path`. Reject a shallow clone."""
        directory = Path(path).resolve()
        if not directory.is_dir():
            raise ForeshockError(f"{path} is not a directory", "specify a git repository with -C")
        environment = {**os.environ, **READ_ONLY_ENVIRONMENT}
        GitRunner(directory, environment).check_version()
        if "GIT_DIR" not in environment or directory == Path.cwd():
            return cls._discover_repository(directory, environment)
        # A git hook's variables describe the hook's repository, which may not be the one at `path`.
        hook_repository = cls._discover_repository(Path.cwd(), environment)
        environment = {name: value for name, value in environment.items() if name not in HOOK_VARIABLES}
        requested_repository = cls._discover_repository(directory, environment)
        if hook_repository.common_dir != requested_repository.common_dir:
            return requested_repository
        environment = environment | {"GIT_INDEX_FILE": str(hook_repository.index_file)}
        return cls._discover_repository(directory, environment)

    @classmethod
    def _discover_repository(cls, directory: Path, environment: dict[str, str]) -> Self:
        git = GitRunner(directory, environment, ("core.fsmonitor=false", "core.warnAmbiguousRefs=false"))
        try:
            lines = os.fsdecode(git.run("rev-parse", *_DISCOVERY_OPTIONS)).split("\n")
        except GitError as error:
            if "not a git repository" not in error.stderr:
                raise ForeshockError(f"git cannot open {directory}: {error.stderr}") from error
            raise ForeshockError(
                f"{directory} is not a git repository", "run inside a repository, or specify one with -C"
            ) from error
        common_dir, object_dir, index_file, object_format, is_shallow, is_bare, git_dir, *rest = lines
        has_work_tree, path_to_root, *_ = rest
        if is_shallow == "true":
            raise ForeshockError(
                "the repository is a shallow clone, and blame needs the full history",
                "run `git fetch --unshallow`; in CI set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)",
            )
        root = (directory / path_to_root).resolve() if has_work_tree == "true" else None
        objects = ObjectDatabase(ObjectDatabaseSpec(Path(object_dir), object_format, git))
        return cls(git, objects, Path(common_dir), Path(index_file), root, Path(git_dir), is_bare == "true")

    def close(self) -> None:
        """Close the object database, which all `with_mailmap` views share."""
        self.objects.close()

    def with_mailmap(self, text: bytes) -> Self:
        """Return a view with a copy of the ref cache, whose `objects` apply the mailmap `text`."""
        view = replace(self, objects=self.objects.with_mailmap(text))
        view.__dict__.update({name: self.__dict__[name] for name in _CACHED_REFS if name in self.__dict__})
        return view

    @cached_property
    def refs(self) -> dict[str, tuple[str, str]]:
        """The commit id and symbolic target (or "") of each local and remote branch, by full ref name."""
        output = self.git.run(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
        )
        rows = (os.fsdecode(line).split(" ") for line in output.splitlines())
        return {name: (commit_id, target) for name, commit_id, target in rows}

    @cached_property
    def current_branch(self) -> str | None:
        """The full name of the checked-out branch, or None if HEAD is detached."""
        return self.git.query("symbolic-ref", "-q", "HEAD")

    def clear_ref_cache(self) -> None:
        """Discard `refs` and `current_branch`, so that the next access reads them from git."""
        for name in _CACHED_REFS:
            self.__dict__.pop(name, None)

    def find_commit(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if it names no single commit."""
        if revision == "HEAD" and self.current_branch in self.refs:
            revision = self.current_branch
        if revision.startswith("refs/") and revision in self.refs:
            return self.refs[revision][0]
        object_id = self.git.query("rev-parse", "-q", "--verify", "--end-of-options", revision)
        if not object_id or object_id.startswith("^"):
            return None
        return self.objects.resolve_commit_ids([object_id])[0]

    def resolve_commit(self, revision: str) -> str:
        """Return the id of the commit that `revision` names. Raise `ForeshockError` if there is none."""
        if commit_id := self.find_commit(revision):
            return commit_id
        if self.refs and revision == "HEAD":
            raise ForeshockError("the current branch has no commits", "create a commit first")
        if not self.refs and self.find_commit("HEAD") is None:
            raise ForeshockError("this repository has no commits", "create a commit first")
        raise ForeshockError(f"unknown revision {revision!r}", "specify a fetched commit, branch or tag")

    def list_branches_containing(self, commit_id: str) -> set[str]:
        """Return the full name of each local and remote branch that contains `commit_id`."""
        arguments = ("--format=%(refname)", "--contains", commit_id, "refs/heads", "refs/remotes")
        return set(os.fsdecode(self.git.run("for-each-ref", *arguments)).splitlines())

    def list_merge_heads(self) -> list[str]:
        """Return the commits that an unfinished `git merge` is merging into HEAD."""
        path = self.git_dir / "MERGE_HEAD"
        return path.read_text().split() if path.is_file() else []

    def get_remote_url(self) -> str | None:
        """Return the URL of the remote `origin`, or None if there is no such remote."""
        return self.git.query("remote", "get-url", "origin")

    def get_pending_identity(self) -> tuple[str, int | None]:
        """Return the author, as `Name <email>`, and the Unix time that git would give a new commit."""
        author = re.match(r".*>", self.git.query("var", "GIT_AUTHOR_IDENT") or "")
        timestamp = re.search(r"> (\d+)", self.git.query("var", "GIT_COMMITTER_IDENT") or "")
        return author[0] if author else "unknown <unknown>", int(timestamp[1]) if timestamp else None


def shorten_ref(ref: str) -> str:
    """Return `ref` as git displays it, such as `main` or `origin/main`."""
    return re.sub(r"^refs/(heads|remotes)/", "", ref)


def get_branch_name(ref: str) -> str:
    """Return `ref` without its `refs/heads/` or `refs/remotes/REMOTE/` prefix."""
    return re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref)
