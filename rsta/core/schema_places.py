"""Walks a tool's JSON Schema beside a value, so that what holds for a top-level argument holds at every depth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from rsta.core.locks import cached_property
from rsta.core.values import Json, JsonObject, same_value

_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_DEFAULTS_IN_DEFAULTS = 3
"""A schema that refers to itself could otherwise be filled in for ever."""


@dataclass(frozen=True)
class SchemaPlace:
    """What a schema declares for one place in the arguments. It declares nothing where it does not reach."""

    nodes: Sequence[Json]
    root: JsonObject

    @cached_property
    def _possible(self) -> list[JsonObject]:
        return self._expanded(lambda branches: branches)

    @cached_property
    def names(self) -> list[str]:
        """The properties, of any branch."""
        return list(dict.fromkeys(name for node in self._possible for name in _properties(node)))

    @cached_property
    def types(self) -> set[str]:
        """The JSON types that some branch asks for."""
        return {kind for node in self._possible for kind in _types(node)}

    def requires(self, name: str) -> bool:
        return any(name in _listed(node, "required") for node in self._possible)

    def field(self, name: str) -> "SchemaPlace":
        return self._field(self._possible, name)

    def element(self, index: int) -> "SchemaPlace":
        return self._elements[min(index, len(self._elements) - 1)]

    @cached_property
    def _elements(self) -> list["SchemaPlace"]:
        """Those that a tuple declares one by one, and last the place of all further ones."""
        firsts = [_listed(node, "prefixItems") or _listed(node, "items") for node in self._possible]
        rests = [node.get("additionalItems", node.get("items")) for node in self._possible]
        return [
            SchemaPlace(
                [one[at] if at < len(one) else rest for one, rest in zip(firsts, rests, strict=True)], self.root
            )
            for at in range(max(map(len, firsts), default=0) + 1)
        ]

    @cached_property
    def _has_defaults(self) -> bool:
        """Here or anywhere below. Most long lists have none, and need no walk."""
        seen: set[int] = set()
        waiting: list[Json] = list(self.nodes)
        for node in waiting:
            if isinstance(node, dict | list) and id(node) not in seen:
                seen.add(id(node))
                if isinstance(node, dict) and node.get("default") is not None:
                    return True
                if isinstance(node, dict) and isinstance(node.get("$ref"), str):
                    waiting.append(pointed_at(node["$ref"], self.root))
                waiting += node.values() if isinstance(node, dict) else node
        return False

    def with_defaults(self, value: Json, room: int = _DEFAULTS_IN_DEFAULTS) -> Json:
        """Of a union, the first branch that fits the value gives the defaults."""
        if not isinstance(value, dict | list) or not self._possible:
            return value
        if isinstance(value, list):
            if not self._has_defaults:
                return value
            return [self.element(at).with_defaults(inner, room) for at, inner in enumerate(value)]
        nodes = self._expanded(lambda branches: [one for one in branches if self._fits(one, value)][:1] or branches)
        filled = {name: self._field(nodes, name).with_defaults(inner, room) for name, inner in value.items()}
        for name in (name for node in nodes for name in _properties(node) if room and name not in filled):
            place = self._field(nodes, name)
            default = next((node["default"] for node in place._possible if "default" in node), None)
            if default is not None:
                filled[name] = place.with_defaults(default, room - 1)
        return filled

    def _field(self, nodes: list[JsonObject], name: str) -> "SchemaPlace":
        found = [_properties(node)[name] for node in nodes if name in _properties(node)]
        return SchemaPlace(found or [node.get("additionalProperties") for node in nodes], self.root)

    def _fits(self, branch: Json, value: JsonObject) -> bool:
        """By what tells branches apart: their type, the names that they need, and a tag such as `kind: card`."""
        place = SchemaPlace([branch], self.root)
        certain = place._expanded(lambda branches: [])
        if place.types and "object" not in place.types:
            return False
        if any(name not in value for node in certain for name in _listed(node, "required")):
            return False
        tags = ((_choices(node), value[name]) for name in value for node in self._field(certain, name)._possible)
        return all(any(same_value(choice, given) for choice in choices) for choices, given in tags if choices)

    def _expanded(self, choose: Callable[[list[Json]], list[Json]]) -> list[JsonObject]:
        """The nodes with all that they refer to, and with the branches that `choose` takes from each union."""
        found: dict[int, JsonObject] = {}
        waiting = list(self.nodes)
        for node in waiting:
            if isinstance(node, dict) and id(node) not in found:
                found[id(node)] = node
                if isinstance(node.get("$ref"), str):
                    waiting.append(pointed_at(node["$ref"], self.root))
                waiting += _listed(node, "allOf")
                conditional = [node[key] for key in ("then", "else") if key in node]
                for branches in filter(None, (_listed(node, "anyOf"), _listed(node, "oneOf"), conditional)):
                    waiting += choose(branches)
        return list(found.values())


def json_type(value: Json) -> str:
    """The name of a value's type in JSON Schema."""
    return _JSON_TYPES.get(type(value), "object")


def pointed_at(reference: str, root: JsonObject) -> Json:
    """What a `$ref` within the document refers to; None if nothing."""
    node: Json = root
    for part in unquote(reference).split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and key.isdigit() and int(key) < len(node):
            node = node[int(key)]
        else:
            node = node.get(key) if isinstance(node, dict) else None
    return node if reference == "#" or reference.startswith("#/") else None


def _properties(node: JsonObject) -> JsonObject:
    properties = node.get("properties")
    return properties if isinstance(properties, dict) else {}


def _listed(node: JsonObject, key: str) -> list[Json]:
    listed = node.get(key)
    return listed if isinstance(listed, list) else []


def _choices(node: JsonObject) -> list[Json]:
    return [node["const"]] if "const" in node else _listed(node, "enum")


def _types(node: JsonObject) -> Iterator[str]:
    if "type" in node:
        yield from _listed(node, "type") or [str(node["type"])]
    else:
        yield from map(json_type, _choices(node))
        yield from (kind for key, kind in (("properties", "object"), ("items", "array")) if key in node)
