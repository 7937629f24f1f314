"""Serializes result records as JSON."""

import json
from dataclasses import fields, is_dataclass

import msgspec


def render_json(record: object) -> str:
    """Serialize `record` as ASCII-only JSON, which is safe for any terminal and any path.

    Dataclass fields whose metadata sets "json" to False are omitted.
    """
    # A CI runner executes `##[command]` anywhere in its log.
    return json.dumps(record, indent=2, allow_nan=False, default=_to_builtins).replace("##[", "#\\u0023[")


def _to_builtins(value: object) -> object:
    if is_dataclass(value):
        return {
            field.name: getattr(value, field.name)
            for field in fields(value)
            if field.metadata.get("json", True)
        }
    return msgspec.to_builtins(value, enc_hook=str)


def render_json_document(record: object) -> str:
    """Serialize `record` like `render_json`, with a trailing newline."""
    return render_json(record) + "\n"
