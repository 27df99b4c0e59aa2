"""Finds each signal's row for a call."""

from collections.abc import Mapping
from dataclasses import dataclass

from rsta.config.signals import Signal
from rsta.core.inventory import Candidate
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.files.tables import column_name
from rsta.signals.files import FileSignal

MAX_KEYS = 100
_UNKNOWN = object()


@dataclass(frozen=True, slots=True)
class _Joined:
    signal: Signal
    provider: FileSignal


class Signals:
    def __init__(self, declared: Mapping[str, Signal], providers: Mapping[str, FileSignal]) -> None:
        self._joined = {name: _Joined(signal, providers[name]) for name, signal in declared.items()}

    def refresh(self) -> list[str]:
        """Warnings that an agent may see: they name a signal and never quote it."""
        warnings = []
        for name, joined in self._joined.items():
            joined.provider.refresh()
            if joined.provider.trouble:
                warnings.append(f"The signal {name} could not be reloaded; its last good copy is in use.")
            elif skipped := len(joined.provider.rows.skipped):
                warnings.append(f"The signal {name} has {skipped} unreadable rows.")
        return warnings

    def for_call(self, act: Candidate, tool: Tool, principal: JsonObject) -> JsonObject:
        """By name: a row, or a list of rows if the key is a list. A signal with no value is left out."""
        found: JsonObject = {}
        for name, joined in self._joined.items():
            key = _key(joined.signal, act, tool, principal)
            if key is _UNKNOWN or (isinstance(key, list) and len(key) > MAX_KEYS):
                continue
            rows = [_row(joined, one) for one in (key if isinstance(key, list) and key else [key])]
            if all(row is not None for row in rows):
                found[name] = rows if len(rows) > 1 else rows[0]
        return found


def _key(signal: Signal, act: Candidate, tool: Tool, principal: JsonObject) -> Json:
    """None if the call has no such key; unknown if it will have one that is still missing."""
    scope, _, name = (signal.by or f"any.{signal.key}").partition(".")
    if scope == "object":
        return act.object
    item = tool.definition if tool.kind == "item" else {}
    arguments = tool.with_defaults(act.parameters)
    places = {"args": [arguments], "item": [item], "principal": [principal], "any": [arguments, item]}[scope]
    for place in places:
        if (value := _field(place, name)) is not None:
            return value
    if scope in ("args", "any") and _field(act.missing, name) is not None:
        return _UNKNOWN
    if scope == "any" and (item or name in ("tool", "object")):
        return act.object
    return None


def _field(record: Mapping[str, Json], name: str) -> Json:
    if name in record:
        return record[name]
    wanted = column_name(name).replace("_", "")
    return next((value for key, value in record.items() if column_name(key).replace("_", "") == wanted), None)


def _row(joined: _Joined, key: Json) -> JsonObject | None:
    if isinstance(key, float) and key.is_integer():
        key = int(key)
    row = None if key is None or key == [] else joined.provider.lookup(str(key))
    default = joined.signal.default
    if row is None:
        return default
    return row | {name: value for name, value in (default or {}).items() if row.get(name) is None}
