"""Loading a custom model by `module:Class`."""

import pytest

from foreshock.models.registry import ModelSpec

MODEL_SOURCE = """
from typing import TYPE_CHECKING

from foreshock.models.baselines import SizeModel

if TYPE_CHECKING:
    import decimal
    from collections.abc import Sequence


class CustomModel(SizeModel):
    def __init__(self, *, seed: int = 0, depth: int = 3, extra: {annotation} = None) -> None:
        super().__init__(seed=seed)
"""


@pytest.mark.parametrize("annotation", ["Sequence", "Sequence[int] | None", "decimal.Decimal"])
def test_settings_resolve_with_type_checking_only_annotations(tmp_path, monkeypatch, annotation):
    (tmp_path / f"{tmp_path.name}.py").write_text(MODEL_SOURCE.format(annotation=annotation))
    monkeypatch.syspath_prepend(tmp_path)
    assert ModelSpec(f"{tmp_path.name}:CustomModel", {"depth": "5"}).resolve_settings() == {
        "depth": 5,
        "extra": None,
    }
