"""Model files: safetensors with JSON metadata in the header. Loading a file executes no code from it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from foreshock.errors import ForeshockError
from foreshock.models.base import State
from foreshock.models.rows import FloatArray

FORMAT_VERSION = 2
"""Format 1 has no checksums."""
MAX_FILE_BYTES = 1 << 30


class InvalidModelError(ForeshockError):
    """A model file is unreadable or malformed."""


def serialize_state(state: State) -> bytes:
    """Return the content of a model file that stores `state`."""
    arrays = {name: np.array(array, order="C") for name, array in state.arrays.items()}
    header = {
        "format": FORMAT_VERSION,
        "facts": state.facts,
        "checksums": {name: _compute_checksum(array) for name, array in arrays.items()},
    }
    text = json.dumps(header)
    return save(arrays, {"foreshock": json.dumps({**header, "checksum": crc32(text.encode())})})


def load_model_file[Restored](
    path: Path, restore: Callable[[State], Restored], hint: str, prefix: str = ""
) -> Restored:
    """Read the file at `path` and return the result of `restore` on its state.

    Only arrays whose names start with `prefix` are read. If the file is unreadable or `restore` rejects
    it, raise InvalidModelError with `hint`.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("the file is larger than 1 GiB")
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["foreshock"])
            if header["format"] > FORMAT_VERSION:
                raise ForeshockError(f"{path} was written by a newer foreshock", "upgrade foreshock")
            names = (name for name in file.keys() if name.startswith(prefix))  # noqa: SIM118
            arrays = {name: file.get_tensor(name) for name in names}
        if header["format"] != 1 or "checksums" in header:
            _verify_checksums(header, arrays, prefix)
        return restore(State(arrays, header["facts"]))
    except (
        SafetensorError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InvalidModelError(f"{path} is not a usable model ({error!r})", hint) from error


def _compute_checksum(array: NDArray[Any]) -> int:
    return crc32(array.tobytes(), crc32(f"{array.dtype.str}{array.shape}".encode()))


def _verify_checksums(header: dict[str, Any], arrays: dict[str, NDArray[Any]], prefix: str) -> None:
    """Raise ValueError unless `header` is intact and `arrays` match its checksums under `prefix`."""
    if header.pop("checksum") != crc32(json.dumps(header).encode()):
        raise ValueError("its header fails the checksum")
    expected = {name: checksum for name, checksum in header["checksums"].items() if name.startswith(prefix)}
    if expected != {name: _compute_checksum(array) for name, array in arrays.items()}:
        raise ValueError("an array fails its checksum")


def require_finite(array: object, *shape: int) -> FloatArray:
    """Return `array` as float64. Raise ValueError unless it has `shape` and only finite values."""
    values = np.asarray(array, np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"expected finite numbers with shape {shape}")
    return values
