"""The tools that one source has at one time."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rsta.core.tools import SetAside, Tool
from rsta.core.values import Json, JsonObject
from rsta.sources.tools.tool_lists import read_tools

logger = logging.getLogger(__name__)

_LOGGED = 20


@dataclass(frozen=True, slots=True)
class Exposed:
    """A tool that is served and can be run."""

    object: str
    source: str
    definition: JsonObject
    """In MCP's form, under the upstream's own name."""
    passthrough: bool


@dataclass(frozen=True, eq=False)
class Listing:
    """The tools of one source, and those that were set aside."""

    tools: list[Tool] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    originals: Mapping[str, JsonObject] = field(default_factory=dict)
    """The upstream's own definitions, by the tools' names in the catalog."""

    @cached_property
    def by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}

    def original(self, tool: Tool) -> JsonObject:
        """With the schema as rsta mended it, since one that is missing or malformed would break a client's list."""
        hints = {key: value for key, value in tool.definition.items() if key == "annotations"}  # `effects` sets them
        return self.originals[tool.name] | hints | {"inputSchema": {"type": "object"} | tool.definition["inputSchema"]}


def read_listing(
    entries: Sequence[Json], skipped: Sequence[SetAside] = (), originals: Mapping[str, JsonObject] | None = None
) -> Listing:
    """Reads a source's tool definitions, and logs those that are set aside."""
    tools, malformed = read_tools(entries)
    for entry in [*skipped, *malformed][:_LOGGED]:
        logger.warning("%s is set aside: %s.", entry.name, entry.reason)
    return Listing(tools, [*skipped, *malformed], originals or {})
