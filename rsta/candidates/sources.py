"""The service's own tools and items, kept up to date. A source that breaks leaves its last good copy in use."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.catalog import Catalog
from rsta.candidates.indexer import PATIENCE_SECONDS
from rsta.candidates.items.source import ItemSource
from rsta.core.replies import Runner
from rsta.core.tools import Effect, SetAside, Tool
from rsta.sources.tools.attached import AttachedTools
from rsta.sources.tools.listings import Exposed, Listing
from rsta.sources.tools.own_source import OwnSource
from rsta.sources.tools.tool_files import ToolFile
from rsta.sources.tools.tool_lists import with_effect_set
from rsta.sources.tools.tool_servers import ToolServer

__all__ = ["Exposed", "Sources", "ToolSource"]

logger = logging.getLogger(__name__)

ToolSource: TypeAlias = ToolFile | ToolServer | OwnSource | AttachedTools

STRAGGLER_SECONDS = 1.5
_LOOK_SECONDS = 0.02


@dataclass(frozen=True)
class _Merged:
    listings: list[Listing] = field(default_factory=list)
    catalog: Catalog = field(default_factory=lambda: Catalog([]))
    owners: dict[str, tuple[Tool, ToolSource, Listing]] = field(default_factory=dict)

    @cached_property
    def exposed(self) -> list[Exposed]:
        return [
            Exposed(name, source.label, listing.original(tool), source.settings.expose == "passthrough")
            for name, (tool, source, listing) in self.owners.items()
            if source.runner
        ]


class Sources:
    """Gathers a service's tool and item sources into its current action space."""

    def __init__(
        self,
        tools: Sequence[ToolSource],
        items: Sequence[ItemSource],
        descriptions: Mapping[str, str] = {},
        effects: Mapping[str, Effect] = {},
    ) -> None:
        self._descriptions, self._effects = descriptions, effects
        self.tools, self.items = list(tools), list(items)
        self.can_run = any(source.runner for source in self.tools)
        self.servers = [source for source in self.tools if isinstance(source, ToolServer)]
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._starting = True
        self._lock = threading.Lock()
        self._merged = _Merged()
        self._action_space = ActionSpace(self._merged.catalog, effects=effects)
        self._subscribers: list[Callable[[], None]] = []
        for source in self.tools:
            source.on_change = self._announce

    def wait(self) -> None:
        """Until every source has been read or has failed."""
        for source in (*self.tools, *self.items):
            source.wait(None)

    def current(self, patient: bool = True) -> ActionSpace:
        """The first requests wait a little for sources that are still on their way."""
        if patient and self._starting:
            self._wait_for_start()
        with self._lock:
            for source in (*self.tools, *self.items):
                source.refresh()
            listings = [source.listing for source in self.tools]
            if listings != self._merged.listings:
                self._merged = self._merge(listings)
            item_indexes = tuple(source.index for source in self.items if source.index)
            if (
                self._merged.catalog is not self._action_space.catalog
                or item_indexes != self._action_space.item_indexes
            ):
                self._action_space = ActionSpace(self._merged.catalog, item_indexes, effects=self._effects)
            return self._action_space

    @property
    def catalog(self) -> Catalog:
        """The tools as `current` last found them."""
        return self._action_space.catalog

    def amend(self, descriptions: Mapping[str, str], effects: Mapping[str, Effect]) -> None:
        """Takes an edited configuration's word on the tools. Subscribers always hear, as rules shape tool lists too."""
        with self._lock:
            if (descriptions, list(effects.items())) != (self._descriptions, list(self._effects.items())):
                self._descriptions, self._effects = descriptions, effects
                self._merged = self._merge(self._merged.listings)
        self._announce()

    def _wait_for_start(self) -> None:
        """Beside files, servers get half the time."""
        self.wait_for_servers(self._deadline - (PATIENCE_SECONDS / 2 if len(self.servers) < len(self.tools) else 0))
        others: list[ItemSource | ToolSource] = [*self.items, *(s for s in self.tools if isinstance(s, OwnSource))]
        for source in others:
            source.wait(max(0.0, self._deadline - time.monotonic()))
        self._starting = False

    def wait_for_servers(self, deadline: float) -> None:
        """For those that are starting. Once some have answered, the others get only a moment more."""
        while late := [server for server in self.servers if server.loading and server.answered_at is None]:
            answers = [server.answered_at + STRAGGLER_SECONDS for server in self.servers if server.answered_at]
            if time.monotonic() >= min(deadline, max(answers, default=deadline)):
                break
            late[0].wait(_LOOK_SECONDS)

    def _merge(self, listings: list[Listing]) -> _Merged:
        owners: dict[str, tuple[Tool, ToolSource, Listing]] = {}
        set_aside = [entry for listing in listings for entry in listing.set_aside]
        for source, listing in zip(self.tools, listings, strict=True):
            for tool in (with_effect_set(tool, self._effects) for tool in listing.tools):
                first, origin, _ = owners.setdefault(tool.name, (tool, source, listing))
                if first.definition != tool.definition:
                    remedy = "give one of the sources a `prefix`"
                    reason = f"{source.name} repeats a name of {origin.name}, whose tool is served; {remedy}"
                    set_aside.append(SetAside(tool.name, reason, collision=True))
        return _Merged(listings, Catalog([self._worded(tool) for tool, _, _ in owners.values()], set_aside), owners)

    def _worded(self, tool: Tool) -> Tool:
        """The effect was read before, so that no wording can pass a write off as a read."""
        if (text := self._descriptions.get(tool.name)) is None:
            return tool
        return replace(tool, description=text, definition=tool.definition | {"description": text})

    def runner(self, object: str) -> Runner | None:
        """Who runs the tool that is served under this name. None for a tool of a plain list."""
        self.current(patient=False)
        owner = self._merged.owners.get(object)
        return owner[1].runner if owner else None

    def reader(self, object: str) -> tuple[Tool, Runner] | None:
        """For `server.resources/read` and `server.prompts/get`, which can be run but stand in no catalog."""
        name, _, method = object.rpartition(".")
        for server in self.servers:
            if server.name == name and (tool := server.reader(method)):
                return tool, server.runner
        return None

    def exposed(self, patient: bool = True) -> list[Exposed]:
        """The same list until some source's tools change."""
        self.current(patient)
        return self._merged.exposed

    def await_object(self, object: str) -> None:
        """Waits for the server that would own this name, if it is starting or its list is in doubt, and no other."""
        for server in self._servers_of(object):
            server.runner.want()
            server.wait(server.settings.timeout)

    def trouble_with(self, object: str) -> str | None:
        """For agents, so it quotes no setting."""
        for server in self._servers_of(object):
            if fault := server.runner.fault:
                return f"The server {server.name} is down: it {fault.cause}. rsta keeps trying, so come back later."
            if server.answered_at is None:
                return f"The server {server.name} has not listed its tools yet. Try again in a moment."
        return None

    def _servers_of(self, object: str) -> list[ToolServer]:
        """A name with dots may fit several, until one of them has listed it."""
        if owner := self._merged.owners.get(object):
            return [owner[1]] if isinstance(owner[1], ToolServer) else []
        return [server for server in self.servers if object.startswith(f"{server.name}.")]

    def subscribe(self, callback: Callable[[], None]) -> None:
        """It is called after the tools have changed, on a thread of its own, so it may use these sources."""
        self._subscribers.append(callback)

    def _announce(self) -> None:
        for callback in self._subscribers:
            threading.Thread(target=_call, args=(callback,), name="rsta-tools-changed", daemon=True).start()

    def warnings(self) -> list[str]:
        """For agents, so they never quote a file."""
        warnings = []
        for source in (*self.tools, *self.items):
            empty = not (source.index if isinstance(source, ItemSource) else source.listing.tools)
            if source.trouble:
                warnings.append(
                    f"{source.name} cannot be read, so {'it is left out' if empty else 'its last good copy is in use'}."
                )
            elif source.loading and empty:
                warnings.append(f"{source.name} is still being read, so it is left out for now.")
        return warnings

    def close(self) -> None:
        loops = [one.runner.loop for one in self.tools if not isinstance(one, AttachedTools) and one.runner]
        for loop in loops:
            loop.stop()
        for source in self.items:
            source.close()
        for loop in loops:
            loop.join()


def _call(callback: Callable[[], None]) -> None:
    try:
        callback()
    except Exception:
        logger.exception("A change of tools could not be announced.")
