"""Stages the work tree into a private index and object directory.

git runs in a temporary git directory that receives only the settings below, so it knows no filter, hook or
file system monitor of the repository, and it writes nothing there.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from foreshock.errors import ForeshockError
from foreshock.git.command import GitRunner
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import MAX_FILE_BYTES, DiffSkipReason, decode_path, encode_path
from foreshock.git.repository import Repository

MAX_UNTRACKED_FILES = 10_000
MAX_EDITED_BYTES = 256 << 20
PATHSPEC_BATCH_SIZE = 200
_LIMIT_HINT = "list what is not part of the change in .gitignore, or pass --committed"
_SETTING_PATTERN = (
    r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|trustctime|checkstat"
    r"|sparsecheckout|excludesfile|attributesfile)$|^filter\..*\.(clean|process)$"
)
_CACHED_STAT = re.compile(rb"([^\0]+)\0  ctime: .*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+).*\n")


@dataclass(frozen=True)
class PendingTree:
    """The files of `index_file`, whose blobs are in `objects`."""

    objects: ObjectDatabase
    index_file: Path
    unread_files: dict[str, str] = field(default_factory=dict)
    """Why each edited path that the index does not reflect was not read."""

    def list_files(self) -> dict[str, str]:
        """Return the blob id of each regular file, by path."""
        with ObjectDatabase(self.objects.spec) as objects:
            entries = _list_entries(_copy_index(objects.git, self.index_file))
        return {path: blob for path, (mode, blob) in entries.items() if mode.startswith("100")}

    def read_blobs(self, blob_ids: Sequence[str]) -> Iterable[bytes | None]:
        """Return the content of each of `blob_ids`, or None where it is missing."""
        return self.objects.read_objects(blob_ids)


@contextmanager
def stage_work_tree(repository: Repository, excluded_paths: Collection[Path] = ()) -> Iterator[PendingTree]:
    """Yield the index that `git add --all` would leave, without untracked files under `excluded_paths`."""
    root, spec = repository.root, repository.objects.spec
    assert root is not None
    with (
        TemporaryDirectory(prefix="foreshock-") as object_directory,
        ObjectDatabase(replace(spec, object_directory=Path(object_directory))) as objects,
    ):
        alternates = Path(object_directory, "info", "alternates")
        alternates.parent.mkdir()
        alternates.write_bytes(os.fsencode(spec.object_directory) + b"\n")
        settings, filter_names = _read_settings(repository)
        sandbox = objects.git
        (sandbox.directory / "info").mkdir()
        for name in ("exclude", "attributes"):
            with suppress(OSError):
                shutil.copyfile(repository.common_dir / "info" / name, sandbox.directory / "info" / name)
        base_git = GitRunner(root, {**sandbox.environment, "GIT_WORK_TREE": str(root)}, settings)
        git = _copy_index(base_git, repository.index_file)
        paths = _list_edited_paths(git, excluded_paths)
        filtered_paths = _find_filtered_paths(git, paths, filter_names)
        unread_files = dict.fromkeys(
            _select_touched_paths(git, filtered_paths), "stored through a git filter"
        )
        paths = [path for path in paths if path not in filtered_paths]
        unread_files |= _find_unreadable_files(root, paths)
        if paths := [path for path in paths if path not in unread_files]:
            # Writing an object that the repository has would update its modification time there, so the
            # first pass only computes ids, and the second writes the missing objects.
            _update_index(git, paths, "--info-only")
            entries = _list_entries(git)
            blobs = {path: entries[path][1] for path in paths if path in entries}
            missing_blobs = objects.find_missing(set(blobs.values()))
            new_paths = {blob: path for path, blob in blobs.items() if blob in missing_blobs}
            _update_index(_copy_index(base_git, repository.index_file, "scratch"), [*new_paths.values()])
        yield PendingTree(objects, sandbox.directory / "index", unread_files)


def _read_settings(repository: Repository) -> tuple[tuple[str, ...], set[str]]:
    """Return the `name=value` settings that determine a file's staged content, and the filters' names."""
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git"
    values = {
        "core.excludesfile": str(config_home / "ignore"),
        "core.attributesfile": str(config_home / "attributes"),
    }
    output = repository.git.query("config", "-z", "--get-regexp", _SETTING_PATTERN) or ""
    for record in filter(None, output.split("\0")):
        name, separator, value = record.partition("\n")
        values[name] = value if separator else "true"
    settings = [
        f"{name}={os.path.expanduser(value)}" for name, value in values.items() if name[:5] == "core."
    ]
    filter_names = {name[7:].rpartition(".")[0] for name in values if name[:7] == "filter." and values[name]}
    return (*settings, "core.bare=false", "core.splitIndex=false", "core.safecrlf=false"), filter_names


def _copy_index(git: GitRunner, index_file: Path, name: str = "index") -> GitRunner:
    """Copy `index_file` to `name` in the git directory of `git`, and return a runner that uses the copy."""
    git_directory = Path(git.environment["GIT_DIR"])
    for shared_index in index_file.parent.glob("sharedindex.*"):
        shutil.copyfile(shared_index, git_directory / shared_index.name)
    if index_file.exists():
        # git compares the index's modification time with each file's to detect same-second edits.
        shutil.copy2(index_file, git_directory / name)
    return replace(git, environment={**git.environment, "GIT_INDEX_FILE": str(git_directory / name)})


def _list_edited_paths(git: GitRunner, excluded_paths: Collection[Path]) -> list[str]:
    """Return the tracked paths that may differ from the index, then the untracked ones."""
    output = git.run("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
    records = decode_path(output).split("\0")[:-1]
    tracked_paths = list({record[2:]: None for record in records if record[0] != "?"})
    if tracked_paths and git.run("ls-files", "--unmerged"):
        raise ForeshockError(
            "the index has unresolved conflicts", "resolve them and `git add` the files, or pass --committed"
        )
    prefixes = tuple(f"{path.resolve()}{os.sep}" for path in excluded_paths)
    untracked_paths = [
        record[2:]
        for record in records
        if record[0] == "?" and not f"{git.directory / record[2:]}{os.sep}".startswith(prefixes)
    ]
    if len(untracked_paths) > MAX_UNTRACKED_FILES:
        raise ForeshockError(
            f"the work tree has {len(untracked_paths):,} untracked files, "
            f"which exceeds the limit of {MAX_UNTRACKED_FILES:,}",
            _LIMIT_HINT,
        )
    return tracked_paths + [path for path in untracked_paths if not _is_output_file(git.directory / path)]


def _is_output_file(path: Path) -> bool:
    """Return whether standard output or standard error is redirected to `path`."""
    with suppress(OSError):
        return any(os.path.samestat(path.lstat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _find_filtered_paths(git: GitRunner, paths: list[str], filter_names: set[str]) -> set[str]:
    """Return the regular files among `paths` that git would pass through one of `filter_names`."""
    if not paths or not filter_names:
        return set()
    fields = decode_path(git.run("check-attr", "-z", "--stdin", "filter", stdin=_encode_paths(paths))).split(
        "\0"
    )
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return {path for path, name in pairs if name in filter_names and (git.directory / path).is_file()}


def _select_touched_paths(git: GitRunner, paths: set[str]) -> list[str]:
    """Return the `paths` whose size or modification time differs from the index's record.

    Without its filter, git cannot compare a file's content, so it also reports files that are unchanged.
    """
    cached_stats = {}
    for batch in batched(paths, PATHSPEC_BATCH_SIZE, strict=False):
        output = git.run("--literal-pathspecs", "ls-files", "-z", "--debug", "--", *batch)
        for raw_path, seconds, nanoseconds, size in _CACHED_STAT.findall(output):
            cached_stats[decode_path(raw_path)] = int(seconds) * 10**9 + int(nanoseconds), int(size)
    stats = {path: (git.directory / path).lstat() for path in sorted(paths)}
    return [
        path for path, stat in stats.items() if cached_stats.get(path) != (stat.st_mtime_ns, stat.st_size)
    ]


def _find_unreadable_files(root: Path, paths: list[str]) -> dict[str, str]:
    """Return the reason for each of `paths` that must not be hashed."""
    reasons, total_bytes = {}, 0
    for path in paths:
        file = root / path
        if path.endswith("/"):
            reasons[path] = "another git repository"
        elif file.is_symlink() or not file.is_file():
            continue
        elif (size := file.stat().st_size) > MAX_FILE_BYTES:
            reasons[path] = DiffSkipReason.BINARY.value
        elif not os.access(file, os.R_OK):
            reasons[path] = "no permission to read it"
        else:
            total_bytes += size
    if total_bytes > MAX_EDITED_BYTES:
        raise ForeshockError(f"the uncommitted files exceed {MAX_EDITED_BYTES >> 20} MiB", _LIMIT_HINT)
    return reasons


def _update_index(git: GitRunner, paths: list[str], *options: str) -> None:
    arguments = ("update-index", "--add", "--remove", "--replace", *options, "-z", "--stdin")
    git.run(*arguments, stdin=_encode_paths(paths))


def _list_entries(git: GitRunner) -> dict[str, tuple[str, str]]:
    """Return the mode and object id of each entry of the index of `git`, by path."""
    records = (
        record.partition("\t") for record in decode_path(git.run("ls-files", "-z", "-s")).split("\0")[:-1]
    )
    return {path: (metadata[:6], metadata[7:-2]) for metadata, _, path in records}


def _encode_paths(paths: list[str]) -> bytes:
    return b"".join(encode_path(path) + b"\0" for path in paths)
