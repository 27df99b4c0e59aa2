"""A tool list from the calls alone, for runs that bring none to a service that has none."""

from collections import Counter, defaultdict
from contextlib import suppress

from rsta.candidates.transcript import read_messages
from rsta.core.errors import RequestError
from rsta.core.shapes import objects
from rsta.core.state import Step
from rsta.core.values import JsonObject
from rsta.learning.ingest.importing.runs import UncheckedRun

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


class InferredTools:
    """Works out tool definitions from the calls that were made.

    Of a whole file: a list made from one run would tell each of its decisions what comes later.
    """

    def __init__(self) -> None:
        self._calls: Counter[str] = Counter()
        self._given: dict[str, Counter[str]] = defaultdict(Counter)
        self._types: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._descriptions: dict[str, str] = {}

    def add(self, found: UncheckedRun) -> None:
        self._descriptions |= found.descriptions
        with suppress(RequestError):  # named when the run is read
            for step in read_messages(objects(found.run["messages"]))[0]:
                if isinstance(step, Step):
                    self._calls[step.object] += 1
                    for name, value in step.parameters.items():
                        self._given[step.object][name] += value is not None
                        self._types[step.object, name].add(_TYPES.get(type(value), "null"))

    def definitions(self) -> list[JsonObject]:
        """A parameter that every call gave counts as required."""
        tools = []
        for tool, calls in sorted(self._calls.items()):
            given = self._given[tool]
            types = {name: sorted(self._types[tool, name]) for name in given}
            schema = {
                "type": "object",
                "properties": {name: {"type": seen if len(seen) > 1 else seen[0]} for name, seen in types.items()},
                "required": [name for name, count in given.items() if count == calls],
            }
            tools.append({"name": tool, "description": self._descriptions.get(tool, ""), "inputSchema": schema})
        return tools
