"""Looks into JSON of unknown shape without tripping over it."""

import json

from rsta.core.values import Json, JsonObject


def under(value: Json, *keys: str) -> Json:
    """None where the path ends early."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(value: Json, *keys: str) -> Json:
    """Of several names for one thing."""
    return next((found for key in keys if (found := under(value, key)) is not None), None)


def objects(value: Json) -> list[JsonObject]:
    """The objects in a value that should be a list of them. Anything else is passed over."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def parsed(value: Json) -> Json:
    """Logs often keep JSON as text within JSON."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value
