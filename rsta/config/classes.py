"""Loads what a user names as `module:Class`."""

import inspect
import sys
from contextlib import redirect_stdout
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.values import digest, shorten


def load_class(name: str, folder: Path) -> Any:
    """From a file in `folder`, else from what is installed."""
    module_name, _, class_name = name.partition(":")
    try:
        module = _module(module_name, folder)
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == module_name
        suggestion = did_you_mean(module_name, (path.stem for path in folder.glob("*.py"))) if absent else ""
        raise ConfigError(f"{module_name} cannot be imported: {cause_of(error)}.{suggestion}") from None
    if not hasattr(module, class_name):
        raise ConfigError(f"{module_name} has no class {class_name}.{did_you_mean(class_name, dir(module))}")
    return getattr(module, class_name)


def load_plugin(name: str, folder: Path, method: str) -> Any:
    """An object of the class that `name` names. Raises ConfigError unless it has this method."""
    module_name, _, class_name = name.partition(":")
    if not (module_name and class_name):
        raise ConfigError(f"{name!r} names no class. Write module:Class, as in checks:ChecksFirst for checks.py.")
    with redirect_stdout(sys.stderr):  # on stdio, what it prints while loading would corrupt the stream
        return instance_of(load_class(name, folder), name, method)


def instance_of(plugin: Any, name: str, method: str) -> Any:
    """Makes a plug-in's class, without arguments. Raises ConfigError unless the object has this method."""
    try:
        made = plugin()
    except Exception as error:
        raise ConfigError(f"{name} cannot be made without arguments: {cause_of(error)}.") from None
    found = getattr(made, method, None)
    if not callable(found) or inspect.iscoroutinefunction(found):
        raise ConfigError(f"{name} needs the method `{method}`, which is not async. Add it.")
    return made


def cause_of(error: BaseException) -> str:
    """An exception's type and message, as one short line."""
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
