"""An MCP server as a source of tools, which are named `server.tool`."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from rsta.config.servers import Server
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, flaw
from rsta.sources.tools.listings import Listing, read_listing
from rsta.sources.upstreams.readers import readers_of


class ToolServer:
    """The tools of one MCP server, kept up to date over its connection."""

    def __init__(self, name: str, server: Server, folder: Path) -> None:
        from rsta.sources.upstreams.connection import Connection

        self.name = self.label = name
        self.settings = server
        self.listing = Listing()
        self.answered_at: float | None = None
        """When it first listed its tools."""
        self.on_change: Callable[[], None] = lambda: None
        self._readers = readers_of(name)
        self.runner = Connection(name, server, folder, self._adopt)
        self.runner.start()

    def _adopt(self, entries: list[Json]) -> Mapping[str, Tool]:
        named: list[Json] = []
        originals: dict[str, JsonObject] = {}
        for entry in entries:
            own = entry.get("name") if isinstance(entry, dict) else None
            if not isinstance(own, str) or not own.strip():
                named.append({} if isinstance(entry, dict) else entry)
            elif self.settings.offers(own, self.name):
                # In a tool list `function` wraps a whole definition, whose name would escape the prefix.
                entry = {key: value for key, value in entry.items() if key != "function" and value is not None}
                named.append(entry | {"name": f"{self.name}.{own}"})
                if not flaw(entry):
                    originals.setdefault(f"{self.name}.{own}", entry)
        self.listing = read_listing(named, originals=originals)
        self.answered_at = self.answered_at or time.monotonic()
        self.on_change()
        return self.listing.by_name

    def reader(self, method: str) -> Tool | None:
        """What stands for `resources/read` or `prompts/get`, if the server has it and `include` and `exclude` allow."""
        tool = self._readers.get(method)
        offered = self.runner.capabilities.get(method.partition("/")[0]) is not None
        if tool and offered and self.settings.offers(method, self.name) and tool.name not in self.listing.by_name:
            return tool
        return None

    @property
    def trouble(self) -> str | None:
        fault = self.runner.fault
        return f"The server {self.name!r} {fault.cause}. {fault.remedy}".strip() if fault else None

    @property
    def loading(self) -> bool:
        return not self.runner.settled.is_set()

    def refresh(self) -> None:
        """Its connection keeps it up to date."""

    def wait(self, seconds: float | None) -> None:
        self.runner.settled.wait(seconds)
