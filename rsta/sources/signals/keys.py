"""Finds in a call the value that a signal is looked up by."""

from collections.abc import Mapping

from rsta.config.signals import Signal
from rsta.core.inventory import Candidate
from rsta.core.spelling import folded_name
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.sources.signals.sources import AWAITED, UNAVAILABLE
from rsta.sources.tables.cells import as_text

MAX_KEYS = 100
_EVERY_RECORD_HAS = ("id", "name", "key", "tool", "object")


def keys_of(signal: Signal, act: Candidate, tool: Tool, principal: JsonObject) -> list[str] | str:
    """No keys if the call has no such value; AWAITED or UNAVAILABLE if it has one that cannot be told."""
    scope, *path = signal.by.split(".") if signal.by else ("any", signal.key or "")
    if scope == "object":
        return [act.object or ""]
    item = act.item
    arguments = tool.with_defaults(act.parameters)
    places = {"args": [arguments], "item": [item], "principal": [principal], "any": [arguments, item]}[scope]
    for place in places:
        # Without `by`, the key is that argument wherever it stands: in a line of an order too.
        nested = scope == "any" and place is arguments and path[0] not in _EVERY_RECORD_HAS
        if values := _anywhere(place, path) if nested else _values(place, path):
            if len(values) > MAX_KEYS or any(isinstance(value, dict) for value in values):
                return UNAVAILABLE
            return list(dict.fromkeys(as_text(value) or "" for value in values))
    if scope in ("args", "any") and _fields(act.missing, path[0]):
        return AWAITED
    if scope == "any" and path[0] in ("tool", "object"):
        return [(path[0] == "tool" and act.tool) or act.object or ""]
    if scope == "any" and item:
        return [str(item["id"])]
    # Leaving out who is asking must not earn the default.
    return UNAVAILABLE if scope == "principal" else []


def _values(value: Json, path: list[str]) -> list[Json]:
    """Lists are walked through, so `lines.sku` is the sku of every line."""
    if isinstance(value, list):
        return [found for element in value for found in _values(element, path)]
    if not path:
        return [] if value is None else [value]
    return _values(_fields(value, path[0]), path[1:]) if isinstance(value, dict) else []


def _anywhere(value: Json, path: list[str]) -> list[Json]:
    if isinstance(value, list):
        return [found for element in value for found in _anywhere(element, path)]
    if not isinstance(value, dict):
        return []
    others = [inner for name, inner in value.items() if not is_named(name, path[0])]
    return [*_values(value, path), *_anywhere(others, path)]


def _fields(record: Mapping[str, Json], name: str) -> list[Json]:
    """Under any spelling, and in the plural. All of them, so that an extra argument cannot hide the real one."""
    return [value for key, value in record.items() if is_named(key, name)]


def is_named(key: str, name: str) -> bool:
    """Whether a key is this name or its plural, in any spelling."""
    return folded_name(key) in (folded_name(name), f"{folded_name(name)}s")
