"""What a source of tools or signals must do. The pipeline's own Protocols are in `rsta.pipeline`."""

from collections.abc import Hashable, Sequence
from typing import Protocol

from rsta.core.retrieved import FoundTools, Grounding, Usage
from rsta.core.state import State
from rsta.core.values import Floats, JsonObject


class ValueScorer(Hashable, Protocol):
    """What a model knows of arguments."""

    def __call__(self, rows: Floats) -> Floats:
        """For each row of features, the chance that the value is right for the parameter."""

    def usage(self, terms: tuple[str, ...]) -> Usage:
        """How agents use a parameter that has these terms."""


class Preranker(Protocol):
    """Guesses cheaply which tools can reach the slate."""

    def __call__(self, state: State, found: FoundTools) -> Floats:
        """For each tool, its share of the chance of being next."""

    def study(self, blank: Grounding) -> None:
        """Works out ahead what it, and the ranker after it, derive from this tool alone."""


class Source(Protocol):
    """Lists tools. Name your own class under `sources:` as `provider: module:Class`."""

    def tools(self) -> Sequence[JsonObject]:
        """Tool definitions in MCP's, OpenAI's or Anthropic's form. Raise if they cannot be listed now."""


class SignalProvider(Protocol):
    """Looks up a signal's row by its key. Name your own class as a signal's `provider`."""

    def lookup(self, key: str) -> JsonObject | None:
        """The fields known for this key, or None if there are none. Raise if the source is down."""
