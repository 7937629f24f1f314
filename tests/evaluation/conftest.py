import random

import pytest

from defect_repos import make_resource
from foreshock.cli.main import main
from repo_builder import GitRepoBuilder


@pytest.fixture(scope="session")
def long_history_repo(tmp_path_factory):
    """Two and a half years of Terraform commits, in which long blocks are often fixed 12 days later."""
    repo_builder = GitRepoBuilder(tmp_path_factory.mktemp("long_history") / "project")
    rng = random.Random(0)
    authors = ("Ada <ada@example.com>", "Bo <bo@example.com>")
    for index in range(60):
        name, line_count = f"part{index}", rng.choice([2, 4, 8, 35, 40])
        defective = rng.random() < (0.7 if line_count > 30 else 0.1)
        files = {f"{name}.tf": make_resource(name, line_count, 0 if defective else 9)}
        repo_builder.commit(
            f"OPS-{index}: Add {name}", files, days=3 if defective else 15, author=authors[index % 2]
        )
        if defective:
            repo_builder.commit(
                f"Fix crash in {name}", {f"{name}.tf": make_resource(name, line_count, 9)}, days=12
            )
    return repo_builder


@pytest.fixture
def run_command(capsys):
    """A function that runs the CLI on a repository, and returns its exit code and output."""

    def run_main(repo_builder, *arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([*map(str, arguments), "-C", str(repo_builder.path), "--jobs", "1", "--quiet"])
        output = capsys.readouterr()
        return exit_info.value.code, output.out + output.err

    return run_main
