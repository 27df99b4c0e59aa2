"""Turns a call of an OpenAPI operation into an HTTP request."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote, urlencode, urlsplit, urlunsplit

from rsta.config.upstreams import HEADER_NAME
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.sources.tools.schemas import read_parameters
from rsta.sources.upstreams.faults import UnsentError

Pairs: TypeAlias = list[tuple[str, str]]

_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_JSON_LINES = ("ndjson", "jsonl", "jsonlines")
# Formats with a structure of their own, into which rsta does not translate JSON.
_FOREIGN = re.compile(r"multipart/.*|.*(?:xml|csv|cbor|msgpack|protobuf|urlencoded)")
_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
_TEMPLATE = re.compile(r"\{([^{}]+)\}")
# With these an argument could reroute the request, or make another method of it.
_RESERVED_HEADER = re.compile(
    r"host|connection|upgrade|te|expect|transfer-encoding|content-(length|type)|(proxy-)?authorization|cookie"
    r"|x-(http-)?method(-override)?"
)


@dataclass(frozen=True, slots=True)
class ApiRequest:
    """The HTTP request for one call of an operation."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


def build(base_url: str, definition: JsonObject, arguments: JsonObject) -> ApiRequest:
    """Raises UnsentError for arguments that cannot be sent."""
    operation, schema = definition["_meta"]["rsta/http"], definition["inputSchema"]
    if unknown := sorted(arguments.keys() - operation["in"].keys()):
        raise UnsentError(f"has no parameter {shorten(unknown[0], 60)!r} in this operation")
    segments, headers, fields = {}, {}, {}
    query: Pairs = []
    cookies: Pairs = []
    body, files, content_type = None, set(), operation["content_type"]
    for argument, value in arguments.items():
        place = operation["in"][argument]
        name, where = place["name"], place["in"]
        if where in ("body", "form"):
            fields[name] = value
            if _is_file(schema["properties"].get(argument)):
                files.add(name)
        elif value is None:
            continue
        elif where == "whole-body":
            body = value
            if isinstance(value, list) and place.get("takes_json_patch"):
                content_type = "application/json-patch+json"
        elif where == "path":
            segments[name] = _segment(name, value, place)
        elif where == "query":
            query += _pairs(name, value, place)
        elif where == "cookie":
            cookies += _pairs(name, value, place)
        elif not _RESERVED_HEADER.fullmatch(name.lower()):
            headers[name.lower()] = _header(name, value, place)
    if cookies:
        headers["cookie"] = "; ".join(f"{quote(name, safe='')}={quote(value, safe='/:=+@')}" for name, value in cookies)
    content = None
    if content_type:
        places = {place["name"]: place for place in operation["in"].values() if place["in"] == "form"}
        if body is not None or all(place["in"] != "whole-body" for place in operation["in"].values()):
            content, headers["content-type"] = _body(content_type, fields if body is None else body, places, files)
    if operation["method"] in ("GET", "HEAD") and not fields and body is None:
        content = None
        headers.pop("content-type", None)
    return ApiRequest(operation["method"], _url(base_url, operation["path"], segments, query), headers, content)


def why_unsendable(definition: JsonObject) -> str | None:
    """Why no call of this operation could be sent as its document means, if that is so."""
    operation, schema = definition["_meta"]["rsta/http"], definition["inputSchema"]
    kind = _bare(operation["content_type"] or "")
    for argument, place in operation["in"].items():
        if place["in"] == "whole-body" and argument in schema.get("required", ()):
            type = next(parameter.type for parameter in read_parameters(schema) if parameter.name == argument)
            body = schema["properties"][argument]
            # With a choice of types, each call is judged by its value.
            has_a_choice = type == "any" or "anyOf" in body or isinstance(body.get("type"), list)
            if not has_a_choice and not _can_carry(kind, type):
                return f"its body is of type {type} in {shorten(kind, 80)}, which rsta cannot write"
    return None


def _can_carry(kind: str, type: str) -> bool:
    """`type` is a JSON type. Text is taken as written in the format, except for multipart, which needs a boundary."""
    if type == "object" and kind in (_FORM, _MULTIPART):
        return True
    return not kind.startswith("multipart/") if type == "string" else not _FOREIGN.fullmatch(kind)


