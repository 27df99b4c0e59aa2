"""A signal from the operator's own class."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path

from rsta.config.classes import cause_of, load_class
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject, flaw
from rsta.sources.signals.lookups import BadRowError
from rsta.sources.tables.cells import to_cell


class OwnProvider:
    """Builds `module:Class`, and holds what it returns to plain JSON."""

    def __init__(self, name: str, options: JsonObject, folder: Path) -> None:
        provider = load_class(name, folder)
        try:
            self._provider = provider(**options)
        except Exception as error:
            raise ConfigError(f"{name} cannot be built from its `options`: {cause_of(error)}.") from None
        lookup = getattr(self._provider, "lookup", None)
        if not callable(lookup) or inspect.iscoroutinefunction(lookup):
            raise ConfigError(f"{name} needs a method `def lookup(self, key)`, which is not async.")

    def lookup(self, key: str) -> JsonObject | None:
        found = self._provider.lookup(key)
        if found is None:
            return None
        if not isinstance(found, Mapping):
            raise BadRowError(f"lookup returned a {type(found).__name__}. Return a dict, or None.")
        try:
            row: JsonObject = json.loads(json.dumps(dict(found), default=to_cell))
        except (ValueError, TypeError, RecursionError) as error:
            raise BadRowError(f"lookup returned what JSON cannot hold: {cause_of(error)}.") from None
        if problem := flaw(row):
            raise BadRowError(f"in what lookup returned, {problem}.")
        return row

    def close(self) -> None:
        if close := getattr(self._provider, "close", None):
            close()
