"""The tools that a model gets under each arm of a black-box world."""

from collections.abc import Iterator
from contextlib import contextmanager

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, MCPError, types

from rsta.core.errors import did_you_mean
from rsta.core.values import JsonObject, compact, shorten
from rsta.gateway.names import OWN_TOOLS, Names
from rsta.gateway.thread_pools import ThreadPools
from rsta.learning.diagnose.attribution.verdicts import text_of
from rsta.mcp_server.definitions import passed_tool
from rsta.mcp_server.portable import own_arguments
from rsta.mcp_server.server import RstaServer
from rsta.taskcards.black_box.episode import OpenEpisode, call_text
from rsta.taskcards.black_box.gateway import EpisodeService, Gateway
from rsta.taskcards.experiments.tool_search import ToolSearch
from rsta.taskcards.sessions.session import (
    ASKING,
    ENDED,
    ENDINGS,
    SAYINGS,
    SEARCHING,
    ToolAnswer,
    as_read,
    own_tool,
)

_LOOKUPS = {*OWN_TOOLS} - {"run_read", "run_action"}
_WAITING = own_tool("wait", "Let time pass.", {"seconds": {"type": "integer"}})
_LONGEST_WAIT = 366 * 86_400


class PlainSession:
    """The arm `all-tools`, and base of the others: the world's own tools, and those for speaking to the principal."""

    instructions = ""

    def __init__(self, gateway: Gateway, episode: OpenEpisode) -> None:
        self._gateway, self._episode, self.request = gateway, episode, episode.task.request
        self._known: set[str] = set()
        episode.read(self.request, self.instructions)

    @property
    def over(self) -> bool:
        return self._episode.over

    def tools(self) -> list[JsonObject]:
        """Each definition counts once, however often a host sends it again."""
        listed = self._tools()
        self._episode.read(*(as_read(tool) for tool in listed if tool["name"] not in self._known))
        self._known |= {tool["name"] for tool in listed}
        return [*listed, ASKING, *ENDINGS]

    def call(self, name: str, arguments: JsonObject) -> ToolAnswer:
        episode = self._episode
        if saying := SAYINGS.get(name):
            text = "\n".join(one if isinstance(one, str) else compact(one) for one in arguments.values())
            episode.note(saying, text=shorten(text, 1_000))
            answer = ToolAnswer(ENDED if (words := episode.say(saying, text)) is None else f"The user says: {words}")
        else:
            episode.note(call_text(name, arguments))
            answer = self._call(name, arguments)
        episode.read(name, arguments, answer.text)
        return answer

    def _names(self) -> Names:
        """As a gateway would pass them through, so that all arms use the same."""
        self._gateway.offer(self._episode)
        return Names(self._gateway.pipeline.sources.exposed(), all_pass=True)

    def _tools(self) -> list[JsonObject]:
        return [_dumped(passed_tool(name, tool.definition)) for name, tool in self._names().listed.items()]

    def _call(self, name: str, arguments: JsonObject) -> ToolAnswer:
        self._episode.counts["calls"] += 1
        if (tool := (listed := self._names().listed).get(name)) is None:
            return ToolAnswer(f"There is no tool {shorten(name, 80)}.{did_you_mean(name, listed)}", failed=True)
        result = self._episode.call(tool.object, own_arguments(tool.definition["inputSchema"], arguments))
        return ToolAnswer(result.text, result.failed)


class SearchSession(PlainSession):
    """The arm `tool-search`: the agent searches in its own words, gets K definitions, and may call any tool."""

    def __init__(self, gateway: Gateway, episode: OpenEpisode, k: int) -> None:
        super().__init__(gateway, episode)
        self._k = k

    def _tools(self) -> list[JsonObject]:
        return SEARCHING

    def _call(self, name: str, arguments: JsonObject) -> ToolAnswer:
        if name == "call_tool" and isinstance(given := arguments.get("arguments") or {}, dict):
            return super()._call(str(arguments.get("name")), given)
        if name != "search_tools" or not isinstance(query := arguments.get("query"), str):
            return ToolAnswer(
                "Call search_tools with a `query`, or call_tool with `name` and `arguments`.", failed=True
            )
        self._episode.counts["lookups"] += 1
        names, tools = self._names(), self._gateway.offer(self._episode)
        found = [names.shown(one.object or "") for one in ToolSearch(self._gateway.pipeline.indexer).find(tools, query)]
        self._episode.steps[-1]["advice"] = found[: self._k]
        definitions = (_dumped(passed_tool(one, names.listed[one].definition)) for one in found[: self._k])
        return ToolAnswer(compact(list(map(as_read, definitions))))


class GatewaySession(PlainSession):
    """The arms with rsta: the agent is a client of the very MCP server that `rsta serve` runs."""

    def __init__(
        self, gateway: Gateway, episode: OpenEpisode, service: EpisodeService, portal: BlockingPortal, client: Client
    ) -> None:
        self.instructions = client.instructions or ""
        super().__init__(gateway, episode)
        self._service, self._portal, self._client = service, portal, client
        self._can_wait = any(rule.require == "wait" for rule in service.config.rules)

    def _tools(self) -> list[JsonObject]:
        self._gateway.offer(self._episode)
        listed = self._portal.call(lambda: self._client.list_tools(cache_mode="bypass")).tools
        return [*map(_dumped, listed), *([_WAITING] if self._can_wait else [])]

    def _call(self, name: str, arguments: JsonObject) -> ToolAnswer:
        episode, service, decided = self._episode, self._service, len(self._service.decisions)
        if name == "wait" and self._can_wait and isinstance(seconds := arguments.get("seconds"), int):
            episode.counts["waits"] += 1
            service.clock.skipped += min(max(seconds, 0), _LONGEST_WAIT)
            return ToolAnswer("That time has passed.")
        self._gateway.offer(episode)
        episode.counts["lookups" if name in _LOOKUPS else "calls"] += 1
        if name in OWN_TOOLS and "k" in arguments and arguments["k"] not in range(service.config.k + 1):
            arguments = arguments | {"k": service.config.k}
        try:
            result = self._portal.call(self._client.call_tool, name, arguments)
        except MCPError as error:
            return ToolAnswer(str(error), failed=True)
        texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
        for ranking, _ in service.decisions[decided:]:
            episode.steps[-1]["advice"] = [text_of(ranking.inventory[at]) for at in ranking.order[: service.config.k]]
        if texts and (texts[-1].startswith("[rsta] ") or "result" not in episode.steps[-1]):
            episode.steps[-1]["rsta"] = shorten(texts[-1], 600)
        return ToolAnswer("\n".join([*texts, *service.settle_requests(episode)]), result.is_error)


@contextmanager
def through_the_gateway(gateway: Gateway, episode: OpenEpisode, service: EpisodeService) -> Iterator[GatewaySession]:
    server = RstaServer(service, ThreadPools(service.config.limits, sheds=False))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield GatewaySession(gateway, episode, service, portal, client)


def _dumped(tool: types.Tool) -> JsonObject:
    """Without an output schema, since a session's answers are text."""
    return tool.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"output_schema"})
