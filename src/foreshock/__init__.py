"""Tells you which part of a change is most likely to need a fix later, and why."""

from importlib import import_module
from typing import TYPE_CHECKING

from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock.api.project import Project, open
    from foreshock.models.base import Model
    from foreshock.models.rows import Labels, Rows
    from foreshock.scoring.records import Assessment

__all__ = ["Assessment", "ForeshockError", "Labels", "Model", "Project", "Rows", "open"]

# Imported on first use, so that `--help` need not load NumPy.
_MODULES_BY_NAME = {
    "Assessment": "scoring.records",
    "Labels": "models.rows",
    "Model": "models.base",
    "Project": "api.project",
    "Rows": "models.rows",
    "open": "api.project",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES_BY_NAME:
            raise AttributeError(f"module 'foreshock' has no attribute {name!r}")
        return getattr(import_module(f"foreshock.{_MODULES_BY_NAME[name]}"), name)
