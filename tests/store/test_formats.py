"""User data written by a released version must load completely. Mined history may be rebuilt.

Each `format-N.tar.xz` holds a git bundle, a store with saved models and reviews, a fleet output directory,
and `expected.json` with the predictions of the version that wrote them. Never regenerate an archive.
To add one for a new release, run `PYTHONPATH=tests python tests/store/test_formats.py N`.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pytest

import foreshock
from cli_runner import export_tables
from foreshock.api.fleet import fleet
from foreshock.fleet.messages import decode_sample, encode_sample
from foreshock.fleet.repository_specs import RepositorySpec
from foreshock.fleet.results import ResultDirectory
from foreshock.models.pretrained import load_submodel
from foreshock.models.serialization import load_model_file
from foreshock.store.reviews import Review, SyncCursor, load_reviews, open_review_store
from histories import generate_history

ARCHIVE_DIRECTORY = Path(__file__).parent
COMMIT_MODELS = "size churn random nb lr dt rf et lightgbm jit dbnjit deepjit".split()  # noqa: SIM905
SAVED_MODELS = [*[(name, "commit") for name in COMMIT_MODELS], ("lr", "block")]
DEEPJIT_SETTINGS = {"dimensions": 4, "filters": 4, "hidden": 8, "files": 2, "lines": 4, "epochs": 2}
PREDICTED_ROWS = np.arange(30, 50)
CURSOR = SyncCursor(complete_until=10.0, pass_started_at=30.0, pass_reached_at=20.0)
REVIEWS = [
    Review(
        number=7,
        created_at=1.0,
        approved_at=2.0,
        merged_at=3.0,
        landed_as="a" * 40,
        iterations=2,
        comments=5,
        author="1",
        reviewers=frozenset(["2"]),
    ),
    Review(
        number=8,
        created_at=4.0,
        approved_at=5.0,
        merged_at=6.0,
        landed_as="b" * 40,
        commits=("c" * 40,),
        messages=("0123456789abcdef",),
        iterations=1,
        comments=0,
        author="2",
        reviewers=frozenset(["1", "3"]),
    ),
]


@pytest.fixture(scope="module", params=sorted(ARCHIVE_DIRECTORY.glob("*.tar.xz")), ids=lambda path: path.name)
def archive(request, tmp_path_factory):
    """The unpacked archive, with its bundle cloned to `repository`."""
    directory = tmp_path_factory.mktemp("archive")
    shutil.unpack_archive(request.param, directory, filter="data")
    clone_command = ["git", "clone", "--quiet", "--branch=main", "repository.bundle", "repository"]
    subprocess.run(clone_command, cwd=directory, check=True)
    return directory


@pytest.fixture
def expected(archive):
    return json.loads((archive / "expected.json").read_text())


def read_state(path):
    return load_model_file(path, lambda state: state, hint="")


def assert_states_equal(actual, stored):
    assert json.loads(json.dumps(actual.facts)) == stored.facts
    assert actual.arrays.keys() == stored.arrays.keys()
    for name, array in stored.arrays.items():
        np.testing.assert_array_equal(actual.arrays[name], array, err_msg=name)


def test_history_exports_equal_those_of_a_new_store(archive, tmp_path):
    repository = archive / "repository"
    assert export_tables(repository, store=archive / "store") == export_tables(repository, store=tmp_path)


@pytest.mark.parametrize(("name", "level"), SAVED_MODELS)
def test_saved_model_keeps_its_parameters_and_predictions(archive, expected, name, level):
    if name == "deepjit":
        pytest.importorskip("torch")
    path = archive / "store" / "models" / f"{name}.{level}.safetensors"
    content, inputs = path.read_bytes(), expected["inputs"][level]

    def check_model(snapshot):
        trained = snapshot.saved_models.load_model(name, level)
        assert_states_equal(trained.to_state(), read_state(path))
        # The feature values come from the archive, so a change to a feature does not affect this test.
        rows = replace(
            snapshot.datasets.get_dataset(level).rows.take(PREDICTED_ROWS),
            columns=tuple(inputs["columns"]),
            values=np.array(inputs["values"], np.float32),
        )
        np.testing.assert_allclose(
            trained.model.predict(rows), expected["models"][f"{name}.{level}"], atol=1e-5
        )

    foreshock.open(archive / "repository", store=archive / "store").run(check_model)
    assert path.read_bytes() == content


def test_score_uses_the_saved_model(archive):
    assessment = foreshock.open(archive / "repository", store=archive / "store").score("HEAD~1", model="lr")
    assert 0 < assessment.change.risk < 1
    assert any("training set" in note for note in assessment.notes)


def test_fleet_pool_keeps_its_predictions(archive, expected):
    assert expected["pool"]
    for fit in expected["pool"]:
        root_commit_ids = frozenset(fit["root_commit_ids"])
        submodel = load_submodel(fit["submodel"], root_commit_ids, archive / "fleet" / "pool.safetensors")
        log_odds = submodel.predict_log_odds(submodel.columns, submodel.deciles)
        np.testing.assert_allclose(log_odds, fit["log_odds"], atol=1e-5)
        np.testing.assert_allclose(submodel.prior_risks, fit["prior_risks"])


def test_fleet_results_keep_their_manifests_and_samples(archive):
    results = ResultDirectory(archive / "fleet")
    manifest_paths = list(results.parts_directory.glob("*/receipt.json"))
    assert len(manifest_paths) == 2
    for path in manifest_paths:
        manifest = results.read_manifest(RepositorySpec(name="", key=path.parent.name, location=""))
        assert json.loads(msgspec.json.encode(manifest)) == json.loads(path.read_text())[0]
        sample_state = read_state(path.with_name("sample.safetensors"))
        assert_states_equal(encode_sample(decode_sample(sample_state)), sample_state)


def test_review_database_keeps_its_reviews_and_cursor(archive):
    foreshock.open(archive / "repository", store=archive / "store").mine()
    assert load_reviews(archive / "store") == REVIEWS
    with open_review_store(archive / "store") as review_store:
        assert review_store.get_cursor("host") == CURSOR


def collect_predictions(snapshot, pool_path):
    """Return the content of `expected.json` for the models of `snapshot` and the pool at `pool_path`."""
    rows = {
        level: snapshot.datasets.get_dataset(level).rows.take(PREDICTED_ROWS) for _, level in SAVED_MODELS
    }
    pool_fits = []
    for name in read_state(pool_path).facts["columns"]:
        submodel = load_submodel(name, frozenset(), pool_path)
        log_odds = submodel.predict_log_odds(submodel.columns, submodel.deciles)
        pool_fits.append(
            {
                "submodel": name,
                "root_commit_ids": [],
                "log_odds": log_odds.tolist(),
                "prior_risks": submodel.prior_risks.tolist(),
            }
        )
    return {
        "inputs": {
            level: {"columns": table.columns, "values": table.values.tolist()}
            for level, table in rows.items()
        },
        "models": {
            f"{name}.{level}": snapshot.saved_models.load_model(name, level)
            .model.predict(rows[level])
            .tolist()
            for name, level in SAVED_MODELS
        },
        "pool": pool_fits,
    }


def write_archive(archive_name, work_directory):
    """Write the archive `archive_name` with the installed version, building it in `work_directory`."""
    directory = work_directory / "archive"
    repo_builder = generate_history(work_directory / "project", 5, 300)
    generate_history(work_directory / "second", 6, 200)
    fleet(["project", "second"], directory / "fleet", folder=work_directory, store=work_directory / "cache")
    repo_builder.run_git("bundle", "create", str(directory / "repository.bundle"), "main")
    project = foreshock.open(repo_builder.path, store=directory / "store")
    for name, level in SAVED_MODELS:
        project.train(name, level=level, settings=DEEPJIT_SETTINGS if name == "deepjit" else {})
    with open_review_store(directory / "store") as review_store:
        for review in REVIEWS:
            review_store.save_progress("host", CURSOR, review)
    predictions = project.run(
        lambda snapshot: collect_predictions(snapshot, directory / "fleet/pool.safetensors")
    )
    (directory / "expected.json").write_text(json.dumps(predictions))
    shutil.make_archive(str(ARCHIVE_DIRECTORY / archive_name), "xztar", directory)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        write_archive(f"format-{int(sys.argv[1])}", Path(temporary_directory))
