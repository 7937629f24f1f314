"""A temporary git directory that isolates git from the user's configuration.

The directory is empty, and shares only the repository's objects. git finds no configuration, attributes,
replace refs or remotes in it, so none of them can alter a result, run a program or start a fetch.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from threading import RLock

from foreshock.git.command import GitError, GitRunner
from foreshock.git.records import MAX_FILE_BYTES

INHERITED_VARIABLES = (
    "PATH",
    "SYSTEMROOT",
    "LD_LIBRARY_PATH",
    "GIT_EXEC_PATH",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
)
CONFIG_TEMPLATE = """[core]
repositoryformatversion = 1
bare = true
attributesFile = ""
bigFileThreshold = {max_file_bytes}
packedGitLimit = 96m
packedGitWindowSize = 8m
[extensions]
objectFormat = {object_format}
"""
CAT_FILE_SETTINGS = ("core.deltaBaseCacheLimit=32m", "core.packedGitLimit=48m")
"""Each mining worker keeps its `git cat-file` running, so these limits add to the peak memory."""
MALLOC_TUNABLES = "glibc.malloc.mmap_threshold=8388608:glibc.malloc.trim_threshold=33554432"
"""git allocates and frees a buffer per blob. By default glibc returns each to the kernel."""


class GitSandbox:
    """The temporary git directory for `object_directory`, and its `git cat-file` process. Thread-safe.

    Both are created on first use, including the first use after `close`.
    """

    def __init__(self, object_directory: Path, object_format: str) -> None:
        self._object_directory = object_directory
        self._object_format = object_format
        self._lock = RLock()
        self._directory: TemporaryDirectory[str] | None = None
        self._runners_by_mailmap: dict[bytes, GitRunner] = {}
        self._cat_file: Popen[bytes] | None = None

    def get_runner(self, mailmap: bytes = b"") -> GitRunner:
        """Return a runner in the temporary git directory that resolves authors through `mailmap`."""
        with self._lock:
            runners = self._runners_by_mailmap
            if not runners:
                runners[b""] = self._create_git_directory()
            if mailmap not in runners:
                file_name = f"mailmap-{len(runners)}"
                (runners[b""].directory / file_name).write_bytes(mailmap)
                runners[mailmap] = replace(runners[b""], settings=(f"mailmap.file={file_name}",))
            return runners[mailmap]

    def read_object(self, name: str) -> bytes | None:
        """Return the content of the object `name`, or None if it is missing or ambiguous."""
        with self._lock:
            if self._cat_file is None:
                runner = replace(self.get_runner(), settings=CAT_FILE_SETTINGS)
                self._cat_file = runner.start_process("cat-file", "--batch", stderr=DEVNULL)
            try:
                return _request_object(self._cat_file, name)
            except BaseException:
                # The next request would read the rest of this response as its header.
                self._stop_cat_file()
                raise

    def close(self) -> None:
        """Stop the `git cat-file` process and delete the temporary git directory."""
        with self._lock:
            self._stop_cat_file()
            self._runners_by_mailmap.clear()
            if self._directory is not None:
                self._directory.cleanup()
                self._directory = None

    def _create_git_directory(self) -> GitRunner:
        self._directory = TemporaryDirectory(prefix="foreshock-")
        directory = Path(self._directory.name)
        (directory / "refs").mkdir()
        (directory / "HEAD").write_text("ref: refs/heads/none\n")
        config = CONFIG_TEMPLATE.format(max_file_bytes=MAX_FILE_BYTES, object_format=self._object_format)
        (directory / "config").write_text(config)
        environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
        environment |= {
            "GIT_DIR": str(directory),
            "GIT_OBJECT_DIRECTORY": str(self._object_directory),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "HOME": str(directory),
            "LC_ALL": "C",
            "GLIBC_TUNABLES": MALLOC_TUNABLES,
        }
        return GitRunner(directory, environment)

    def _stop_cat_file(self) -> None:
        process, self._cat_file = self._cat_file, None
        if process is not None:
            with suppress(BrokenPipeError), process:
                process.kill()


def _request_object(cat_file: Popen[bytes], name: str) -> bytes | None:
    """Send `name` to the `git cat-file --batch` process `cat_file`, and read its response."""
    requests, responses = cat_file.stdin, cat_file.stdout
    assert requests is not None
    assert responses is not None
    try:
        os.write(requests.fileno(), f"{name}\n".encode())
    except BrokenPipeError as error:
        raise GitError("cat-file", b"", cat_file.wait()) from error
    size = responses.readline().rpartition(b" ")[2].strip()
    if size in (b"missing", b"ambiguous"):
        return None
    content = responses.read(int(size)) if size.isdigit() else b""
    if responses.read(1) != b"\n":
        raise GitError("cat-file", b"", cat_file.wait())
    return content
