"""Reads the output of `terraform show -json` and `tofu show -json`.

Only addresses, actions and attribute names are decoded. A plan's values may be secrets.
"""

from pathlib import Path

import msgspec

from foreshock.errors import ForeshockError

MAX_PLAN_BYTES = 256 << 20
_HINT = "create it with `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`"


class PlannedActions(msgspec.Struct, frozen=True):
    actions: tuple[str, ...]
    replace_paths: tuple[tuple[str | int | float, ...], ...] | None = None


class ResourceChange(msgspec.Struct, frozen=True):
    address: str
    change: PlannedActions
    mode: str = "managed"
    previous_address: str | None = None
    action_reason: str | None = None
    deposed: str | None = None


class _Document(msgspec.Struct):
    format_version: str
    resource_changes: tuple[ResourceChange, ...] | None = None
    planned_values: msgspec.Raw = msgspec.Raw()
    errored: bool = False


class Plan(msgspec.Struct, frozen=True):
    path: Path
    resource_changes: tuple[ResourceChange, ...]


def read_plan(path: Path) -> Plan:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise ForeshockError(f"cannot read the plan {path}: {error.strerror}", _HINT) from error
    return parse_plan(content, path)


def parse_plan(content: bytes, path: Path) -> Plan:
    """Parse `content`, which was read from `path`. Raises `ForeshockError` unless it is a complete plan."""
    if len(content) > MAX_PLAN_BYTES:
        raise ForeshockError(
            f"the plan {path} is larger than {MAX_PLAN_BYTES >> 20} MiB",
            "reduce it with `jq '{format_version, resource_changes}'`",
        )
    if content.startswith(b"PK"):
        raise ForeshockError(f"{path} is a binary plan", f"convert it with `terraform show -json {path}`")
    try:
        document = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Document)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ForeshockError(f"{path} is not a plan in UTF-8 JSON ({error})", _HINT) from error
    if document.format_version.partition(".")[0] not in ("0", "1"):
        raise ForeshockError(
            f"the plan {path} has a format_version other than 0.x or 1.x", "upgrade foreshock"
        )
    if document.resource_changes is None and not document.planned_values:
        raise ForeshockError(f"{path} has no planned changes; it may be a state", _HINT)
    if document.errored:
        raise ForeshockError(
            f"the plan {path} is incomplete: planning failed", "fix its errors and plan again"
        )
    return Plan(path, document.resource_changes or ())
