"""Restates a tool's input schema so that Anthropic's and OpenAI's APIs accept it. One that they refuse fails all.

A schema that they accept stays as it is. Any other is only loosened: calls are still checked against the original.
"""

import re
from collections.abc import Callable

import jsonschema_rs

from rsta.core.errors import RequestError
from rsta.core.schema_places import pointed_at
from rsta.core.values import Json, JsonObject, digest, shorten

_LONGEST = 64
_KEY = re.compile(rf"[A-Za-z0-9_.-]{{1,{_LONGEST}}}")
"""Anthropic asks this of the top-level properties."""
_UNIONS = ("anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_UNIONS, "allOf", "$ref", "enum", "const", "not")
_ABOUT_KEYS = ("dependencies", "dependentRequired", "dependentSchemas", "propertyNames", "if", "then", "else")
_ONE = ("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else")
_LISTS = (*_UNIONS, "allOf", "prefixItems")
_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_MOST_PARTS = 200


def portable_schema(schema: JsonObject) -> JsonObject:
    top = _one_object(schema)
    if keys := _new_keys(top):
        top = {key: value for key, value in top.items() if key not in _ABOUT_KEYS}
        top["properties"] = {keys.get(name, name): inner for name, inner in top["properties"].items()}
        top["required"] = [keys.get(name, name) for name in top.get("required", ())]
    portable: JsonObject = _each(top, lambda node: _current(node, top))
    if portable != schema:
        portable.pop("$schema", None)
    if not _is_valid(portable):
        portable = _each(portable, _valid_keywords) | {"type": "object"}
    return portable


def own_arguments(schema: JsonObject, arguments: JsonObject) -> JsonObject:
    """Under the names of the original `schema`, which may be used as well."""
    names = {new: name for name, new in _new_keys(_one_object(schema)).items()}
    for new in arguments.keys() & names.keys():
        if names[new] in arguments:
            raise RequestError(f"`{new}` and `{shorten(names[new], 80)}` are one parameter. Send one of them.")
    return {names.get(key, key): value for key, value in arguments.items()}


def _new_keys(top: JsonObject) -> dict[str, str]:
    """For each property that needs it: `page[size]` is `page_size`, with a hash if that is taken or too long."""
    taken, keys = set(top["properties"]), {}
    for name in top["properties"]:
        if not _KEY.fullmatch(name):
            key = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_")
            if key in taken or not _KEY.fullmatch(key):
                key = f"{key[: _LONGEST - 9]}_{digest(name)[:8]}"
            keys[name] = key
            taken.add(key)
    return keys


def _one_object(schema: JsonObject) -> JsonObject:
    """With the properties of all that the top level refers to or combines. Those of a union are optional."""
    forms: dict[str, list[Json]] = {}
    required: list[str] = []
    parts: list[tuple[Json, bool]] = [(schema, True)]
    for part, applies in parts:
        if not isinstance(part, dict):
            continue
        for name, inner in part["properties"].items() if isinstance(part.get("properties"), dict) else ():
            settled = name in forms and name in schema.get("properties", ())
            if not settled and inner not in forms.setdefault(name, []):
                forms[name].append(inner)
        if applies and isinstance(part.get("required"), list):
            required += part["required"]
        if len(parts) < _MOST_PARTS:  # A reference may lead back to the top.
            if isinstance(part.get("$ref"), str):
                parts.append((pointed_at(part["$ref"], schema), applies))
            for word in ("allOf", *_UNIONS):
                parts += [(inner, applies and word == "allOf") for inner in part.get(word) or ()]
    top = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP} | {"type": "object"}
    top["properties"] = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    if required:
        top["required"] = list(dict.fromkeys(required))
    return top


def _each(node: Json, change: Callable[[JsonObject], JsonObject]) -> Json:
    """A copy with `change` applied to every subschema, innermost first."""
    if isinstance(node, list):
        return [_each(inner, change) for inner in node]
    if not isinstance(node, dict):
        return node
    copy = dict(node)
    for key, inner in node.items():
        if key in _ONE or key in _LISTS:
            copy[key] = _each(inner, change)
        elif key in _MAPS and isinstance(inner, dict):
            copy[key] = {name: _each(value, change) for name, value in inner.items()}
    return change(copy)


def _current(node: JsonObject, root: JsonObject) -> JsonObject:
    """In draft 2020-12, which Anthropic checks, and with the `items` that OpenAI wants of every array."""
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(flag), bool) and node.pop(flag) and bound in node:
            node[flag] = node.pop(bound)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        node.pop("additionalItems", None)
    kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    if "array" in kinds and not isinstance(node.get("items"), dict):
        node["items"] = {}
    if str(node.get("$ref")).startswith("#/") and pointed_at(node["$ref"], root) is None:
        del node["$ref"]  # to a part that has just been moved
    return node


def _is_valid(schema: JsonObject) -> bool:
    return bool(jsonschema_rs.meta.is_valid({key: value for key, value in schema.items() if key != "$schema"}))


def _valid_keywords(node: JsonObject) -> JsonObject:
    return {key: value for key, value in node.items() if key in _MAPS or _is_valid({key: value})}
