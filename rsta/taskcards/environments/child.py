"""Runs one black-box world, and answers the bench's requests, each a line of JSON.

    python -P child.py NAME FOLDER

The interpreter need not have rsta or its packages, so this imports only the standard library and the world.
"""

import importlib.util
import json
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any


def _load(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _build(name: str, folder: Path) -> Any:
    sys.path.append(str(folder))
    if name.endswith((".yaml", ".yml")):
        from rsta.taskcards.environments.described import DescribedEnvironment

        return DescribedEnvironment(folder / name)
    module_name, _, class_name = name.partition(":")
    path = folder / f"{module_name}.py"
    module = _load(f"world_{module_name}", path) if path.is_file() else importlib.import_module(module_name)
    return getattr(module, class_name)()


def _methods(world: Any) -> dict[str, Callable[..., Any]]:
    """By name, what the bench may ask. Tasks and key steps stay here, and are named by id and position."""
    tasks: dict[str, Any] = {}

    def task(id: str) -> Any:
        if not tasks:
            tasks.update((one.id, one) for one in world.tasks())
        return tasks[id]

    return {name: getattr(world, name) for name in ("tools", "call", "score", "reply", "approves", "model")} | {
        "describe": lambda: {name: getattr(world, name) for name in ("settings", "stakeholders", "timeout")},
        "tasks": lambda: list(world.tasks()),
        "reset": lambda id: world.reset(task(id)),
        "signals": lambda: dict(world.signals()),
        "reason_to_skip": lambda id, at: world.reason_to_skip(task(id).key[at]),
        "wrong_names": lambda: world.wrong_names(),  # only a YAML world has it
        "warnings": lambda model: list(world.warnings(model and Path(model))),
    }


def _as_json(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def _failure(error: Exception) -> str:
    """One of rsta's own errors is told as it is. Any other comes with its place."""
    if any(kind.__name__ == "RstaError" for kind in type(error).__mro__):
        return json.dumps({"error": str(error)})
    place = traceback.extract_tb(error.__traceback__)[-1]
    return json.dumps({"error": f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"})


def main(name: str, folder: Path) -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    # What the world prints or reads must not get between the two processes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _load("rsta", Path(__file__).parents[2] / "__init__.py")
    world, methods = None, {}
    for line in requests:
        method, *arguments = json.loads(line)
        try:
            if world is None:
                world = _build(name, folder)
                methods = _methods(world)
            answer = json.dumps({"value": methods[method](*arguments)}, default=_as_json)
        except Exception as error:
            answer = _failure(error)
        print(answer, file=answers, flush=True)
    if world is not None:
        world.close()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
