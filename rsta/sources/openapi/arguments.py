"""Flattens an operation's parameters and body into one input schema, and records where each argument is sent."""

import re
from typing import NamedTuple

from rsta.core.values import JsonObject, shorten
from rsta.sources.openapi.keywords import simple_keywords
from rsta.sources.openapi.references import Node, References, SpecError
from rsta.sources.openapi.schemas import Converter, Shape, check_is_schema, is_object, is_read_only, merged

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
JSON_PATCH = "application/json-patch+json"

# In this order they claim a contested name.
_PLACES = ("path", "query", "body", "form", "whole-body", "header", "cookie")
_TRANSPORT_HEADERS = frozenset(("accept", "content-type", "content-length", "host"))
_CREDENTIAL = re.compile(
    r"(x-)?((proxy-)?authorization|cookie|token|(.+-)?(api-?key|(api|auth|access|session|private)-?token))"
)
_SERIALISATION = ("style", "explode", "collectionFormat")
_MAX_ARGUMENTS = 1_000


class _Argument(NamedTuple):
    place: str
    name: str
    schema: Node
    required: bool
    parameter: Node | None = None
    """The object that declares it, which may add a description and examples."""


class Inputs(NamedTuple):
    """An operation's input schema, and where in the request each argument goes."""

    schema: JsonObject
    places: dict[str, JsonObject]
    content_type: str | None


def inputs(references: References, path: str, item: Node, operation: Node) -> Inputs:
    """An operation's parameters and body as one input schema, with the place of each argument."""
    declared = _declared(references, item, operation)
    arguments, content_type = _request_body(references, operation, declared)
    credentials = _credentials(references)
    templated = re.findall(r"\{([^{}]+)\}", path)
    for (place, name), parameter in declared.items():
        if place == "path" and name not in templated:
            continue
        if place != "body" and not _is_credential(place, name, parameter, credentials):
            required = place == "path" or parameter.get("required").value in (True, "true")
            arguments.append(_Argument(place, name, _parameter_schema(parameter), required, parameter))
    for name in dict.fromkeys(templated):
        if ("path", name) not in declared:
            arguments.append(_Argument("path", name, Node({"type": "string"}, item.file), True))
    if len(arguments) > _MAX_ARGUMENTS:
        raise SpecError(f"it has more than {_MAX_ARGUMENTS} arguments")

    named = _named(arguments)
    converter = Converter(references)
    properties = converter.arguments({name: argument.schema for name, argument in named.items()})
    places: dict[str, JsonObject] = {}
    for name, argument in named.items():
        places[name] = {"in": argument.place, "name": argument.name}
        if argument.place == "whole-body" and "merge-patch" in (content_type or ""):
            places[name]["takes_json_patch"] = JSON_PATCH in map(_bare, _offered(references, operation))
        if (declaration := argument.parameter) is not None:
            properties[name] |= _notes(declaration)
            how = {key: declaration.get(key).value for key in _SERIALISATION}
            places[name] |= {key: value for key, value in how.items() if isinstance(value, str | bool)}
    schema: JsonObject = {"type": "object", "properties": properties}
    if required_names := [name for name, argument in named.items() if argument.required]:
        schema["required"] = required_names
    if definitions := converter.definitions():
        schema["$defs"] = definitions
    return Inputs(schema, places, content_type)


def best_media_type(offered: list[str]) -> str | None:
    """The media type to use among those offered, JSON first."""

    def rank(media_type: str) -> int:
        bare = _bare(media_type)
        matches = (bare == JSON, bare.endswith("json"), bare == FORM, bare == MULTIPART, bare == "*/*", True)
        return matches.index(True)

    return min(offered, key=rank, default=None)


