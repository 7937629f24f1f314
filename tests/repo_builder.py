"""Builds real git repositories with fixed dates."""

import os
import subprocess
from pathlib import Path

START_TIMESTAMP = 1_600_000_000
SECONDS_PER_DAY = 86_400


class GitRepoBuilder:
    def __init__(self, path, branch="main", object_format="sha1"):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.timestamp = START_TIMESTAMP
        self.run_git("init", "-q", "-b", branch, f"--object-format={object_format}")

    def run_git(self, *arguments, author="Ada <ada@example.com>", date=None, stdin=None, check=True):
        """Run git with `arguments`, isolated from the user's configuration, and return its stdout."""
        name, _, email = author.rstrip(">").partition(" <")
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {
                f"GIT_{role}_NAME": name,
                f"GIT_{role}_EMAIL": email,
                f"GIT_{role}_DATE": f"@{self.timestamp if date is None else date} +0000",
            }
        process = subprocess.run(
            ["git", *arguments], cwd=self.path, env=environment, input=stdin, capture_output=True
        )
        assert not check or process.returncode == 0, process.stderr.decode()
        return os.fsdecode(process.stdout).strip()

    def write_files(self, files):
        """Write `files`, a mapping from path to text or bytes, to the work tree. None deletes the path."""
        for name, content in files.items():
            target = self.path / name
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.encode() if isinstance(content, str) else content)

    def stage(self, files):
        """Write `files` as `write_files` does, and add the whole work tree to the index."""
        self.write_files(files)
        self.run_git("add", "-A")

    def commit(self, message, files=None, days=1, **identity):
        """Commit `files` with `message`, `days` after the previous commit, and return the commit id."""
        self.timestamp += int(days * SECONDS_PER_DAY)
        self.stage(files or {})
        options = ("-q", "--allow-empty", "--allow-empty-message", "--no-verify", "-F", "-")
        self.run_git("commit", *options, stdin=os.fsencode(message), **identity)
        return self.get_head()

    def create_branch(self, name, start="HEAD"):
        self.run_git("checkout", "-q", "-b", name, start)

    def switch_branch(self, name):
        self.run_git("checkout", "-q", name)

    def merge(self, *branches, message="Merge"):
        self.timestamp += SECONDS_PER_DAY
        self.run_git("merge", "-q", "--no-ff", "--allow-unrelated-histories", "-m", message, *branches)
        return self.get_head()

    def get_head(self):
        return self.run_git("rev-parse", "HEAD")
