"""A black-box world whose tools are those of real MCP servers."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from rsta.config.mistakes import mistakes
from rsta.config.servers import Server
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.sources.tools.tool_servers import ToolServer
from rsta.taskcards.environments.environment import Environment, ToolResult


class McpEnvironment(Environment):
    """Gives `tools` and `call`, with tools named `server.tool`. A subclass gives `servers`, and the rest.

    A server starts when it is first needed, and lives on from one episode to the next unless `reset` calls `stop`.
    """

    hidden: Sequence[str] = ()
    """Globs of the tools that no agent gets. `reset` and `score` can still call them."""

    def servers(self) -> Mapping[str, JsonObject]:
        """As `mcpServers` has them. They may differ by task, and one whose entry changes is started anew."""
        raise NotImplementedError

    @property
    def folder(self) -> Path:
        """For the servers' data, and their working folder. It is empty at first, and no other process has it."""
        return Path(self._scratch.name)

    def tools(self) -> list[JsonObject]:
        return [one for one in self._all_tools() if not any(fnmatchcase(one["name"], glob) for glob in self.hidden)]

    def _all_tools(self) -> list[JsonObject]:
        started = [self._started(name) for name in self.servers()]
        return [one | {"name": name} for server in started for name, one in _ready(server).listing.originals.items()]

    def call(self, tool: str, arguments: JsonObject) -> ToolResult:
        name = next((name for name in self.servers() if tool.startswith(f"{name}.")), None)
        server = None if name is None else _ready(self._started(name))
        if server is None or tool not in server.listing.by_name:
            return ToolResult(f"There is no tool {tool}.", failed=True)
        reply = server.runner.run(server.listing.by_name[tool], arguments, None)
        if reply.problem and not reply.content:  # the server itself said nothing
            raise ConfigError(f"The server {reply.problem}")
        text = "\n".join(block["text"] for block in reply.content if block.get("type") == "text")
        return ToolResult(reply.result, reply.status != "ran", text)

    def stop(self, *names: str) -> None:
        """Stops these servers, or all. Each starts again when it is next needed."""
        stopping = [self._running.pop(name) for name in names or list(self._running) if name in self._running]
        for _, server in stopping:
            server.runner.loop.stop()
        for _, server in stopping:
            server.runner.loop.join()

    def close(self) -> None:
        self.stop()
        self._scratch.cleanup()

    # These two are made late, so that a subclass's `__init__` need not call ours.
    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(ignore_cleanup_errors=True)

    @cached_property
    def _running(self) -> dict[str, tuple[JsonObject, ToolServer]]:
        return {}

    def _started(self, name: str) -> ToolServer:
        # The bench's own limit comes first, and ends the whole world.
        entry = {"timeout": 2 * self.timeout, "call_timeout": 2 * self.timeout} | self.servers()[name]
        if name in self._running and self._running[name][0] != entry:
            self.stop(name)
        if name not in self._running:
            try:
                settings = Server.model_validate(entry, context={"folder": self.folder})
            except ValidationError as error:
                raise ConfigError(f"The server {name}: {mistakes(error, Server)[0][1]}") from None
            self._running[name] = entry, ToolServer(name, settings, self.folder)
        return self._running[name][1]


def _ready(server: ToolServer) -> ToolServer:
    server.wait(None)
    if server.trouble:
        raise ConfigError(server.trouble)
    return server
