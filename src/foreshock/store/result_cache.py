"""Caches derived results in the store directory, one MessagePack file for each key."""

import os
import platform
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, get_origin

import msgspec
import numpy as np

from foreshock.errors import ForeshockError
from foreshock.io.atomic_write import write_atomically
from foreshock.store.directory import prune_directory

MAX_ENTRY_COUNT = 1000
MAX_TOTAL_BYTES = 64 << 20
LIBRARIES = ("foreshock", "numpy", "scipy", "scikit-learn", "lightgbm", "torch")
_DIGEST_SIZE = sha256().digest_size


@dataclass(frozen=True)
class ResultCache:
    """The least recently used results in `directory`. Threads and processes may share it."""

    directory: Path

    def get_or_compute[Value](
        self, value_type: type[Value], inputs: object, compute: Callable[[], Value]
    ) -> Value:
        """Return the `value_type` that is stored for `inputs`, or else store the result of `compute`.

        The `ascii` of `inputs` must identify everything that the value depends on, except foreshock's code
        and the libraries' versions. A damaged entry is a miss, and a failed write is ignored.
        """
        key = sha256(ascii((compute_code_fingerprint(), value_type, inputs)).encode()).digest()
        path = self.directory / f"{key.hex()[:32]}.msgpack"
        with suppress(OSError, msgspec.DecodeError):
            content = path.read_bytes()
            digest, payload = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
            if digest == sha256(key + payload).digest():
                with suppress(OSError):
                    os.utime(path)
                return msgspec.msgpack.decode(payload, type=value_type, dec_hook=_decode_value)
        value = compute()
        # MessagePack cannot hold a path that is not valid UTF-8.
        with suppress(UnicodeEncodeError, ForeshockError):
            payload = msgspec.msgpack.encode(value, enc_hook=_encode_value)
            if len(payload) < MAX_TOTAL_BYTES // 2:
                write_atomically(path, sha256(key + payload).digest() + payload)
                prune_directory(self.directory, MAX_ENTRY_COUNT, MAX_TOTAL_BYTES)
        return value


@cache
def compute_code_fingerprint() -> str:
    """Return a hash of the package's code and bundled models, and of the versions of its libraries."""
    digest = sha256(repr(get_library_versions()).encode())
    for directory, subdirectory_names, file_names in Path(__file__).parents[1].walk():
        subdirectory_names[:] = sorted(set(subdirectory_names) - {"__pycache__"})
        for name in sorted(file_names):
            digest.update((directory / name).read_bytes())
    return digest.hexdigest()


def get_library_versions() -> dict[str, str]:
    """Return the versions of Python and of the installed libraries that affect a model's predictions."""
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def _encode_value(value: Any) -> object:
    """Convert a NumPy scalar, a one-dimensional NumPy array or a Polars frame to MessagePack's types."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.tobytes()
    return value.write_ipc(None, compression="zstd").getvalue()


def _decode_value(value_type: Any, data: Any) -> object:
    if (get_origin(value_type) or value_type) is np.ndarray:
        return np.frombuffer(bytearray(data[1]), data[0])
    import polars as pl

    return pl.read_ipc(data)
