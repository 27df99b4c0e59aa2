"""Tools that the program around a service lists and runs itself, as the bench does with a world's."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from rsta.config.sources import SourceConfig
from rsta.core.replies import Runner
from rsta.core.values import JsonObject
from rsta.sources.tools.listings import Listing, read_listing


class AttachedTools:
    """A source whose tools are whatever it was last offered. Its runner is not the service's to stop."""

    loading, trouble = False, None

    def __init__(self, name: str, runner: Runner) -> None:
        self.name = self.label = name
        self.settings, self.runner = SourceConfig(tools=Path(name)), runner
        self.listing = Listing()
        self.on_change: Callable[[], None] = lambda: None
        self._entries: Sequence[JsonObject] = ()

    def offer(self, entries: Sequence[JsonObject]) -> None:
        """In MCP's form. As behind a gateway, `server.tool` is passed through as `tool` unless another is too."""
        if entries == self._entries:
            return
        own = {entry["name"]: entry["name"].split(".", 1)[-1] for entry in entries}
        uses = Counter(own.values())
        shown = {name: short if uses[short] == 1 else name for name, short in own.items()}
        # A client would refuse each result that strays from an `outputSchema`.
        originals = {one["name"]: one | {"name": shown[one["name"]], "outputSchema": None} for one in entries}
        self._entries, self.listing = entries, read_listing(entries, originals=originals)

    def refresh(self) -> None:
        """It changes only by `offer`."""

    def wait(self, seconds: float | None) -> None:
        """It is never on its way."""