def _bare(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _url(base_url: str, template: str, segments: dict[str, str], query: Pairs) -> str:
    def filled(found: re.Match[str]) -> str:
        if found[1] not in segments:
            raise UnsentError(f"needs a value for {found[1]!r}")
        return segments[found[1]]

    # Documents tell two operations on one path apart by a fragment, or by a fixed query.
    path, _, fixed = _TEMPLATE.sub(filled, template.partition("#")[0]).partition("?")
    if {".", ".."} & set(path.split("/")):
        raise UnsentError("cannot take `.` or `..` as a value in a path")
    base = urlsplit(base_url)
    # What the operator or the document has fixed, an argument cannot repeat.
    taken = {pair.partition("=")[0] for pair in f"{base.query}&{fixed}".split("&")}
    added = urlencode([pair for pair in query if quote(pair[0]) not in taken], quote_via=quote, safe=",")
    whole_query = "&".join(filter(None, (base.query, fixed, added)))
    return urlunsplit((base.scheme, base.netloc, base.path.rstrip("/") + path, whole_query, ""))


def _text(value: Json) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # JSON Schema takes 5.0 for an integer, but few servers do
    return value if isinstance(value, str) else "" if value is None else compact(value)


def _parts(value: Json, explode: bool) -> list[list[str]]:
    """Each part is a value, or a key with its value."""
    if isinstance(value, dict):
        pairs = [[key, _text(inner)] for key, inner in value.items()]
        return pairs if explode else [[text] for pair in pairs for text in pair]
    return [[_text(inner)] for inner in (value if isinstance(value, list) else [value])]


def _segment(name: str, value: Json, place: JsonObject) -> str:
    explode, style = place.get("explode") is True, place.get("style")
    parts = ["=".join(quote(text, safe="") for text in part) for part in _parts(value, explode)]
    if not any(parts):
        raise UnsentError(f"cannot take an empty {name!r}, since that would name another path")
    # Many servers and proxies decode a path before they resolve it.
    if any(".." in re.split(r"%2F|%5C", part) for part in parts):
        raise UnsentError("cannot take `.` or `..` as a value in a path")
    if style == "label":
        return "." + ("." if explode else ",").join(parts)
    if style == "matrix":
        lead = ";" if explode and isinstance(value, dict) else f";{name}="
        return lead + (lead if explode else ",").join(parts)
    return quote(_SEPARATORS.get(place.get("collectionFormat", ""), ","), safe=",").join(parts)


def _header(name: str, value: Json, place: JsonObject) -> str:
    text = ",".join(map("=".join, _parts(value, place.get("explode") is True))).strip()
    if not (HEADER_NAME.fullmatch(name) and text.isascii() and text.isprintable()):
        raise UnsentError(f"takes {shorten(name, 60)!r} as a header, so it must be one line of ASCII text")
    return text


def _pairs(name: str, value: Json, place: JsonObject) -> Pairs:
    style = place.get("collectionFormat") or place.get("style", "form")
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    nested = any(isinstance(each, dict | list) for each in inner)
    in_a_form = place.get("in") == "form" and isinstance(value, dict) and "style" not in place
    if style == "deepObject" or nested or in_a_form:
        return list(_bracketed(name, value))
    if place.get("explode", style in ("form", "multi")):
        return [(part[0], part[1]) if len(part) == 2 else (name, part[0]) for part in _parts(value, True)]
    return [(name, _SEPARATORS.get(style, ",").join(part[0] for part in _parts(value, False)))]


def _bracketed(name: str, value: Json) -> Iterator[tuple[str, str]]:
    """As Stripe, Rails and PHP read it: `items[0][price]=5`."""
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", inner)
    else:
        yield name, "" if isinstance(value, dict | list) else _text(value)


def _body(content_type: str, value: Json, places: JsonObject, files: set[str]) -> tuple[bytes, str]:
    kind = _bare(content_type)
    type = "object" if isinstance(value, dict) else "string" if isinstance(value, str) else "array"
    if not _can_carry(kind, type):
        wanted = "an object" if kind in (_FORM, _MULTIPART) else "text in that format"
        raise UnsentError(f"takes this body as {shorten(kind, 80)}, so it must be {wanted}")
    if kind.endswith(_JSON_LINES):
        lines = value if isinstance(value, list) else [value]
        return "".join(f"{_text(line).rstrip()}\n" for line in lines).encode(), content_type
    if kind == _FORM and isinstance(value, dict):
        pairs = [
            pair for name, inner in value.items() for pair in _pairs(name, inner, places.get(name, {"in": "form"}))
        ]
        return urlencode(pairs).encode(), content_type
    if kind == _MULTIPART and isinstance(value, dict):
        return _multipart(value, files)
    if "*" in kind:
        content_type = kind = "application/json" if "json" in kind else "application/octet-stream"
    return (compact(value) if kind.endswith("json") else _text(value)).encode(), content_type


def _multipart(fields: JsonObject, files: set[str]) -> tuple[bytes, str]:
    boundary, parts = secrets.token_hex(16), []
    for name, value in fields.items():
        for each in value if isinstance(value, list) else [] if value is None else [value]:
            label = quote(name, safe="[] ")
            head = f'Content-Disposition: form-data; name="{label}"'
            if name in files:
                head += f'; filename="{label}"\r\nContent-Type: application/octet-stream'
            elif isinstance(each, dict | list):
                head += "\r\nContent-Type: application/json"
            parts.append(f"--{boundary}\r\n{head}\r\n\r\n{_text(each)}\r\n")
    return f"{''.join(parts)}--{boundary}--\r\n".encode(), f"{_MULTIPART}; boundary={boundary}"


def _is_file(schema: Json) -> bool:
    return isinstance(schema, dict) and (schema.get("format") == "binary" or _is_file(schema.get("items")))
