"""What comes back from an upstream."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Literal, Protocol

from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Reply:
    """An upstream's answer to a call, or why there is none."""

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


@dataclass(frozen=True)
class CallWatch:
    """A client's hold on a call that is under way. Both ends may be on any thread."""

    on_progress: Callable[[JsonObject], None] | None = None
    """Gets the parameters of each of the upstream's progress notifications. It must not block."""
    cancelled: Future[None] = field(default_factory=Future)
    """Done once the client has given the call up."""


class Runner(Protocol):
    """Sends a call to the upstream that owns its tool."""

    @property
    def call_timeout(self) -> float:
        """The seconds within which `run` returns."""

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None, watch: CallWatch | None = None) -> Reply:
        """Blocks, never raises, and never sends a write twice. `principal_id` is given only if it is verified."""
