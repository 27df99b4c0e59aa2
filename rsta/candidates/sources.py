"""The service's own tools and items, kept up to date. A source that breaks leaves its last good copy in use."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.candidates.indexer import PATIENCE_SECONDS
from rsta.candidates.items.source import ItemSource
from rsta.candidates.offering import Offering
from rsta.candidates.tool_lists import read_tool_file, read_tools, with_prefix
from rsta.config.servers import Server
from rsta.core.errors import ConfigError, RstaError
from rsta.core.tools import SetAside, Tool
from rsta.core.values import Json
from rsta.files.stamps import file_stamp

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 30
_LOGGED = 20


@dataclass(frozen=True, eq=False)
class Listing:
    tools: list[Tool] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)


def _listing(entries: Sequence[Json], skipped: Sequence[SetAside] = ()) -> Listing:
    tools, malformed = read_tools(entries)
    for entry in [*skipped, *malformed][:_LOGGED]:
        logger.warning("%s is set aside: %s.", entry.name, entry.reason)
    return Listing(tools, [*skipped, *malformed])


class ToolFile:
    loading = False

    def __init__(self, path: Path, prefix: str | None = None) -> None:
        self.name = path.name
        self.trouble: str | None = None
        self._path, self._prefix = path.absolute(), prefix
        self._stamp = file_stamp(path)
        self.listing = self._read()

    def _read(self) -> Listing:
        entries, skipped = read_tool_file(self._path)
        return _listing([with_prefix(entry, self._prefix) for entry in entries] if self._prefix else entries, skipped)

    def refresh(self) -> None:
        if (stamp := file_stamp(self._path)) != self._stamp:
            self._stamp = stamp
            try:
                self.listing, self.trouble = self._read(), None
            except ConfigError as error:
                self.trouble = str(error)
                logger.warning("The last good tools stay in use. %s", error)

    def wait(self, seconds: float | None) -> None:
        """A file is read at once."""


class ToolServer:
    """Asked for its tools in the background, and again now and then until it has answered."""

    def __init__(self, name: str, server: Server, folder: Path) -> None:
        self.name = name
        self.trouble: str | None = None
        self.listing = Listing()
        self._server, self._folder = server, folder
        self._ask()

    def _ask(self) -> None:
        self._asked_at = time.monotonic()
        self._worker = threading.Thread(target=self._list, name="rsta-upstream", daemon=True)
        self._worker.start()

    def _list(self) -> None:
        from rsta.upstreams.listing import list_server

        try:
            self.listing, self.trouble = _listing(list_server(self.name, self._server, self._folder)), None
        except RstaError as error:
            self.trouble = str(error)
            logger.warning("%s", error)

    @property
    def loading(self) -> bool:
        return self._worker.is_alive()

    def refresh(self) -> None:
        if self.trouble and not self.loading and time.monotonic() - self._asked_at > _RETRY_SECONDS:
            self._ask()

    def wait(self, seconds: float | None) -> None:
        self._worker.join(seconds)


class Sources:
    def __init__(self, tools: Sequence[ToolFile | ToolServer], items: Sequence[ItemSource]) -> None:
        self.tools, self.items = list(tools), list(items)
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._lock = threading.Lock()
        self._listings: list[Listing] = []
        self._offering = Offering(Catalog([]))

    def wait(self) -> None:
        """Until every source has been read or has failed."""
        for source in (*self.tools, *self.items):
            source.wait(None)

    def current(self, patient: bool = True) -> Offering:
        """The first requests wait a little for sources that are still on their way."""
        for source in (*self.tools, *self.items) if patient else ():
            source.wait(max(0.0, self._deadline - time.monotonic()))
        with self._lock:
            for source in (*self.tools, *self.items):
                source.refresh()
            listings = [source.listing for source in self.tools]
            shelves = tuple(source.shelf for source in self.items if source.shelf)
            if listings != self._listings or shelves != self._offering.shelves:
                catalog = self._offering.catalog if listings == self._listings else self._merged(listings)
                self._listings, self._offering = listings, Offering(catalog, shelves)
            return self._offering

    def _merged(self, listings: list[Listing]) -> Catalog:
        kept: dict[str, tuple[Tool, str]] = {}
        set_aside = [entry for listing in listings for entry in listing.set_aside]
        for source, listing in zip(self.tools, listings, strict=True):
            for tool in listing.tools:
                first, origin = kept.setdefault(tool.name, (tool, source.name))
                if first.definition != tool.definition:
                    remedy = "give one of the sources a `prefix`"
                    reason = f"{source.name} repeats a name of {origin}, whose tool is served; {remedy}"
                    set_aside.append(SetAside(tool.name, reason, collision=True))
        return Catalog([tool for tool, _ in kept.values()], set_aside)

    def warnings(self) -> list[str]:
        """For agents, so they never quote a file."""
        warnings = []
        for source in (*self.tools, *self.items):
            empty = not (source.shelf if isinstance(source, ItemSource) else source.listing.tools)
            if source.trouble:
                warnings.append(
                    f"{source.name} cannot be read, so {'it is left out' if empty else 'its last good copy is in use'}."
                )
            elif source.loading and empty:
                warnings.append(f"{source.name} is still being read, so it is left out for now.")
        return warnings

    def close(self) -> None:
        for source in self.items:
            source.close()
