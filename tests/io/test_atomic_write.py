from concurrent.futures import ThreadPoolExecutor

import pytest

from foreshock.errors import ForeshockError
from foreshock.io.atomic_write import replace_atomically, write_atomically


def test_interrupted_write_preserves_old_file(tmp_path):
    path = tmp_path / "new-directory/file"
    write_atomically(path, b"old")

    def write_and_interrupt():
        with replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(b"partial")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_interrupt()
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_concurrent_writes_never_expose_partial_content(tmp_path):
    path, contents = tmp_path / "file", [bytes([index]) * 200_000 for index in range(16)]

    def write_and_read(content):
        write_atomically(path, content)
        return path.read_bytes()

    with ThreadPoolExecutor(8) as executor:
        assert set(executor.map(write_and_read, contents)) <= set(contents)


def test_write_error_contains_path_and_hint(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ForeshockError, match=r"cannot write .*child.*; use --out"):
        write_atomically(tmp_path / "file/child", b"", hint="use --out")
