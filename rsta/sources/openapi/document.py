"""Walks a document's paths and makes one tool of each operation. A bad operation is set aside by name."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rsta.core.tools import SetAside
from rsta.core.values import Json, JsonObject, flaw, shorten
from rsta.sources.openapi.arguments import inputs
from rsta.sources.openapi.hints import annotations
from rsta.sources.openapi.outline import Outliner
from rsta.sources.openapi.prose import describe
from rsta.sources.openapi.references import Node, References, SpecError, is_reference

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_OTHER_METHOD = re.compile(r"(?!CONNECT\Z)[A-Z][A-Z-]*")
_MAX_DESCRIPTION = 2_000
_MAX_HOPS = 8


class _Operation(NamedTuple):
    method: str
    path: str
    node: Node
    item: Node
    """The path item whose parameters it inherits."""

    @property
    def route(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def id(self) -> str:
        return self.node.text("operationId").strip()


def is_openapi(document: Json) -> bool:
    """YAML reads an unquoted version as a number."""
    return isinstance(document, dict) and isinstance(
        document.get("openapi", document.get("swagger")), str | float | int
    )


def operations(document: JsonObject, path: Path) -> tuple[list[JsonObject], list[SetAside]]:
    """The tools in the document's order, and what could not become one. `path` is the document's own file."""
    references = References(document, path)
    paths = references.root.get("paths")
    if not isinstance(paths.value, dict):
        return [], [SetAside(path.name, "it has no `paths` object, so it offers no operations")]
    found: list[_Operation] = []
    set_aside = []
    for route, item in paths.members().items():
        try:
            found += [] if route.startswith("x-") else _path_operations(references, route, item)
        except SpecError as error:
            set_aside.append(_aside(route, str(error)))
    tools = []
    outliner = Outliner(references)
    for name, operation in zip(_names(found), found, strict=True):
        try:
            tools.append(_tool(name, operation, references, outliner))
        except SpecError as error:
            set_aside.append(_aside(name, str(error)))
        except RecursionError:
            set_aside.append(_aside(name, "its schemas are nested too deeply"))
    return tools, set_aside


def _aside(name: str, reason: str) -> SetAside:
    return SetAside(*(text.encode("utf-8", "replace").decode() for text in (shorten(name, 256), reason)))


def _path_operations(references: References, path: str, item: Node) -> list[_Operation]:
    # Anything else, joined to a base address, could name another host.
    if not path.startswith("/") or path.startswith("//"):
        raise SpecError("a path must start with one `/`")
    layers = list(_layers(references, item))
    shared = next((layer for layer in layers if "parameters" in layer.value), item)
    nodes = {key: node for layer in reversed(layers) for key, node in layer.members().items()}
    found = [_Operation(key.upper(), path, node, shared) for key, node in nodes.items() if key in _METHODS]
    others = nodes["additionalOperations"].members() if "additionalOperations" in nodes else {}
    return found + [_Operation(method, path, node, shared) for method, node in others.items()]


def _layers(references: References, item: Node) -> Iterator[Node]:
    """A path item and those it refers to, each of which may add operations."""
    for _ in range(_MAX_HOPS):
        if not isinstance(item.value, dict):
            raise SpecError("its path item is not an object")
        yield item
        if not is_reference(item):
            return
        item = references.target(item)
    raise SpecError("its references lead in a circle")


def _names(found: list[_Operation]) -> list[str]:
    """Operations that share an id each add their route, so no name depends on the order of the document."""
    uses = Counter(operation.id or operation.route for operation in found)
    names = [o.route if not o.id else o.id if uses[o.id] == 1 else f"{o.id} ({o.route})" for o in found]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({o.route})" for name, o in zip(names, found, strict=True)]


def _tool(name: str, operation: _Operation, references: References, outliner: Outliner) -> JsonObject:
    method, path, item = operation.method, operation.path, operation.item
    if not _OTHER_METHOD.fullmatch(method):
        raise SpecError(f"rsta does not send the method {shorten(method, 30)!r}")
    node = references.resolve(operation.node)
    if not isinstance(node.value, dict):
        raise SpecError("it is not an object")
    description = describe(node.text("summary"), node.text("description"), _MAX_DESCRIPTION)
    description = description or describe(item.text("summary"), item.text("description"), _MAX_DESCRIPTION)
    schema, places, content_type = inputs(references, path, item, node)
    tool: JsonObject = {"name": name, "description": description, "inputSchema": schema}
    if (outline := outliner.outline(node)) is not None:
        tool["outputSchema"] = outline
    tool["annotations"] = annotations(method, path, operation.id, description, list(places))
    tool["_meta"] = {"rsta/http": {"method": method, "path": path, "in": places, "content_type": content_type}}
    if problem := flaw(tool):
        raise SpecError(problem)
    return tool
