"""The tools and items that one decision chooses among: the service's own, or those that a request brings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from rsta.candidates.catalog import Catalog
from rsta.candidates.items.columns import Columns
from rsta.candidates.items.item_index import ItemIndex, MemoryIndex
from rsta.candidates.items.item_tools import item_tools
from rsta.core.errors import RequestError
from rsta.core.locks import cached_property
from rsta.core.requests import RankRequest
from rsta.core.state import State, Step
from rsta.core.tools import Effect, Tool
from rsta.core.values import compact, digest
from rsta.sources.tools.tool_lists import entry_name, read_items, read_tools, with_effect_set

_MAX_ITEM_TOOLS = 8


@dataclass(frozen=True, eq=False)
class ActionSpace:
    """The tools and item indexes that one decision chooses among."""

    catalog: Catalog
    item_indexes: tuple[ItemIndex, ...] = ()
    own: "ActionSpace | None" = field(default=None, repr=False)
    """For what a request brought, the service's own action space, whose tools can still serve as checks."""
    items_given: bool = False
    effects: Mapping[str, Effect] = field(default_factory=dict)
    """The operator's, which also hold for the tools that a request brings."""

    def tool(self, name: str) -> Tool | None:
        return (self.own and self.own.catalog.get(name)) or self.catalog.get(name)

    def served_as(self, name: str) -> str:
        """`refund` or `mcp__shop__refund`, as other clients log it, is `shop.refund` if only that fits."""
        if self.tool(name):
            return name
        parts = name.removeprefix("mcp__").replace("__", ".").replace("/", ".")
        fitting = self._by_other_name.get(parts, [])
        return fitting[0] if len(fitting) == 1 else name

    @cached_property
    def _by_other_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for known in self.catalog.rows:
            for other in {known, known.partition(".")[2], known.replace(".", "_", 1)}:
                names.setdefault(other, []).append(known)
        return names

    def with_served_names(self, state: State) -> State:
        """The state with each call under the name that its tool has here."""
        names = {step.object: self.served_as(step.object) for _, step in state.steps}
        if all(given == served for given, served in names.items()):
            return state
        events = (replace(one, object=names[one.object]) if isinstance(one, Step) else one for one in state.events)
        return replace(state, events=tuple(events))

    @cached_property
    def item_tools(self) -> list[str]:
        names = (name for index in self.item_indexes for name in item_tools(self.catalog.tools, index.columns))
        return list(dict.fromkeys(names))[:_MAX_ITEM_TOOLS]

    @cached_property
    def text(self) -> str:
        """As the log stores it. Items count by their hash: a decision keeps the few that it weighed."""
        return f'{{"tools":{self.catalog.text},"items":{compact([index.hash for index in self.item_indexes])}}}'

    @cached_property
    def hash(self) -> str:
        return digest(self.text)


def offer_text(request: RankRequest, earlier: str | None) -> str | None:
    """The tools and items of a request as text. What it leaves out stays as the trajectory had it."""
    given = {key: value for key, value in (("tools", request.tools), ("items", request.items)) if value is not None}
    if not given:
        return earlier
    try:
        return compact((json.loads(earlier) if earlier and len(given) < 2 else {}) | given)
    except (RecursionError, ValueError, TypeError):
        raise RequestError("`tools` and `items` must be plain JSON, without cycles or very deep nesting.") from None


# Agents resend the same list at every step, and indexing it costs far more than ranking.
@lru_cache(maxsize=64)
def brought(text: str, own: ActionSpace) -> ActionSpace:
    """Where a name is the service's own, its definition holds: a request cannot pass a write off as a read."""
    offer = json.loads(text)
    item_indexes: tuple[ItemIndex, ...] = ()
    if "items" in offer:
        items, skipped = read_items(offer["items"])
        columns = (
            own.item_indexes[0].columns
            if own.item_indexes
            else Columns.among(dict.fromkeys(n for i in items for n in i.definition), {})
        )
        known = (
            next(filter(None, (index.get(item.name) for index in own.item_indexes)), item.definition) for item in items
        )
        private = frozenset().union(columns.private, *(index.columns.private for index in own.item_indexes))
        item_indexes = (MemoryIndex(list(known), replace(columns, private=private), skipped, digest(text)),)
    if "tools" not in offer:
        taking = item_tools(own.catalog.tools, item_indexes[0].columns)
        return ActionSpace(_only(own.catalog, tuple(taking)), item_indexes, own, items_given=True)
    entries = [tool.definition if (tool := own.catalog.get(entry_name(e) or "")) else e for e in offer["tools"]]
    tools, set_aside = read_tools(entries)
    catalog = Catalog([own.catalog.get(tool.name) or with_effect_set(tool, own.effects) for tool in tools], set_aside)
    # The service's items stay with its tools, or naming such a tool in `tools` would skip stock and budget.
    kept = tuple(
        s for s in own.item_indexes if any(own.catalog.get(name) for name in item_tools(catalog.tools, s.columns))
    )
    return ActionSpace(catalog, item_indexes or kept, own, items_given=bool(item_indexes))


@lru_cache(maxsize=8)
def _only(catalog: Catalog, names: tuple[str, ...]) -> Catalog:
    return Catalog([catalog.tools[catalog.rows[name]] for name in names])
