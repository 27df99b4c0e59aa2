"""What comes back from an upstream."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Reply:
    status: Literal["ran", "failed", "unknown", "unsent"]
    """`failed`: the upstream said so. `unknown`: it may have acted. `unsent`: it certainly never got the call."""
    content: list[JsonObject] = field(default_factory=list)
    """The upstream's MCP content blocks, as on the wire."""
    structured: Json = None
    problem: str = ""
    """rsta's own words on what went wrong, for the agent. They quote no setting."""
    retry_after: float | None = None
    """Seconds, if the upstream named a pause."""

    @property
    def result(self) -> Json:
        """What rules and the ranker read."""
        if self.structured is not None:
            return self.structured
        return "\n".join(block["text"] for block in self.content if block.get("type") == "text")


class Runner(Protocol):
    @property
    def call_timeout(self) -> float:
        """The seconds within which `run` returns."""

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None) -> Reply:
        """Blocks, never raises, and never sends a write twice. `principal_id` is given only if it is verified."""
