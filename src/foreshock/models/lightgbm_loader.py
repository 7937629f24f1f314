"""Imports LightGBM, whose wheels do not include the OpenMP runtime that they link against."""

from types import ModuleType

from foreshock.errors import ForeshockError


def import_lightgbm() -> ModuleType:
    """Return the `lightgbm` module, or raise `ForeshockError` if its shared library cannot be loaded."""
    try:
        import lightgbm
    except OSError as error:
        raise ForeshockError(
            f"LightGBM cannot load a system library: {error}",
            "install OpenMP: `brew install libomp` on macOS, `apt-get install libgomp1` on Debian or Ubuntu, "
            "`apk add libgomp` on Alpine, `dnf install libgomp` on Fedora",
        ) from error
    return lightgbm
