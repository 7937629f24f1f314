"""Model files detect corruption."""

import numpy as np
import pytest

from foreshock.errors import ForeshockError
from foreshock.models.base import State
from foreshock.models.serialization import load_model_file, serialize_state

ARRAYS = {"first/weights": np.linspace(1, 2, 2000, dtype=np.float32), "second/bias": np.arange(1, 9)}
FACTS = {"threshold": 0.25, "columns": ("churn", "files"), "members": {"abc": 1}}


def load_content(path, content):
    path.write_bytes(content)
    return load_model_file(path, lambda state: state, "")


def test_an_intact_file_loads(tmp_path):
    state = load_content(tmp_path / "model", serialize_state(State(ARRAYS, FACTS)))
    assert state.facts == {**FACTS, "columns": ["churn", "files"]}
    assert all(np.array_equal(state.arrays[name], array) for name, array in ARRAYS.items())


def test_a_zeroed_page_or_a_flipped_bit_is_an_error(tmp_path):
    content = serialize_state(State(ARRAYS, FACTS))
    header_size = 8 + len(content[8 : 8 + int.from_bytes(content[:8], "little")].rstrip())
    corruptions = [content[:start] + bytes(512) + content[start + 512 :] for start in range(0, 8192, 512)]
    for offset in [*range(header_size), *range(header_size + 8, len(content), 97)]:
        corruptions.append(content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :])
    for corrupt_content in corruptions:
        with pytest.raises(ForeshockError):
            load_content(tmp_path / "model", corrupt_content)
