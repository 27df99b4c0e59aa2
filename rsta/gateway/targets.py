"""Finds the tool and upstream that a request means. Only the service's own definitions count."""

from dataclasses import dataclass

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.finding import FoundItem, look_up
from rsta.candidates.items.item_tools import item_tools
from rsta.candidates.items.named import Basket
from rsta.candidates.sources import Sources
from rsta.config.schema import Config
from rsta.core.errors import did_you_mean
from rsta.core.replies import Runner
from rsta.core.spelling import folded_key
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, shorten
from rsta.gateway.arguments import as_meant, faults, paths_read
from rsta.gateway.names import Names
from rsta.sources.tools.statements import effect_of
from rsta.sources.upstreams.readers import normal_uri


class InvalidCallError(Exception):
    """The call cannot run whatever the rules say. The message is for the agent."""


class UpstreamDownError(InvalidCallError):
    """The call may be sound, but a source that it needs has not answered."""


@dataclass(frozen=True)
class Target:
    """The tool that a request means, its arguments, and the upstream that runs it."""

    action_space: ActionSpace
    tool: Tool
    arguments: JsonObject
    runner: Runner


class Targets:
    """Resolves the object of a run request to its `Target`."""

    def __init__(self, sources: Sources, config: Config, *, all_pass: bool, delegates: bool) -> None:
        self._sources, self._config, self._all_pass, self._delegates = sources, config, all_pass, delegates
        self._names = Names([], all_pass=all_pass)

    def names(self) -> Names:
        if (tools := self._sources.exposed()) is not self._names.tools:
            self._names = Names(tools, all_pass=self._all_pass, delegates=self._delegates)
        return self._names

    def passed(self, name: str) -> str:
        """The object behind a name of the tool list."""
        if self._sources.reader(name):
            return name
        names = self.names()
        if object := names.passed(name):
            return object
        if rivals := [names.shown(object) for object in names.meanings(name) if names.shown(object) != object]:
            raise InvalidCallError(f"{name} may be {' or '.join(rivals[:5])}. Name one.")
        name, troubles = shorten(name, 80), " ".join(self._sources.warnings())
        raise InvalidCallError(f"There is no tool {name}.{did_you_mean(name, names.listed)} {troubles}".strip())

    def find(
        self, object: str, arguments: JsonObject, *, read_only: bool, item_tool: str | None = None, listed: bool = False
    ) -> Target:
        """`item_tool` is the tool that a slate named for an item. `listed` says that the agent has its schema."""
        self._sources.await_object(object)
        action_space = self._sources.current(patient=False)
        if reader := self._sources.reader(object):
            return Target(action_space, reader[0], _reading(reader[0], arguments), reader[1])
        if not action_space.tool(object) or self._sources.items:
            action_space = self._sources.current()
        if (tool := action_space.tool(object)) is None:
            if item := look_up(action_space.item_indexes, object):
                name, arguments = _taking(item, action_space, arguments, read_only, item_tool)
            else:
                name = self._spelt_otherwise(object, action_space)
            self._sources.await_object(name)
            action_space = self._sources.current()
            if (tool := action_space.tool(name)) is None:
                raise InvalidCallError(f"{name} has just been withdrawn. Ask for a new slate.")
        runner = self._sources.runner(tool.name)
        if runner is None:
            raise InvalidCallError(
                f"rsta has no upstream for {tool.name}. Call it where it lives, and report it in `observed`."
            )
        if read_only and tool.effect != "read":
            raise InvalidCallError(f"{tool.name} is not read-only, so run_read refuses it. Use run_action.")
        if read_only and effect_of(tool, arguments) != "read":
            raise InvalidCallError("This statement changes the database, so run_read refuses it. Use run_action.")
        if tool.effect != "read" and (lost := next((s.name for s in self._sources.items if not s.index), None)):
            raise UpstreamDownError(
                f"{lost} has not been read, so its stock, prices and permissions cannot be checked."
            )
        arguments = as_meant(tool, arguments)
        arguments = Basket.of(action_space.item_indexes, tool, arguments).respelt(arguments)
        if problems := faults(tool, arguments, paths_read(self._config, tool.name)):
            wrong = "; ".join(problems[:5]).rstrip(".?")
            remedy = "" if listed else " describe_action has the schema."
            raise InvalidCallError(f"The arguments do not fit {tool.name}: {wrong}.{remedy}")
        return Target(action_space, tool, arguments, runner)

    def _spelt_otherwise(self, object: str, action_space: ActionSpace) -> str:
        meant, name = self.names().meanings(object), shorten(object, 80)
        if len(meant) == 1:
            return meant[0]
        if meant:
            raise InvalidCallError(f"{name} may be {' or '.join(meant[:5])}. Name one.")
        if aside := next((entry for entry in action_space.catalog.set_aside if entry.name == name), None):
            raise InvalidCallError(f"{name} is set aside: {aside.reason}.")
        if trouble := self._sources.trouble_with(object):
            raise UpstreamDownError(trouble)
        remedy = "Use an `object` from a slate."
        raise InvalidCallError(
            f"There is no tool or item {name}.{did_you_mean(name, action_space.catalog.rows)} {remedy}"
        )


def _reading(reader: Tool, arguments: JsonObject) -> JsonObject:
    """The arguments with which a resource is read, or a prompt is got."""
    if problems := faults(reader, arguments):
        raise InvalidCallError(f"The arguments do not fit {reader.name}: {'; '.join(problems[:5])}.")
    if "uri" not in arguments:
        return arguments
    try:
        return {"uri": normal_uri(arguments["uri"])}
    except ValueError as error:
        raise InvalidCallError(f"That address cannot be read: {error}. Write it out plainly.") from None


def _taking(
    item: FoundItem, action_space: ActionSpace, arguments: JsonObject, read_only: bool, item_tool: str | None
) -> tuple[str, JsonObject]:
    """The call of the one tool that takes the item with these arguments."""
    id = item.item["id"]
    tools = [
        tool for tool in action_space.catalog.tools if (tool.effect == "read") == read_only or tool.name == item_tool
    ]
    slots = item_tools([tool for tool in tools if item_tool in (None, tool.name)], item.columns)
    calls = {name: {slot.name: [id] if slot.type == "array" else id} | arguments for name, slot in slots.items()}
    fitting = [
        tool.name
        for tool in tools
        if tool.name in calls and arguments.keys() <= {p.name for p in tool.parameters}
        if not faults(tool, as_meant(tool, calls[tool.name]))
    ]
    names = fitting or list(calls)
    if len(names) != 1:
        among = f" ({', '.join(names[:5])})" if names else ""
        raise InvalidCallError(f"{id} is an item. Send the `tool` of its step{among} as `object`.")
    given = calls[names[0]][slots[names[0]].name]
    if item.columns.keys_of(item.item).isdisjoint(map(folded_key, given if isinstance(given, list) else [given])):
        raise InvalidCallError(f"`{slots[names[0]].name}` names another item than {id}. Make the two agree.")
    return names[0], calls[names[0]]
