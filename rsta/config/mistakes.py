"""Words the mistakes in a YAML file, and finds their lines."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rsta.core.errors import did_you_mean
from rsta.core.values import shorten

Place: TypeAlias = Sequence[str | int]

_SECRET_KEYS = {"headers", "url", "http", "oauth", "base_url", "webhook", "secret", "notify", "slack"}


def mistakes(error: ValidationError, root: type[BaseModel]) -> list[tuple[Place, str]]:
    """The first few problems of a validation error, each as its place and advice."""
    # A misspelt key is also a missing one; naming it once is enough.
    problems = [problem for problem in error.errors() if problem["type"] == "extra_forbidden"] or error.errors()
    return [(problem["loc"], _advice(problem, root)) for problem in problems[:5]]


def _advice(problem: ErrorDetails, root: type[BaseModel]) -> str:
    place = problem["loc"]
    key = str(next((part for part in reversed(place) if isinstance(part, str) and part != "[key]"), ""))
    # A value from the environment may be a secret, and these keys are where secrets go.
    given = "what it has" if _SECRET_KEYS & set(place) else shorten(repr(problem["input"]), 40)
    if problem["type"] == "extra_forbidden":
        known = _keys_at(place[:-1], root)
        return f"unknown key `{key}`.{did_you_mean(key, known)} Known here: {', '.join(known)}."
    if problem["type"] == "missing":
        return f"`{key}` is missing here. Add it."
    if problem["type"] == "value_error":
        return f"`{key}`: {problem['msg'].removeprefix('Value error, ')}."
    if problem["type"] == "model_type":
        return f"`{key}` needs entries with keys ({', '.join(_keys_at(place, root))}), not {given}."
    if problem["type"] == "list_type":
        return f"`{key}` must be a list. Start each entry with a dash."
    return f"`{key}`: {problem['msg']}, not {given}."


def _keys_at(place: Place, model: type[BaseModel]) -> list[str]:
    inside_mapping = False
    for part in place:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if inside_mapping or part not in fields:
            inside_mapping = False
            continue
        annotation = fields[str(part)].annotation
        inside_mapping = getattr(annotation, "__origin__", None) is dict
        model = _model_in(annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


@lru_cache(maxsize=1)
def _nodes(text: str) -> Any:
    try:
        return YAML().compose(text)
    except YAMLError:
        return None


def line_of(text: str, place: Place) -> int:
    """The line of the deepest part of `place` that the file has."""
    node = _nodes(text)
    line = 0
    for part in place:
        children = node.value if node is not None and isinstance(node.value, list) else []
        if isinstance(part, int) and part < len(children) and node.id == "sequence":
            node = children[part]
            line = node.start_mark.line
        elif pair := next((p for p in children if isinstance(p, tuple) and p[0].value == part), None):
            node, line = pair[1], pair[0].start_mark.line
    return line + 1
