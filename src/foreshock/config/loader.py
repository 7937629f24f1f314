"""Parses and validates `foreshock.toml`."""

import re
import tomllib
import warnings
from threading import Lock
from typing import Any

import msgspec

from foreshock.config.settings import Settings
from foreshock.errors import ForeshockError, make_unknown_name_error

MAX_BYTES = 1 << 20
_DOCS_HINT = "docs/reference/configuration.md lists the settings"
# `catch_warnings` replaces process-wide filters, and overlapping calls would restore the wrong ones.
_WARNING_FILTER_LOCK = Lock()


def parse_settings(text: bytes, source: str) -> Settings:
    """Parse and validate the TOML content `text`. `source` is the file name for error messages."""
    if len(text) > MAX_BYTES:
        raise ForeshockError(f"{source} is larger than {MAX_BYTES >> 20} MiB", "check the path")
    try:
        document = tomllib.loads(text.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ForeshockError(f"{source} is not UTF-8 text", "save it as UTF-8") from error
    except ValueError as error:
        raise ForeshockError(f"{source} is not valid TOML: {error}", _get_syntax_hint(str(error))) from error
    except RecursionError as error:
        raise ForeshockError(f"{source} is nested too deeply", _DOCS_HINT) from error
    try:
        settings = msgspec.convert(_normalize_table(document, Settings, source), Settings, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace(" | null", "")
        raise ForeshockError(f"{source}: {cause}", _DOCS_HINT) from error
    _validate_fix_settings(settings, source)
    return settings


def _get_syntax_hint(message: str) -> str:
    if "escape" in message.lower():
        return r"put regular expressions and Windows paths in single quotes, as in '\bfix'"
    return 'write settings as name = "value", with straight quotes'


def _normalize_table(
    table: dict[str, Any], struct_type: type, source: str, prefix: str = ""
) -> dict[str, Any]:
    """Normalize the keys of `table` to the fields of `struct_type`, and wrap a single string in a list."""
    types = {field.name: field.type for field in msgspec.structs.fields(struct_type)}
    normalized: dict[str, Any] = {}
    for raw_key, value in table.items():
        key = raw_key.lower().replace("-", "_")
        if key not in types:
            error = make_unknown_name_error("setting", prefix + raw_key, _list_suggestions(key))
            raise ForeshockError(f"{source}: {error.cause}", error.hint)
        if key in normalized:
            raise ForeshockError(f"{source} sets {prefix + key!r} twice", "remove the duplicate")
        if isinstance(value, dict) and _is_section(types[key]):
            value = _normalize_table(value, types[key], source, f"{prefix}{key}.")
        elif isinstance(value, str) and types[key] == tuple[str, ...]:
            value = [value]
        normalized[key] = value
    return normalized


def _is_section(field_type: Any) -> bool:
    return hasattr(field_type, "__struct_fields__")


def _list_suggestions(key: str) -> list[str]:
    """Return suggestions for the unknown `key`, preferring the same name in another section."""
    names = _list_setting_names(Settings)
    return [name for name in names if name.rpartition(".")[2] == key] or names


def _list_setting_names(struct_type: type, prefix: str = "") -> list[str]:
    names = []
    for field in msgspec.structs.fields(struct_type):
        names.append(prefix + field.name)
        if _is_section(field.type):
            names += _list_setting_names(field.type, f"{prefix}{field.name}.")
    return names


def _validate_fix_settings(settings: Settings, source: str) -> None:
    fixes = settings.fixes
    for key in ("pattern", "extra_pattern", "ignore_pattern"):
        if (pattern := getattr(fixes, key)) is not None:
            _validate_pattern(pattern, f"{source}: fixes.{key}")
    for key in ("commits", "ignore_commits"):
        for commit in getattr(fixes, key):
            if not re.fullmatch("[0-9a-fA-F]{7,64}", commit):
                raise ForeshockError(
                    f"{source}: fixes.{key} contains {commit!r}, which is not a commit id",
                    "use at least 7 hexadecimal digits, as `git rev-parse` prints them",
                )


def _validate_pattern(pattern: str, location: str) -> None:
    # TOML reads "\b" as a backspace, which would silently match nothing.
    if "\b" in pattern:
        raise ForeshockError(f"{location} contains a backspace", r"write '\b' in single quotes")
    if not pattern:
        raise ForeshockError(f"{location} is empty, and would match every message", "remove it")
    try:
        # Python only warns about `[[:digit:]]`, and compiles it with a different meaning.
        with _WARNING_FILTER_LOCK, warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        raise ForeshockError(
            f"{location} is not a regular expression: {error}", "use the syntax of Python's `re` module"
        ) from error
