import foreshock
from foreshock.git.object_database import MIN_BULK_READ_COUNT


def test_bulk_read_equals_single_reads(repo_builder):
    contents = [b"", b"no newline", b"\n\n", b"a blob 3\n\0\xff"]
    commit = repo_builder.commit("Add files", {f"{index}.tf": text for index, text in enumerate(contents)})

    def read_objects(snapshot):
        objects = snapshot.repository.objects
        ids = ["1" * 40, *objects.list_files(commit).values()]
        return objects.read_objects(ids), objects.read_objects(ids * MIN_BULK_READ_COUNT)

    expected = [None, *contents]
    assert foreshock.open(repo_builder.path).run(read_objects) == (expected, expected * MIN_BULK_READ_COUNT)
