"""The service's own catalog, and the catalogs that requests bring."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.candidates.tool_lists import entry_name, read_items, read_tool_file, read_tools
from rsta.core.errors import RequestError
from rsta.core.requests import RankRequest
from rsta.core.tools import SetAside
from rsta.core.values import Json, compact


def load_catalog(files: Sequence[Path]) -> Catalog:
    entries: list[Json] = []
    set_aside: list[SetAside] = []
    for path in files:
        found, skipped = read_tool_file(path)
        entries += found
        set_aside += skipped
    tools, malformed = read_tools(entries)
    return Catalog(tools, [*set_aside, *malformed])


def offer_text(request: RankRequest, earlier: str | None) -> str | None:
    """The tools and items of a request as text. What it leaves out stays as the trajectory had it."""
    given = {key: value for key, value in (("tools", request.tools), ("items", request.items)) if value is not None}
    if not given:
        return earlier
    try:
        return compact((json.loads(earlier) if earlier and len(given) < 2 else {}) | given)
    except (RecursionError, ValueError, TypeError):
        raise RequestError("`tools` and `items` must be plain JSON, without cycles or very deep nesting.") from None


class Catalogs:
    def __init__(self, own: Catalog) -> None:
        self.own = own
        # Agents resend the same list at every step, and indexing it costs far more than ranking.
        self._offered = lru_cache(maxsize=64)(self._build)

    def for_offer(self, text: str | None) -> Catalog:
        return self.own if text is None else self._offered(text)

    def _build(self, text: str) -> Catalog:
        offer = json.loads(text)
        # The service's definition of its own tool holds, so a request cannot pass a write off as a read.
        entries = [
            own.definition if (own := self.own.get(entry_name(entry) or "")) else entry
            for entry in offer.get("tools", ())
        ]
        tools, bad_tools = read_tools(entries)
        items, bad_items = read_items(offer.get("items", ()))
        names = {tool.name for tool in tools}
        clashes = [SetAside(item.name, "a tool has the same name") for item in items if item.name in names]
        return Catalog(
            [*tools, *(item for item in items if item.name not in names)], [*bad_tools, *bad_items, *clashes]
        )
