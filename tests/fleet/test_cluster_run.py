"""Checks the results and reruns of a fleet run on a Dask cluster in which one worker is killed."""

import shutil
from types import SimpleNamespace

import polars as pl
import pytest

import foreshock
from browser import launch_chromium, open_page, read_sort_keys
from cli_runner import run_cli
from dask_clusters import find_cloning_worker, get_listen_addresses, read_summary, start_cluster
from defect_repos import build_defect_repo, make_resource
from foreshock.api.fleet import fleet


@pytest.fixture(scope="module")
def first_run(module_git_server, tmp_path_factory):
    server, directory = module_git_server, tmp_path_factory.mktemp("cluster")
    repositories = [build_defect_repo(server.directory / f"plant{seed}", seed=seed) for seed in range(3)]
    urls = [*map(server.publish_repository, repositories), server.get_url("<b>absent")]
    urls = server.move_credentials_to_netrc(urls)
    # The scheduler only forwards tasks, so it must work without foreshock.
    (directory / "blocked").mkdir()
    (directory / "blocked/foreshock.py").write_text("raise ImportError('not installed')\n")
    with start_cluster(directory, 2, PYTHONPATH=str(directory / "blocked")) as cluster:
        killed_workers = []

        def kill_first_cloning_worker(path):
            if not killed_workers and path.startswith("/plant2/") and path.endswith(".pack"):
                killed_workers.append(find_cloning_worker(cluster.workers, "plant2"))
                killed_workers[0].kill()

        server.on_request = kill_first_cloning_worker
        output_directory = directory / "out"
        result = run_cli(
            "fleet", *urls, "--out", output_directory, "--scheduler", cluster.address, "--verbose"
        )
        assert result.returncode == 0, result.stderr
        yield SimpleNamespace(
            directory=directory,
            output_directory=output_directory,
            repositories=repositories,
            urls=urls,
            cluster=cluster,
            killed_workers=killed_workers,
            result=result,
            rows=read_summary(output_directory),
        )


def test_a_killed_worker_does_not_fail_its_repository(first_run):
    assert first_run.killed_workers[0].wait() == -9
    assert [row["status"] for row in first_run.rows] == ["updated", "updated", "updated", "failed"]
    assert "absent" in first_run.rows[3]["error"]


def test_the_cluster_listens_only_on_loopback(first_run):
    live_workers = set(first_run.cluster.workers.values()) - set(first_run.killed_workers)
    assert get_listen_addresses(first_run.cluster.scheduler, *live_workers) == {"127.0.0.1"}


def test_results_equal_those_of_a_single_repository_run(first_run):
    row, output_directory = first_run.rows[2], first_run.output_directory
    project = foreshock.open(first_run.repositories[2].path, ref=row["tip"], jobs=1)
    assert row["auc"] == project.backtest().models[0].measures.auc
    for name in ("commits", "blocks", "links"):
        table = pl.read_parquet(output_directory / f"{name}.parquet").filter(repository=row["repository"])
        assert table.drop("repository").equals(project.table(name))
    predictions = pl.read_parquet(output_directory / "predictions.parquet").filter(level="commit")
    assert len(predictions) == sum(row["tested"] for row in first_run.rows[:3])


def test_a_rerun_processes_only_new_commits(first_run, module_git_server):
    # The other tests read the first run's output directory, so this one updates a copy.
    output_directory = shutil.copytree(first_run.output_directory, first_run.directory / "rerun")
    address = first_run.cluster.address
    module_git_server.requested_paths.clear()
    paths = (output_directory / "pool.safetensors", output_directory / "commits.parquet")
    modified_times = [path.stat().st_mtime_ns for path in paths]
    result = run_cli("fleet", *first_run.urls, "--out", output_directory, "--scheduler", address)
    assert "0 updated, 3 unchanged, 1 failed" in result.stdout
    assert not any("/objects/" in path for path in module_git_server.requested_paths)
    assert [path.stat().st_mtime_ns for path in paths] == modified_times

    new_commit = first_run.repositories[2].commit("Add one more", {"more.tf": make_resource("more", 3, 1)})
    module_git_server.publish_repository(first_run.repositories[2])
    fleet(first_run.urls, output_directory, scheduler=address)
    assert [row["new_commits"] for row in read_summary(output_directory)] == [0, 0, 1, None]
    assert new_commit in pl.read_parquet(output_directory / "commits.parquet")["commit"]


def test_the_pool_setting_loads_the_fleet_model(first_run, tmp_path):
    shutil.copy(first_run.output_directory / "pool.safetensors", tmp_path)
    repository = build_defect_repo(tmp_path / "new", 2, seed=9)
    default_risk = foreshock.open(repository.path).score().change.risk
    (repository.path / "foreshock.toml").write_text('pool = "../pool.safetensors"\n')
    assert foreshock.open(repository.path).score().change.risk != default_risk


def test_the_overview_page_sorts_rows_and_escapes_names(first_run):
    with launch_chromium() as browser, open_page(browser, first_run.output_directory / "index.html") as page:
        page.get_by_role("button", name="Commits").click()
        expected_counts = sorted((row["commits"] for row in first_run.rows[:3]), reverse=True)
        assert [int(key) for key in read_sort_keys(page.locator("table"), 5)] == expected_counts
        assert "<b>absent" in page.locator("#failed").inner_text()
