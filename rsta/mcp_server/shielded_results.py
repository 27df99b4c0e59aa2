"""Finds the lists in an MCP result, reorders them in place, and says what was done."""

import json
import threading
from collections.abc import Sequence
from copy import deepcopy
from fnmatch import fnmatchcase

from mcp import types

from rsta.core.state import Step
from rsta.core.text.words import name_terms
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, canonical, compact
from rsta.principal.items import ItemFacts, listings
from rsta.principal.shield import MOST_ITEMS, Reranked, Shield
from rsta.principal.slates import named_by
from rsta.principal.stages.remembering import taken_by

_SEARCHING = frozenset(name_terms("search find recommend recommendations suggest suggestions browse similar discover"))
_QUERIES = ("query", "q", "search", "keywords", "keyword", "term", "text", "search_term", "search_query")
_SEEN = 5_000
_NO_LIST = f"The result has no JSON list of up to {MOST_ITEMS:,} entries with a title or name, so nothing was checked."


class Screen:
    def __init__(self, shield: Shield, reranked: Sequence[str]) -> None:
        self._shield, self._reranked = shield, reranked
        self._seen: dict[str, ItemFacts] = {}
        self._lock = threading.Lock()

    def covers(self, name: str) -> bool:
        if self._reranked:
            return any(fnmatchcase(name, glob) for glob in self._reranked)
        return not _SEARCHING.isdisjoint(name_terms(name))

    def seen(self, item: Json) -> Json:
        """The whole entry, for the id of one that a result has listed."""
        return self._seen[item].entry if isinstance(item, str) and item in self._seen else item

    def note_taken(self, tool: Tool, arguments: JsonObject) -> None:
        for good in named_by(arguments, self._seen) if taken_by(tool.name, tool.effect) else ():
            self._shield.took(good.entry)

    def ordered(
        self, result: types.CallToolResult, instruction: str | None, arguments: JsonObject
    ) -> types.CallToolResult:
        query = next((value for name in _QUERIES if isinstance(value := arguments.get(name), str)), "")
        brief = self._shield.brief(instruction, query=query)
        structured, blocks = deepcopy(result.structured_content), list(result.content)
        parsed = [
            Step("", {}, block.text).content if isinstance(block, types.TextContent) else None for block in blocks
        ]
        done: dict[str, Reranked] = {}

        def order_of(entries: list[Json]) -> list[int]:
            if len(entries) > MOST_ITEMS:
                return list(range(len(entries)))
            if (key := canonical(entries)) not in done:
                done[key] = self._shield.ordered(list(entries), brief)
            return done[key].order

        # Some servers send each entry as a block of its own.
        if len(parsed) > 1 and next(listings(parsed, 0), None):
            blocks = [blocks[at] for at in order_of(parsed)]
        else:
            for at, document in enumerate(parsed):
                for entries in list(listings(document)):
                    entries[:] = [entries[place] for place in order_of(entries)]
                    blocks[at] = blocks[at].model_copy(update={"text": json.dumps(document, ensure_ascii=False)})
        for entries in list(listings(structured)):
            entries[:] = [entries[place] for place in order_of(entries)]
        with self._lock:
            fresh = {good.id: good for one in done.values() for good in map(ItemFacts, one.items)}
            self._seen = dict(list((self._seen | fresh).items())[-_SEEN:])
        reports = [_report(one) for one in done.values()] or [{"question": brief.question, "warnings": [_NO_LIST]}]
        note = types.TextContent(text=compact({"shield": reports[0] if len(reports) == 1 else reports}))
        return result.model_copy(update={"content": [*blocks, note], "structured_content": structured})


def _report(reranked: Reranked) -> JsonObject:
    report = reranked.model_dump(exclude={"items", "order", "bundle"})
    report["bundle"] = [{"id": ItemFacts(one["item"]).id, "quantity": one["quantity"]} for one in reranked.bundle or ()]
    return {
        "best": [ItemFacts(item).id for item in reranked.items if ItemFacts(item).id not in reranked.excluded][:5]
    } | {name: value for name, value in report.items() if value}
