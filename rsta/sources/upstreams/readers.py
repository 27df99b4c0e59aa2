"""Reading a resource and getting a prompt, in the form of read-only tools, so that the rules and the log cover them."""

import re
from urllib.parse import unquote

from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.sources.tools.schemas import compile_check, read_parameters

READ_RESOURCE, GET_PROMPT = "resources/read", "prompts/get"
_TEXT = {"type": "string"}
_READERS: dict[str, tuple[str, JsonObject]] = {
    READ_RESOURCE: ("Read one of the server's resources.", {"properties": {"uri": _TEXT}, "required": ["uri"]}),
    GET_PROMPT: (
        "Get one of the server's prompts.",
        {"properties": {"name": _TEXT, "arguments": {"type": "object"}}, "required": ["name"]},
    ),
}
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_WEB_HOST = re.compile(r"(?:https?|file)://(?:[^/?#@]*@)?([^/?#]*)")
_LOCAL_FILE = re.compile(r"file:(?://localhost/|///|/(?!/))(.*)")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")


class _Reader(Tool):
    """A class of its own, so that nothing a server lists can pass for one."""


def readers_of(server: str) -> dict[str, Tool]:
    """By MCP method. Each is named `server.method`."""
    found: dict[str, Tool] = {}
    for method, (text, fields) in _READERS.items():
        name, schema = f"{server}.{method}", {"type": "object", **fields, "additionalProperties": False}
        definition = {"name": name, "description": text, "inputSchema": schema}
        found[method] = _Reader(
            name, text, "read", definition, parameters=read_parameters(schema), problems=compile_check(schema)
        )
    return found


def is_reader(tool: Tool) -> bool:
    """Whether this is the tool that rsta adds for reading a server's resources."""
    return isinstance(tool, _Reader)


def normal_uri(uri: str) -> str:
    """The one spelling that rules and the server both see, after RFC 3986, section 6.2.2.

    Raises ValueError for what servers resolve in different ways, since a rule could not tell which resource is meant.
    """
    if uri != uri.strip() or not uri.isprintable():
        raise ValueError("it holds a control character, or begins or ends with a space")
    if {".", ".."} & set(re.split(r"[/\\]", unquote(re.split(r"[?#]", uri)[0]))):
        raise ValueError("it has `.` or `..` in its path")
    uri = _ESCAPE.sub(_unreserved, uri)
    if scheme := _SCHEME.match(uri):
        uri = scheme[0].lower() + uri[scheme.end() :]
    if host := _WEB_HOST.match(uri):
        uri = uri[: host.start(1)] + host[1].lower() + uri[host.end(1) :]
    if local := _LOCAL_FILE.fullmatch(uri):
        return "file:///" + re.sub(r"(?:/|%2F)+", "/", local[1]).lstrip("/")
    return uri


def _unreserved(escape: re.Match[str]) -> str:
    character = unquote(escape[0])
    return character if re.fullmatch(r"[A-Za-z0-9._~-]", character) else escape[0].upper()
