"""The tools that a logged decision chose among, for judging it again."""

import json
from dataclasses import replace
from functools import lru_cache

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.catalog import Catalog
from rsta.sources.tools.tool_lists import read_tools
from rsta.store.damage import DamagedRowError
from rsta.store.log import Log


class LoggedTools:
    """Reads each catalog of the log once."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.of = lru_cache(maxsize=64)(self._read)

    def _read(self, catalog_hash: str) -> ActionSpace:
        """Without items, which the log does not keep. Empty if the catalog is damaged."""
        try:
            entries = json.loads(self._log.content(catalog_hash))["tools"]
        except DamagedRowError:
            entries = []
        effects = {entry["definition"].get("name"): entry["effect"] for entry in entries}
        tools, _ = read_tools(entry["definition"] for entry in entries)
        return ActionSpace(Catalog([replace(tool, effect=effects.get(tool.name, tool.effect)) for tool in tools]))
