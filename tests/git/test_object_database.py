import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from foreshock.git import diff_stream
from foreshock.git.command import GitError
from foreshock.git.diff_stream import diff_staged, stream_diffs
from foreshock.git.object_database import MissingObjectError, ObjectDatabase
from foreshock.git.repository import Repository

FILES = {f"file{index}": f"{index}\n".encode() * (1 + 5000 * index) for index in range(8)}
MAILMAP = b"<mapped@example.com> <ada@example.com>\n"


@pytest.fixture
def repository(repo_builder):
    repo_builder.commit("Add", FILES)
    with closing(Repository.open(repo_builder.path)) as repository:
        yield repository


def get_author_email(objects, commit_id):
    return objects.read_commits([commit_id])[0].author_email


def test_concurrent_reads_return_the_requested_blobs(repository):
    blob_ids = repository.objects.list_files(repository.resolve_commit("HEAD"))
    paths = [*FILES] * 50
    with ThreadPoolExecutor(8) as executor:
        contents = list(executor.map(repository.objects.read_blob, [blob_ids[path] for path in paths]))
    assert contents == [FILES[path] for path in paths]


def test_read_blob_raises_for_missing_blob(repository):
    assert repository.objects.read_object("1" * 40) is None
    with pytest.raises(MissingObjectError, match="1" * 40):
        repository.objects.read_blob("1" * 40)


def test_mailmap_view_does_not_change_the_original(repository):
    head = repository.resolve_commit("HEAD")
    assert get_author_email(repository.with_mailmap(MAILMAP).objects, head) == "mapped@example.com"
    assert get_author_email(repository.objects, head) == "ada@example.com"


def test_pickled_spec_reopens_database_with_its_mailmap(repository):
    head = repository.resolve_commit("HEAD")
    serialized_spec = pickle.dumps(repository.objects.with_mailmap(MAILMAP).spec)
    repository.close()
    with ObjectDatabase(pickle.loads(serialized_spec)) as objects:
        assert objects.read_object(f"{head}:file0") == FILES["file0"]
        assert get_author_email(objects, head) == "mapped@example.com"
        git_directory = objects.git_directory
    assert not git_directory.exists()


@pytest.mark.parametrize("error", [GitError("log", b"fatal", 128), MissingObjectError("1" * 40)])
def test_git_errors_round_trip_through_pickle(error):
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), str(restored)) == (type(error), str(error))


def test_clear_ref_cache_exposes_new_commits(repository, repo_builder):
    old_id, _ = repository.refs["refs/heads/main"]
    new_id = repo_builder.commit("Next")
    assert repository.refs["refs/heads/main"][0] == old_id
    repository.clear_ref_cache()
    assert repository.refs["refs/heads/main"][0] == new_id


def test_concurrent_staged_diffs_each_use_their_index(repository, repo_builder, tmp_path):
    head, index_files = repo_builder.get_head(), {}
    for path in ("first", "second"):
        repo_builder.stage({path: "new\n"})
        index_files[path] = repository.index_file.copy(tmp_path / path)
        repo_builder.run_git("reset", "-q", "--hard")

    def list_staged_paths(path):
        return [diff.path for diff in diff_staged(repository.objects, index_files[path], head)]

    paths = [*index_files] * 10
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(list_staged_paths, paths)) == [[path] for path in paths]


@pytest.mark.parametrize("batch_size", [1, 2, 3, 500])
def test_stream_diffs_preserves_order_and_skips_missing_blobs(
    repository, repo_builder, monkeypatch, batch_size
):
    monkeypatch.setattr(diff_stream, "DIFF_BATCH_SIZE", batch_size)
    monkeypatch.setattr(diff_stream, "LISTING_BATCH_SIZE", 2)
    ids = [repo_builder.commit("Add", {f"new{index}": f"line {index}\n"}) for index in range(5)]
    blob_id = repo_builder.run_git("rev-parse", "HEAD:new2")
    (repo_builder.path / ".git/objects" / blob_id[:2] / blob_id[2:]).unlink()
    diffs = [
        diff for (diff,) in stream_diffs(repository.objects, ids, repository.objects.read_parent_map(ids))
    ]
    assert [diff.path for diff in diffs] == [f"new{index}" for index in range(5)]
    assert [diff.missing_blobs for diff in diffs] == [(), (), (blob_id,), (), ()]
    assert [len(diff.hunks) for diff in diffs] == [1, 1, 0, 1, 1]
