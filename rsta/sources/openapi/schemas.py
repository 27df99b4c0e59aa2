"""Turns one operation's schemas into self-contained JSON Schema 2020-12 of bounded size."""

import re
from collections import deque
from typing import NamedTuple

from rsta.core.values import JsonObject
from rsta.sources.openapi.keywords import allow_null, is_nullable, simple_keywords, types_of
from rsta.sources.openapi.references import Node, References, SpecError, component_name, is_reference

_MAX_DEPTH = 12
_MAX_NODES = 1_500
_MAX_PARTS = 200
_STRUCTURE = frozenset(("$ref", "properties", "items", "allOf", "anyOf", "oneOf", "additionalProperties"))


class Shape(NamedTuple):
    """A schema with its references followed and its `allOf` merged."""

    keywords: JsonObject
    properties: dict[str, Node]
    required: list[str]
    items: Node | None
    branches: list[Node]
    """The alternatives of `oneOf` or `anyOf`."""
    title: str
    """The name of the first component that was referred to."""


def merged(references: References, node: Node) -> Shape:
    """A schema with its references followed and its `allOf` merged."""
    keywords: JsonObject = {}
    properties: dict[str, Node] = {}
    required: list[str] = []
    branches: list[Node] = []
    items, title = None, ""
    seen: set[int] = set()

    def absorb(part: Node) -> None:
        nonlocal items, title, branches
        if not isinstance(part.value, dict) or id(part.value) in seen or len(seen) >= _MAX_PARTS:
            return
        seen.add(id(part.value))
        if is_reference(part):
            title = title or component_name(part)
            absorb(references.target(part))
        for inner in part.get("allOf").elements():
            absorb(inner)
        keywords.update(part.value)
        for name, inner in part.get("properties").members().items():
            earlier = properties.get(name)
            # A subtype often restates a property only to add a description or a limit.
            both = earlier is not None and earlier.file == inner.file
            properties[name] = Node({"allOf": [earlier.value, inner.value]}, inner.file) if earlier and both else inner
        required.extend(name.value for name in part.get("required").elements() if isinstance(name.value, str))
        items = part.get("items") if isinstance(part.value.get("items"), dict) else items
        branches = part.get("oneOf").elements() or part.get("anyOf").elements() or branches

    absorb(node)
    return Shape(keywords, properties, list(dict.fromkeys(required)), items, branches, title)


def is_read_only(references: References, node: Node) -> bool:
    if not isinstance(node.value, dict):
        return False
    indirect = "$ref" in node.value or "allOf" in node.value
    return (merged(references, node).keywords if indirect else node.value).get("readOnly") is True


class Converter:
    """Converts the arguments of one operation, and collects the components that they share."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._names: dict[int, str] = {}
        self._pending: deque[tuple[str, Node]] = deque()
        self._nodes = 0

    def arguments(self, nodes: dict[str, Node]) -> dict[str, JsonObject]:
        """Each gets an equal share of what is left, so that a huge argument does not starve the next."""
        converted = {}
        for at, (name, node) in enumerate(nodes.items()):
            share = max(30, 4 * (_MAX_NODES - self._nodes) // (len(nodes) - at + 3))
            converted[name] = self._convert(node, 0, self._nodes + share)
        return converted

    def definitions(self) -> JsonObject:
        """The `$defs` that the arguments need. Nearer components come first, so the far ones are those cut short."""
        found = {}
        while self._pending:
            name, node = self._pending.popleft()
            found[name] = self._convert(node, 1, _MAX_NODES)
        return found

    def _convert(self, node: Node, depth: int, limit: int) -> JsonObject:
        if not isinstance(node.value, dict):
            return {}
        self._nodes += 1
        prose = 600 if depth == 0 else 160 if depth <= 2 else 0
        if _STRUCTURE.isdisjoint(node.value) and "required" not in node.value:
            keywords, result = node.value, simple_keywords(node.value, prose)
        elif depth and self._nodes <= limit and (name := self._shared(node)):
            keywords, result = node.value, {"$ref": f"#/$defs/{name}"} | simple_keywords(node.value, prose)
        else:
            shape = merged(self._references, node)
            keywords, result = shape.keywords, simple_keywords(shape.keywords, prose)
            if depth == 0 or (depth < _MAX_DEPTH and self._nodes <= limit):
                result |= self._structure(shape, node, depth + 1, limit)
        return allow_null(result) if is_nullable(keywords) else result

    def _shared(self, node: Node) -> str | None:
        """The name in `$defs` for a reference to an object or an array; simpler components are written in place.

        Unions are written in place too: one that lists itself would otherwise send a validator in a circle.
        """
        if not is_reference(node) or len(_STRUCTURE.intersection(node.value)) > 1:
            return None
        target = self._references.target(node)
        if id(target.value) not in self._names:
            shape = merged(self._references, target)
            if shape.branches or not (shape.properties or shape.items):
                return None
            name = re.sub(r"[^\w.-]", "_", component_name(node), flags=re.ASCII)[:80] or "schema"
            while name in self._names.values():
                name += "_"
            self._names[id(target.value)] = name
            self._pending.append((name, target))
        return self._names[id(target.value)]

    def _structure(self, shape: Shape, node: Node, depth: int, limit: int) -> JsonObject:
        result: JsonObject = {}
        hidden = {name for name, inner in shape.properties.items() if is_read_only(self._references, inner)}
        if shape.properties:
            shown = {name: inner for name, inner in shape.properties.items() if name not in hidden}
            result["properties"] = {name: self._convert(inner, depth, limit) for name, inner in shown.items()}
        if required := [name for name in shape.required if name not in hidden]:
            result["required"] = required
        if shape.items is not None and "prefixItems" not in shape.keywords:
            result["items"] = self._convert(shape.items, depth, limit)
        others = self._references.resolve(node).get("additionalProperties")
        if "patternProperties" not in shape.keywords and not shape.branches:
            if others.value is False and not hidden:
                result["additionalProperties"] = False
            elif isinstance(others.value, dict) and others.value:
                result["additionalProperties"] = self._convert(others, depth, limit)
        if shape.branches:
            result |= self._union(shape, depth, limit)
        return result

    def _union(self, shape: Shape, depth: int, limit: int) -> JsonObject:
        """Always `anyOf`: branches that were loosened, or that a discriminator told apart, may overlap."""
        branches = [self._convert(branch, depth, limit) for branch in shape.branches]
        if all("const" in branch for branch in branches):
            return {"enum": [branch["const"] for branch in branches]}
        return {"anyOf": branches}


def is_object(shape: Shape) -> bool:
    return "object" in (types_of(shape.keywords) or ["object"]) and shape.items is None


def check_is_schema(node: Node, what: str) -> None:
    """Raises SpecError if a node cannot be a schema."""
    if not isinstance(node.value, dict | bool | None):
        raise SpecError(f"the schema of {what} is not an object")
