"""Converts option values without Pydantic, which Typer uses and which takes as long to import as NumPy."""

from pathlib import Path
from typing import Any


class FastConversionCommand:
    """A mixin for a Typer command or group. Parameters with a numeric range keep Typer's conversion."""

    def get_params(self, ctx: Any) -> list[Any]:
        """Return the parameters for `ctx`, each with an `_OptionConverter`.

        `get_runtime_param` is not a documented hook. If Typer drops it, only the start-up time changes.
        """
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "min", 0) is None and parameter.max is None:
                parameter.get_runtime_param = _OptionConverter
        return parameters


class _OptionConverter:
    """Converts a valid value with msgspec. Typer's own converter reports any other."""

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        """Return `value` as the type of the parameter `param` in the context `ctx`."""
        if value is None:
            return None
        import msgspec  # Not needed by `--help`.

        try:
            annotation = param.type_descriptor.validation_annotation
            return msgspec.convert(value, annotation, strict=False, dec_hook=_convert_path)
        except AttributeError, TypeError, ValueError:
            return type(param).get_runtime_param(param).coerce(value, param=param, ctx=ctx)


def _convert_path(annotation: type, value: Any) -> Path:
    if annotation is not Path:
        raise TypeError(f"cannot convert to {annotation}")
    return Path(value)
