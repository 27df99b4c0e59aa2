"""Searchable sets of items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.items.columns import Columns
from rsta.candidates.matching import Matcher
from rsta.core.locks import cached_property
from rsta.core.retrieved import blend
from rsta.core.state import State
from rsta.core.text.clauses import clauses
from rsta.core.text.encoder import Encoder
from rsta.core.text.words import term_set
from rsta.core.tools import SetAside, Tool
from rsta.core.values import Floats, JsonObject

RULED_OUT_SHOWN = 5
TURNS = 3
_FADE = 0.85
_HISTORY_WEIGHT = 0.3


@dataclass(frozen=True)
class Hits:
    """The items that a search found, with their relevance to each clause of the request."""

    items: list[JsonObject]
    clauses: list[frozenset[str]]
    relevance: Floats
    """Shaped (clauses, items)."""


class ItemIndex(Protocol):
    """A set of items that can be looked up by id and searched."""

    columns: Columns
    size: int
    skipped: list[SetAside]
    hash: str

    def get(self, id: str) -> JsonObject | None: ...

    def matching(self, key: str) -> list[JsonObject]:
        """The items among whose `Columns.keys_of` this is."""

    def search(self, state: State, encoder: Encoder | None, limit: int) -> Hits:
        """Up to `limit` items that the principal can have, and the few best that they cannot."""


class MemoryIndex:
    """An item index in memory, searched by words and meaning."""

    def __init__(self, items: Sequence[JsonObject], columns: Columns, skipped: Sequence[SetAside], hash: str) -> None:
        self.columns, self.size, self.skipped, self.hash = columns, len(items), list(skipped), hash
        self.catalog = Catalog([Tool(str(item["id"]), columns.text(item), "write", item, "item") for item in items])

    def get(self, id: str) -> JsonObject | None:
        tool = self.catalog.get(id)
        return tool.definition if tool else None

    def matching(self, key: str) -> list[JsonObject]:
        return self._by_key.get(key, [])

    @cached_property
    def _by_key(self) -> dict[str, list[JsonObject]]:
        found: dict[str, list[JsonObject]] = {}
        for tool in self.catalog.tools:
            for key in self.columns.keys_of(tool.definition):
                found.setdefault(key, []).append(tool.definition)
        return found

    def search(self, state: State, encoder: Encoder | None, limit: int) -> Hits:
        if not self.size:
            return Hits([], [], np.zeros((1, 0), dtype=np.float32))
        matcher = Matcher(self.catalog, encoder)
        turns = [blend(matcher.turn(at, utterance.text).clauses) for at, utterance in state.recent_turns(TURNS)]
        relevance = np.concatenate([faded(turn, ago) for ago, turn in enumerate(reversed(turns))])
        asked = [term_set(part) for _, said in reversed(state.recent_turns(TURNS)) for part in clauses(said.text)]
        if (history := matcher.history(state)) is not None:
            # The less the request itself says, the more the principal's past decides.
            weight = max(_HISTORY_WEIGHT, 1 - float(relevance.max()))
            relevance = (1 - weight) * relevance + weight * blend(history)
        rows, infeasible = [], 0
        # Each clause gets its best items first, so that "milk and eggs" is not answered with twelve milks.
        merit = (2 * relevance - relevance.max(axis=1, keepdims=True) * 0.8).max(axis=0)
        for row in np.argsort(-merit, kind="stable").tolist():
            if self.columns.obstacle(self.catalog.tools[row].definition, state.principal):
                if infeasible == RULED_OUT_SHOWN:
                    continue
                infeasible += 1
            rows.append(row)
            if len(rows) - infeasible == limit:
                break
        return Hits([self.catalog.tools[row].definition for row in rows], asked, relevance[:, rows])


def faded(relevance: Floats, turns_ago: int) -> Floats:
    """The relevance of words that were said some turns ago, which counts for less."""
    return np.asarray(relevance * _FADE**turns_ago, dtype=np.float32)
