"""JSON values: their canonical text, their content hash, and what makes one unusable."""

import hashlib
import json
import math
import re
from typing import Any, TypeAlias

import numpy as np
import pydantic_core
from numpy.typing import NDArray

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Floats: TypeAlias = NDArray[np.float32]

MAX_DEPTH = 64
# Fillers and variation selectors, which Python counts as printable.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def canonical(value: Json) -> str:
    """Equal values give equal text, whatever the order of their keys."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)


def compact(value: Json) -> str:
    """The shortest JSON text that keeps the order of keys."""
    try:
        return pydantic_core.to_json(value, fallback=str).decode()
    except ValueError:  # half a surrogate pair, or deep nesting, in something that will be set aside
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


def digest(text: str) -> str:
    """A text's content hash, as 32 hexadecimal digits."""
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=16).hexdigest()


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def visible(text: str) -> str:
    """For someone who must decide on it: line breaks, invisible characters and changes of direction are spelt out."""
    if text.isprintable() and not _BLANK.search(text):
        return text
    return "".join(c if c.isprintable() and not _BLANK.match(c) else json.dumps(c)[1:-1] for c in text)


def visible_json(value: Json) -> str:
    """A value as JSON in which no character is invisible."""
    return visible(json.dumps(value, ensure_ascii=False))


def flaw(value: Json) -> str | None:
    """Where and why a value is not plain, finite JSON within the nesting limit; None if it is."""
    found = _flaw(value, MAX_DEPTH)
    if found is None:
        return None
    problem, *path = found
    return f"{shorten('.'.join(reversed(path)), 80) or 'the value'} {problem}"


def _flaw(value: Json, depth: int) -> list[str] | None:
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                return ["holds half of a surrogate pair; send valid Unicode"]
        return None
    if isinstance(value, float):
        return None if math.isfinite(value) else ["is not a finite number; send a finite one or leave it out"]
    if value is None or isinstance(value, int):
        return None
    if not isinstance(value, dict | list | tuple):
        return [f"is a {type(value).__name__}; send a JSON value"]
    if depth == 0:
        return [f"is nested more than {MAX_DEPTH} levels deep; flatten it"]
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(value, dict) and not isinstance(key, str):
            return ["has a key that is not text; send a JSON value"]
        if found := _flaw(key, 0) or _flaw(inner, depth - 1):
            return [*found, str(key).encode("utf-8", "replace").decode()]
    return None


def same_value(left: Json, right: Json) -> bool:
    """Equality as JSON has it: 5 equals 5.0, and true does not equal 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_value, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def json_type(value: Json) -> str:
    """The name that JSON Schema has for the value's type."""
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return names.get(type(value), "null")
