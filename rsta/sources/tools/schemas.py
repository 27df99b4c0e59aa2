"""Reads a tool's JSON Schema: its parameters, and a check of arguments against it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from rsta.core.schema_places import pointed_at
from rsta.core.tools import Parameter
from rsta.core.values import MAX_DEPTH, Json, JsonObject, compact, shorten

_MAX_HOPS = 8
_MOST_BRANCHES = 2_000
_ON_THE_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_REFERENCE = re.compile(r'"\$ref":"([^"]*)"')
_NESTING, _MOST_PARTS = 2, 10
_LITERALS = ("const", "default", "enum", "examples")
_DRAFTS = (jsonschema_rs.Draft7Validator, jsonschema_rs.Draft4Validator)
_PYTHON_TYPES = ((bool, "boolean"), (int, "integer"), (float, "number"), (str, "string"))


class SchemaError(ValueError):
    """The schema is not valid JSON Schema."""


def compile_check(schema: JsonObject, *, formats: bool = True) -> Callable[[JsonObject], dict[str, str]]:
    """See `Tool.problems`. References to other documents are never fetched."""
    if _fans_out(schema):
        raise SchemaError(f"its references put over {_MOST_BRANCHES:,} conditions on one value; simplify them")
    try:
        validator = _validator(schema, formats)
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, error.instance_path))
        if place.endswith("type"):
            types = "string, integer, number, boolean, array, object or null"
            raise SchemaError(f"{place} is {shorten(compact(error.instance), 40)}; use {types}") from None
        raise SchemaError(f"{place or 'its schema'}: {shorten(error.message, 160)}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SchemaError(shorten(str(error), 160)) from None

    def problems(arguments: JsonObject) -> dict[str, str]:
        if validator.is_valid(arguments):
            return {}
        return {
            str(error.instance_path[0]) if error.instance_path else "": shorten(error.message, 120)
            for error in validator.iter_errors(arguments)
            if error.instance_path or error.schema_path[-1:] != ["required"]
        }

    return problems


def _fans_out(root: JsonObject) -> bool:
    """Whether references multiply the checks of one value. A kilobyte of them could stop the process for hours."""
    counts: dict[str, int] = {}

    def branches(node: Json, hops: int) -> int:
        if isinstance(node, list):
            return sum(branches(inner, hops) for inner in node)
        if not isinstance(node, dict):
            return 0
        count = 1 + sum(branches(node[key], hops) for key in _ON_THE_SAME_VALUE if key in node)
        if isinstance(reference := node.get("$ref"), str):
            if reference not in counts:
                counts[reference] = 0  # a cycle adds nothing
                counts[reference] = branches(pointed_at(reference, root), hops - 1) if hops else _MOST_BRANCHES
            count += counts[reference]
        return count

    references = _REFERENCE.findall(compact(root))
    try:
        return any(branches({"$ref": reference}, MAX_DEPTH) > _MOST_BRANCHES for reference in references)
    except RecursionError:
        return True


def _validator(schema: JsonObject, formats: bool) -> Any:
    """Real tools use older drafts without saying so, as in `"exclusiveMinimum": true`."""
    try:
        return jsonschema_rs.validator_for(schema, offline=True, validate_formats=formats)
    except (ValueError, jsonschema_rs.ReferencingError):
        undated = {key: value for key, value in schema.items() if key != "$schema"}
        for draft in _DRAFTS:
            with suppress(ValueError, jsonschema_rs.ReferencingError):
                return draft(undated, offline=True, validate_formats=formats)
        raise


def with_plain_types(node: Json) -> Json:
    """Some SDKs write `"type": "STRING"`."""
    if isinstance(node, list):
        return [with_plain_types(inner) for inner in node]
    if not isinstance(node, dict):
        return node
    plain = {key: inner if key in _LITERALS else with_plain_types(inner) for key, inner in node.items()}
    return plain | {"type": node["type"].strip().lower()} if isinstance(node.get("type"), str) else plain


def read_parameters(schema: JsonObject) -> tuple[Parameter, ...]:
    """The top-level parameters of an input schema."""
    top = _flatten(schema, schema, _MAX_HOPS)
    required = [name for name in top.get("required", ()) if isinstance(name, str)]
    properties = top.get("properties", {})
    properties = properties | {name: {} for name in required if name not in properties}
    # Some real operations have hundreds of optional objects, whose parts nothing would use.
    outlines = {
        name: _outline(inner, schema, _NESTING if name in required or len(properties) <= _MOST_PARTS else 0)
        for name, inner in properties.items()
    }
    return tuple(_parameter(name, name in required, outline) for name, outline in outlines.items())


def _outline(node: Json, root: JsonObject, depth: int) -> str:
    flat = _flatten(node, root, _MAX_HOPS)
    element = _flatten(flat.get("items"), root, _MAX_HOPS) if _type(flat) == "array" else flat
    examples, properties = flat.get("examples"), element.get("properties", {})
    required = element["required"] if isinstance(element.get("required"), list) else []
    parts = sorted(properties, key=lambda name: name not in required)[:_MOST_PARTS] if depth else []
    return compact(
        {
            "type": _type(flat),
            "description": str(flat.get("description") or "")[:600],
            "choices": [c for c in element.get("enum", [element.get("const")]) if c is not None],
            "default": flat.get("default"),
            "element_type": "" if element is flat else _type(element),
            "fields": list(properties),
            "parts": [(name, name in required, _outline(properties[name], root, depth - 1)) for name in parts],
            "format": str(element.get("format") or ""),
            "examples": examples[:5] if isinstance(examples, list) else [],
        }
    )


@lru_cache(maxsize=50_000)
def _parameter(name: str, required: bool, outline: str) -> Parameter:
    """Tools with the same parameter share one object, and with it the work of grounding it."""
    fields = json.loads(outline)
    fields |= {key: tuple(fields[key]) for key in ("choices", "fields", "examples")}
    fields["parts"] = tuple(_parameter(*part) for part in fields["parts"])
    return Parameter(name=name, required=required, **fields)


def _type(flat: JsonObject) -> str:
    declared = flat.get("type")
    if isinstance(declared, list):
        declared = next((name for name in declared if name != "null"), None)
    if isinstance(declared, str):
        return declared
    sample = next(iter(flat.get("enum") or [flat.get("const")]))
    implied = next((name for kind, name in _PYTHON_TYPES if isinstance(sample, kind)), "any")
    return "object" if "properties" in flat else "array" if "items" in flat else implied


def _flatten(node: Json, root: JsonObject, hops: int) -> JsonObject:
    """Follows references, merges allOf, and takes the first real branch of a union."""
    if not isinstance(node, dict) or hops == 0:
        return {}
    if not node.keys() & {"$ref", "allOf", "anyOf", "oneOf"}:
        return node
    parts = [pointed_at(node["$ref"], root)] if isinstance(node.get("$ref"), str) else []
    parts += node.get("allOf", [])[:10]
    union = [b for b in node.get("anyOf") or node.get("oneOf") or [] if isinstance(b, dict) and b.get("type") != "null"]
    if len(union) > 1 and all("const" in branch or "enum" in branch for branch in union):
        parts.append({"enum": [c for branch in union for c in branch.get("enum", [branch.get("const")])]})
    else:
        parts += union[:1]
    flat: JsonObject = {}
    # Each extra part costs a hop, so that a schema which fans out into itself stays cheap.
    for part in [*(_flatten(part, root, max(0, hops - len(parts) // 3 - 1)) for part in parts), node]:
        merged = {
            "properties": flat.get("properties", {}) | part.get("properties", {}),
            "required": [*flat.get("required", ()), *part.get("required", ())],
        }
        flat |= part | {key: value for key, value in merged.items() if value}
    return flat
