"""The tools that a class of the user's own lists, asked for again now and then."""

import json
import logging
import time
from collections.abc import Callable
from typing import Any

from rsta.config.classes import cause_of
from rsta.config.sources import SourceConfig
from rsta.core.errors import PluginError
from rsta.core.files.reloading import Reloader
from rsta.core.values import Json
from rsta.sources.tools.listings import Listing, read_listing
from rsta.sources.tools.tool_lists import entry_name, with_prefix

logger = logging.getLogger(__name__)


class OwnSource:
    """The tools of a user's class. It is asked in the background, and if it fails its last good list stays in use."""

    runner = None

    def __init__(self, name: str, source: Any, settings: SourceConfig) -> None:
        self.name, self.label, self.settings = name, settings.prefix or name, settings
        self.listing = Listing()
        self.on_change: Callable[[], None] = lambda: None
        self._source = source
        self._entries: list[Json] = []
        self._asked_at = float("-inf")
        self._reloader = Reloader(self._read, lambda error: logger.error("The source %s failed", name, exc_info=error))
        self.refresh()

    @property
    def loading(self) -> bool:
        return self._reloader.reading is not None

    @property
    def trouble(self) -> str | None:
        return None if (error := self._reloader.error) is None else cause_of(error)

    def refresh(self) -> None:
        self._reloader.refresh(
            is_due=lambda: time.monotonic() >= self._asked_at + self.settings.cache, in_background=True
        )

    def wait(self, seconds: float | None) -> None:
        self._reloader.wait(seconds)

    def _read(self) -> None:
        self._asked_at = time.monotonic()
        entries, prefix = tools_of(self.name, self._source), self.settings.prefix
        if entries != self._entries:
            self._entries = entries
            offered = [entry for entry in entries if self.settings.offers(entry_name(entry) or "", prefix)]
            self.listing = read_listing([with_prefix(entry, prefix) for entry in offered] if prefix else offered)
            self.on_change()


def tools_of(name: str, source: Any) -> list[Json]:
    """A copy of what the source lists. Raises what it raises, and PluginError if that is no list of JSON objects."""
    listed = source.tools()
    if not (isinstance(listed, list | tuple) and all(isinstance(entry, dict) for entry in listed)):
        raise PluginError(f"{name} returned {listed!r:.80}. Return a list with a dict for each tool.")
    try:
        entries: list[Json] = json.loads(json.dumps(listed, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise PluginError(f"{name} returned what JSON cannot hold: {cause_of(error)}.") from None
    return entries