def _bare(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def _declared(references: References, item: Node, operation: Node) -> dict[tuple[str, str], Node]:
    """By place and name. The operation's own parameters override those of its path."""
    found = {}
    for listed in (item.get("parameters"), operation.get("parameters")):
        if not isinstance(listed.value, list | None):
            raise SpecError("its `parameters` is not a list")
        for parameter in map(references.resolve, listed.elements()):
            place, name = parameter.text("in").replace("formData", "form"), parameter.text("name")
            if place == "body":
                name = "body"
            if not name:
                raise SpecError("one of its parameters has no `name`")
            if place not in _PLACES or place == "whole-body":
                raise SpecError(f"its parameter {shorten(name, 60)!r} is not `in` path, query, header or cookie")
            check_is_schema(parameter.get("schema"), f"its parameter {shorten(name, 60)!r}")
            found[place, name] = parameter
    return found


def _parameter_schema(parameter: Node) -> Node:
    if parameter.get("schema").value is not None:
        return parameter.get("schema")
    for media in parameter.get("content").members().values():
        return media.get("schema")
    return parameter  # Swagger 2.0 puts the keywords on the parameter itself


def _notes(parameter: Node) -> JsonObject:
    notes = {key: parameter.get(key).value for key in ("description", "example", "deprecated")}
    notes["examples"] = [example.get("value").value for example in parameter.get("examples").members().values()]
    return simple_keywords(notes, 600)


def _credentials(references: References) -> set[tuple[str, str]]:
    root = references.root
    schemes = root.get("securityDefinitions").members() | root.get("components").get("securitySchemes").members()
    return {(scheme.text("in"), scheme.text("name").lower()) for scheme in schemes.values()}


def _is_credential(place: str, name: str, parameter: Node, credentials: set[tuple[str, str]]) -> bool:
    """The gateway supplies these. An agent should never be asked for one."""
    name = name.lower()
    if (place, name) in credentials:
        return True
    if place == "header":
        return name in _TRANSPORT_HEADERS or bool(_CREDENTIAL.fullmatch(name.replace("_", "-")))
    # Elsewhere a `token` may be a page's or a device's, so the description has to say so.
    says_so = parameter.text("description").lower().startswith(("authentication token", "auth token", "api key"))
    return says_so and place != "path" and bool(_CREDENTIAL.fullmatch(name.replace("_", "-")))


def _request_body(
    references: References, operation: Node, declared: dict[tuple[str, str], Node]
) -> tuple[list[_Argument], str | None]:
    body = references.resolve(operation.get("requestBody"))
    if not isinstance(body.value, dict | None):
        raise SpecError("its `requestBody` is not an object")
    content = body.get("content").members()
    if content:
        fitting = [kind for kind, media in content.items() if _fits(references, kind, media.get("schema"))]
        content_type = best_media_type(fitting or list(content)) or JSON
        schema = content[content_type].get("schema")
    else:
        offered = _offered(references, operation)
        if ("body", "body") not in declared:
            fields = [parameter for (place, _), parameter in declared.items() if place == "form"]
            has_file = any(field.text("type") == "file" for field in fields)
            multipart = has_file or (MULTIPART in offered and FORM not in offered)
            return [], (MULTIPART if multipart else FORM) if fields else None
        body = declared["body", "body"]
        schema = body.get("schema")
        fitting = [kind for kind in offered if _fits(references, kind, schema)]
        content_type = best_media_type(fitting or offered) or JSON
    check_is_schema(schema, "its body")
    content_type = JSON if content_type == "*/*" else content_type
    place = "form" if _bare(content_type) in (FORM, MULTIPART) else "body"
    shape = merged(references, schema)
    if (place == "form" or _bare(content_type).endswith("json")) and is_object(shape):
        properties, required = _fields(references, shape)
        if properties:
            return [_Argument(place, name, node, name in required) for name, node in properties.items()], content_type
        if shape.properties or shape.keywords.get("additionalProperties") is False:
            return [], content_type if body.get("required").value is True else None
    if _bare(content_type) == JSON_PATCH and is_object(shape) and not shape.branches:
        # Documents often call a JSON Patch an object, which it never is.
        schema = Node({"type": "array", "items": {"type": "object"}}, schema.file)
    return [_Argument("whole-body", "body", schema, body.get("required").value is True, body)], content_type


def _offered(references: References, operation: Node) -> list[str]:
    """The media types of the operation's body."""
    content = references.resolve(operation.get("requestBody")).get("content").members()
    consumes = operation.get("consumes").elements() or references.root.get("consumes").elements()
    return list(content) or [entry.value for entry in consumes if isinstance(entry.value, str)]


def _fits(references: References, media_type: str, schema: Node) -> bool:
    """Whether the type can carry what the schema describes. A JSON Patch is a list, and a merge patch an object."""
    bare = _bare(media_type)
    if bare != JSON_PATCH and not bare.endswith("merge-patch+json"):
        return True
    shape = merged(references, schema)
    return not is_object(shape) if bare == JSON_PATCH else shape.keywords.get("type") != "array"


def _fields(references: References, shape: Shape) -> tuple[dict[str, Node], set[str]]:
    """A union of objects offers the properties of all, and requires those that all require."""
    properties, required = dict(shape.properties), set(shape.required)
    branches = [merged(references, branch) for branch in shape.branches]
    branches = [branch for branch in branches if branch.keywords.get("type") != "null"]
    if not all(is_object(branch) and not branch.branches for branch in branches):
        branches = []
    for name in dict.fromkeys(name for branch in branches for name in branch.properties if name not in properties):
        nodes = [branch.properties[name] for branch in branches if name in branch.properties]
        if len({node.file for node in nodes}) > 1:
            return {}, set()
        distinct = [node.value for at, node in enumerate(nodes) if node not in nodes[:at]]
        properties[name] = Node(distinct[0] if len(distinct) == 1 else {"anyOf": distinct}, nodes[0].file)
    if branches:
        required |= set.intersection(*(set(branch.required) for branch in branches))
    return {name: node for name, node in properties.items() if not is_read_only(references, node)}, required


def _named(arguments: list[_Argument]) -> dict[str, _Argument]:
    """Of two arguments with one name, the later place gets a prefix: `id` in the path, and `body_id`."""
    wire_names = {argument.name for argument in arguments}
    named: dict[str, _Argument] = {}
    for argument in sorted(arguments, key=lambda argument: _PLACES.index(argument.place)):
        name = argument.name
        while name in named or (name != argument.name and name in wire_names):
            name = f"{argument.place.replace('whole-body', 'request')}_{name}"
        named[name] = argument
    return named
