"""Translates the keywords that hold no schema from OpenAPI's dialects to JSON Schema 2020-12.

A malformed keyword is dropped. That only loosens the schema, and the API still checks what it is sent.
"""

import math
from functools import lru_cache
from typing import TypeGuard

import jsonschema_rs

from rsta.core.values import Json, JsonObject
from rsta.sources.openapi.prose import plain

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")}
_TYPES |= {"file": "string", "int": "integer", "long": "integer", "float": "number", "bool": "boolean"}
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_MAX_CHOICES = 1_000
_MAX_SAMPLE = 50


def types_of(schema: JsonObject) -> list[str]:
    """The JSON Schema types that an OpenAPI schema declares."""
    declared = schema.get("type")
    names = declared if isinstance(declared, list) else [declared]
    # Kubernetes writes `type: string` for a port that is a name or a number.
    if schema.get("format") == "int-or-string" or schema.get("x-kubernetes-int-or-string") is True:
        names = ["string", "integer"]
    return list(dict.fromkeys(_TYPES[n.lower()] for n in names if isinstance(n, str) and n.lower() in _TYPES))


def is_nullable(schema: JsonObject) -> bool:
    return schema.get("nullable") is True or schema.get("x-nullable") is True


def simple_keywords(schema: JsonObject, description_limit: int) -> JsonObject:
    """A schema's keywords that hold no other schema, in JSON Schema 2020-12."""
    result: JsonObject = {}
    if types := types_of(schema):
        result["type"] = types[0] if len(types) == 1 else types
    if description_limit and isinstance(text := schema.get("description"), str) and text.strip():
        result["description"] = plain(text, description_limit)
    if len(schema) == len(result):
        return result
    if schema.get("type") == "file" or _is_raw_content(schema):
        result["format"] = "binary"
    elif isinstance(schema.get("format"), str):
        result["format"] = schema["format"]
    if isinstance(pattern := schema.get("pattern"), str) and _compiles(pattern):
        result["pattern"] = pattern
    for key in _COUNTS:
        if key in schema and _is_number(count := schema[key]) and 0 <= count < 2**53:
            result[key] = int(count)
    result |= {key: True for key in ("uniqueItems", "deprecated") if schema.get(key) is True}
    return result | _bounds(schema) | _values(schema, types)


def _is_raw_content(schema: JsonObject) -> bool:
    """How OpenAPI 3.1 writes a file."""
    kind = schema.get("contentMediaType")
    return isinstance(kind, str) and not kind.endswith("json") and not schema.keys() & {"contentEncoding", "format"}


def allow_null(schema: JsonObject) -> JsonObject:
    """The schema, widened to take null too."""
    if schema.keys() & {"$ref", "allOf", "const"}:
        notes = {key: schema[key] for key in ("description", "default", "examples") if key in schema}
        return notes | {"anyOf": [{key: schema[key] for key in schema if key not in notes}, {"type": "null"}]}
    result = dict(schema)
    if (types := types_of(schema)) and "null" not in types:
        result["type"] = [*types, "null"]
    if "enum" in schema and None not in schema["enum"]:
        result["enum"] = [*schema["enum"], None]
    if "anyOf" in schema:
        result["anyOf"] = [*schema["anyOf"], {"type": "null"}]
    return result


def _bounds(schema: JsonObject) -> JsonObject:
    result: JsonObject = {}
    for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if _is_number(bound := schema.get(inclusive)):
            result[exclusive if schema.get(exclusive) is True else inclusive] = bound
        if _is_number(bound := schema.get(exclusive)):
            result[exclusive] = bound
    if _is_number(step := schema.get("multipleOf")) and step > 0:
        result["multipleOf"] = step
    return result


def _values(schema: JsonObject, types: list[str]) -> JsonObject:
    result: JsonObject = {key: schema[key] for key in ("const", "default") if key in schema and _is_small(schema[key])}
    choices = schema.get("enum")
    if isinstance(choices, list) and 0 < len(choices) <= _MAX_CHOICES and all(map(_is_small, choices)):
        # Unquoted YAML gives a string's choices as numbers, which no value could then match.
        result["enum"] = [str(c) if types == ["string"] and _is_number(c) else c for c in choices]
    listed = schema.get("examples")
    examples = [schema.get("example"), schema.get("x-example"), *(listed[:3] if isinstance(listed, list) else ())]
    if examples := [example for example in examples if example is not None and _is_small(example)]:
        result["examples"] = examples
    return result


def _is_number(value: object) -> TypeGuard[float]:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) < 1e300


def _is_small(value: Json) -> bool:
    """Whether it is plain JSON of few parts. YAML aliases can make a short text into an endless value."""
    pending = [value]
    for _ in range(_MAX_SAMPLE):
        part = pending.pop()
        if isinstance(part, dict) and all(isinstance(key, str) for key in part):
            pending += part.values()
        elif isinstance(part, list):
            pending += part
        elif not (len(part) <= 500 if isinstance(part, str) else part in (None, True, False) or _is_number(part)):
            return False
        if not pending:
            return True
    return False


@lru_cache(maxsize=1_024)
def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.validator_for({"pattern": pattern}, offline=True)
    except ValueError:
        return False
    return True
