"""A signal from the operator's own class."""

import inspect
import json
import sys
from collections.abc import Mapping
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.values import JsonObject, digest, flaw, shorten
from rsta.files.cells import to_cell
from rsta.signals.lookups import BadRowError


class OwnProvider:
    """Builds `module:Class`, and holds what it returns to plain JSON."""

    def __init__(self, name: str, options: JsonObject, folder: Path) -> None:
        module_name, _, class_name = name.partition(":")
        try:
            module = _module(module_name, folder)
        except Exception as error:
            absent = isinstance(error, ModuleNotFoundError) and error.name == module_name
            suggestion = did_you_mean(module_name, (path.stem for path in folder.glob("*.py"))) if absent else ""
            raise ConfigError(f"{module_name} cannot be imported: {_cause(error)}.{suggestion}") from None
        if not hasattr(module, class_name):
            raise ConfigError(f"{module_name} has no class {class_name}.{did_you_mean(class_name, dir(module))}")
        try:
            self._provider = getattr(module, class_name)(**options)
        except Exception as error:
            raise ConfigError(f"{name} cannot be built from its `options`: {_cause(error)}.") from None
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
            raise BadRowError(f"lookup returned what JSON cannot hold: {_cause(error)}.") from None
        if problem := flaw(row):
            raise BadRowError(f"in what lookup returned, {problem}.")
        return row

    def close(self) -> None:
        if close := getattr(self._provider, "close", None):
            close()


def _cause(error: Exception) -> str:
    return shorten(f"{type(error).__name__}: {error}", 200).rstrip(".")


def _module(name: str, folder: Path) -> ModuleType:
    # Last, so that the operator's files cannot shadow a library that rsta imports later.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    invalidate_caches()
    path = folder / f"{name}.py"
    # A file beside rsta.yaml is what the operator means, even if an installed module has its name.
    spec = spec_from_file_location(f"{name}_{digest(str(path))[:8]}", path) if path.is_file() else None
    if spec is None or spec.loader is None:
        return import_module(name)
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
