"""Finds the items that a trajectory is about, with the chance that each is the one wanted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.spans import Form, read_spans
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.columns import Columns, budget_of
from rsta.candidates.items.item_index import TURNS, Hits, ItemIndex, MemoryIndex
from rsta.core.spelling import folded_key, folded_name
from rsta.core.state import State
from rsta.core.text.words import term_set
from rsta.core.values import Json, JsonObject
from rsta.sources.tools.tool_lists import item_title

_SHARPNESS, _SUBSTITUTION = 0.04, 0.4
_FAIR_MATCH, _MATCH_SPREAD = 0.3, 0.05
_COVERAGE = 0.4
SURE = 0.95
_WORTH_LISTING = 0.15


@dataclass(frozen=True, slots=True)
class FoundItem:
    """An item that a trajectory may be about, with how well it matches."""

    item: JsonObject
    columns: Columns
    share: float
    """Beside the likeliest item, which has 1."""
    match: float
    """The chance that the request is for this item at all."""
    named: bool = False
    """The principal gave its id."""


def find_items(
    action_space: ActionSpace, state: State, indexer: Indexer, limit: int
) -> tuple[list[FoundItem], list[str]]:
    """Likeliest first within each index, and warnings."""
    found: list[FoundItem] = []
    warnings: list[str] = []
    for index in action_space.item_indexes:
        encoder, no_encoder = indexer.encoder_for(index.catalog) if isinstance(index, MemoryIndex) else (None, None)
        found += _found_in(index, index.search(state, encoder, limit), state, action_space.items_given)
        warnings += filter(None, [no_encoder])
    if budget_of(state.principal) is not None and any(one.columns.price_of(one.item) is None for one in found):
        warnings.append("Some items have no price, so the budget was not checked for them.")
    if not all(one.columns.knows_stock(one.item) for one in found):
        warnings.append("The stock of some items is not known, so it was not checked for them.")
    return found, warnings


def _found_in(index: ItemIndex, hits: Hits, state: State, asked_for: bool) -> list[FoundItem]:
    """`asked_for` means that the request brought these items to be ranked, so one of them is wanted."""
    named = {item["id"]: item for item in _named(index, state)}
    found = [FoundItem(item, index.columns, 1.0, SURE, named=True) for item in named.values()]
    if not hits.items:
        return found
    feasible = np.array([not index.columns.obstacle(item, state.principal) for item in hits.items])
    # BM25 thinks little of "kettle" in a shop full of kettles, yet that is what the request is about.
    titles = [term_set(item_title(item)) for item in hits.items]
    covered = np.array([[len(said & title) / max(1, len(said)) for title in titles] for said in hits.clauses])
    relevance = hits.relevance + _COVERAGE * covered * (hits.relevance > 0)
    best = relevance.max(axis=1, keepdims=True)
    best_feasible = relevance.max(axis=1, keepdims=True, where=feasible, initial=0.0)
    # When the best match cannot be had, the next best takes its place only as far as it is alike.
    behind = np.where(
        feasible,
        (best_feasible - relevance) / _SHARPNESS + (best - best_feasible) / _SUBSTITUTION,
        (best - relevance) / _SHARPNESS,
    )
    # Within a clause the best items share its chance. A clause that matches nothing well has little to share.
    clause_match = 1 / (1 + np.exp((_FAIR_MATCH - best) / _MATCH_SPREAD))
    weight = np.exp(-behind) * clause_match * np.exp((best - best.max()) / 0.3)
    shares = weight.max(axis=0) / weight.max() * (0.2 if named else 1.0)
    match = SURE if asked_for else min(SURE, float(clause_match.max()))
    for item, share, closeness in zip(hits.items, shares.tolist(), relevance.max(axis=0).tolist(), strict=True):
        if item["id"] not in named and (asked_for or closeness >= _WORTH_LISTING):
            found.append(FoundItem(item, index.columns, share, share * match))
    return sorted(found, key=lambda one: -one.share)


def _named(index: ItemIndex, state: State) -> Iterable[JsonObject]:
    """Items whose id the principal gave. A short number is more likely a quantity."""
    spans = [span for _, said in state.recent_turns(TURNS) for span in read_spans(said.text, None).spans]
    codes = [s.value for s in spans if s.form in (Form.CODE, Form.PATH) or (s.form == Form.NUMBER and len(s.value) > 3)]
    return filter(None, map(index.get, list(dict.fromkeys(codes))[:20]))


def look_up(item_indexes: Sequence[ItemIndex], value: object) -> FoundItem | None:
    """The first item that a value names, in any of the indexes."""
    return next((named[0] for index in item_indexes if (named := named_by(index, value))), None)


def named_by(index: ItemIndex, value: Json, field: str = "id") -> tuple[FoundItem, str] | None:
    """The one item that a value names in this field of a call, and how the catalog spells that value.

    The column of the field's name comes before the id, and a key as written before one that is only equal.
    """
    keys, written, key = index.columns.keys, identity(value), folded_key(value)
    own = [name for name in keys if folded_name(field) in (folded_name(name), f"{folded_name(name)}s")]
    if own in ([], ["id"]) and (item := index.get(written)):
        return FoundItem(item, index.columns, 1.0, 0.0), written
    items = index.matching(key)
    for name in (*own, *keys):
        equal = [item for item in items if item.get(name) is not None and folded_key(item[name]) == key]
        fitting = [item for item in equal if identity(item[name]) == written] or equal
        if len(fitting) == 1:
            return FoundItem(fitting[0], index.columns, 1.0, 0.0), identity(fitting[0][name])
        if fitting:
            break
    return None
