"""A shallow outline of what an operation returns: enough to tell which ids it yields, not to validate against."""

from collections import deque

from rsta.core.values import JsonObject
from rsta.sources.openapi.arguments import best_media_type
from rsta.sources.openapi.keywords import types_of
from rsta.sources.openapi.references import Node, References, SpecError
from rsta.sources.openapi.schemas import Shape, merged

_MAX_LEVELS = 3
_MAX_PROPERTIES = 150
_MAX_BRANCHES = 8
_MAX_ARRAYS = 3


class Outliner:
    """Reduces a response's schema to a shallow outline."""

    def __init__(self, references: References) -> None:
        self._references = references
        # Holding the node keeps its id from being reused.
        self._shapes: dict[int, tuple[Node, Shape]] = {}

    def outline(self, operation: Node) -> JsonObject | None:
        """None if no success response is described, or if it cannot be read."""
        try:
            return self._outline(self._success_schema(operation)) or None
        except (SpecError, RecursionError):
            return None

    def _success_schema(self, operation: Node) -> Node:
        responses = operation.get("responses").members()
        for status in sorted(code for code in responses if code.startswith("2")) or responses.keys() & {"default"}:
            response = self._references.resolve(responses[status])
            content = response.get("content").members()
            media_type = best_media_type(list(content))
            schema = (response if media_type is None else content[media_type]).get("schema")
            if schema.value:
                return schema
        return Node(None, operation.file)

    def _outline(self, schema: Node) -> JsonObject:
        """Level by level, so that the limit cuts the deepest properties."""
        pending: deque[tuple[JsonObject, Shape, int]] = deque()

        def start(node: Node, level: int, arrays: int = 0) -> JsonObject:
            shape = self._shape(node)
            types = [name for name in types_of(shape.keywords) if name != "null"]
            implied = "object" if shape.properties else "array" if shape.items else None
            result: JsonObject = {"type": kind} if (kind := implied or next(iter(types), None)) else {}
            if shape.title:
                result["title"] = shape.title[:80]
            if shape.properties and level < _MAX_LEVELS:
                pending.append((result, shape, level))
            elif shape.items is not None and arrays < _MAX_ARRAYS:
                result["items"] = start(shape.items, level, arrays + 1)
            return result

        top, room = start(schema, 0), _MAX_PROPERTIES
        while pending and room:
            result, shape, level = pending.popleft()
            names = list(shape.properties)
            if len(names) > room:
                names = sorted(names, key=lambda name: not name.lower().endswith(("id", "ids")))[:room]
            room -= len(names)
            result["properties"] = {name: start(shape.properties[name], level + 1) for name in names}
        return top

    def _shape(self, node: Node) -> Shape:
        """A union is outlined as its first real branch, with the properties of the others added."""
        key = id(node.value)
        if key not in self._shapes:
            shape = merged(self._references, node)
            branches = [merged(self._references, branch) for branch in shape.branches[:_MAX_BRANCHES]]
            branches = [branch for branch in branches if branch.keywords.get("type") != "null"]
            if branches:
                first = branches[0]
                properties = dict(shape.properties)
                # "An id, or the object when expanded" stays an id.
                for branch in branches if first.properties else ():
                    properties |= {name: inner for name, inner in branch.properties.items() if name not in properties}
                title = shape.title or next((branch.title for branch in branches if branch.title), "")
                shape = Shape(first.keywords | shape.keywords, properties, [], shape.items or first.items, [], title)
            self._shapes[key] = (node, shape)
        return self._shapes[key][1]
