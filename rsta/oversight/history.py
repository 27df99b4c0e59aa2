"""Reads a trajectory's earlier calls for a rule."""

from collections.abc import Iterator
from functools import lru_cache
from re import Pattern

from rsta.config.rules import glob_pattern
from rsta.core.state import State, only_means_dry_run
from rsta.core.values import Json, JsonObject, same_value


def latest_result(state: State, tools: Json, fields: JsonObject | None = None) -> Json:
    """Of the latest call of these tools that went well and has these fields, as arguments or else in its result."""
    pattern = _pattern((tools,) if isinstance(tools, str) else tuple(tools))
    for _, step in reversed(state.steps):
        if step.result is None or step.failed or not pattern.match(step.object):
            continue
        if any(value is True and only_means_dry_run(name) for name, value in step.parameters.items()):
            continue
        has = (step.content if isinstance(step.content, dict) else {}) | step.parameters
        if all(name in has and same_value(has[name], value) for name, value in (fields or {}).items()):
            return step.content
    return None


@lru_cache(maxsize=256)
def _pattern(globs: tuple[str, ...]) -> Pattern[str]:
    if not globs:
        raise ValueError("latest() needs at least one tool")
    return glob_pattern(list(globs))


def named_values(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    """The texts and numbers at any depth, each with the name of its field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from named_values(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from named_values(inner, name)
    elif value is not None and not isinstance(value, bool):
        yield name, value
