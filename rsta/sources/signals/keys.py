"""Finds in a call the value that a signal is looked up by."""

from collections.abc import Mapping
from functools import lru_cache

from rsta.config.signals import Signal
from rsta.core.inventory import Candidate
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.sources.signals.sources import AWAITED, UNAVAILABLE
from rsta.sources.tables.cells import as_text, column_name

MAX_KEYS = 100


def keys_of(signal: Signal, act: Candidate, tool: Tool, principal: JsonObject) -> list[str] | str:
    """No keys if the call has no such value; AWAITED or UNAVAILABLE if it has one that cannot be told."""
    scope, *path = signal.by.split(".") if signal.by else ("any", signal.key or "")
    if scope == "object":
        return [act.object or ""]
    item = act.item
    arguments = tool.with_defaults(act.parameters)
    places = {"args": [arguments], "item": [item], "principal": [principal], "any": [arguments, item]}[scope]
    for place in places:
        if values := _values(place, path):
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


def _fields(record: Mapping[str, Json], name: str) -> list[Json]:
    """Under any spelling, and in the plural. All of them, so that an extra argument cannot hide the real one."""
    return [value for key, value in record.items() if is_named(key, name)]


def is_named(key: str, name: str) -> bool:
    return _bare(key) in (_bare(name), f"{_bare(name)}s")


@lru_cache(maxsize=4_096)
def _bare(name: str) -> str:
    return column_name(name).replace("_", "")
