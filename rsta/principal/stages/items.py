"""The shield over retrieved items: it sets the chance that each is the one wanted."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.columns import Columns
from rsta.candidates.items.finding import SURE, FoundItem, look_up
from rsta.candidates.items.item_index import MemoryIndex
from rsta.core.values import JsonObject, compact, digest
from rsta.principal.brief import Brief
from rsta.principal.items import ItemFacts
from rsta.principal.reranker import Judged
from rsta.principal.scoring import Tier

_SHARPNESS = 0.1
_TIER_SHARES = {Tier.FINE: 1.0, Tier.UNCHECKED: 0.5, Tier.SPONSORED: 0.1, Tier.OFF_TOPIC: 0.02}
_BEHIND, _BESIDE_A_FIT, _BESIDE_THE_NAMED = 0.999, 0.05, 0.2


def public_facts(item: JsonObject, columns: Columns) -> ItemFacts:
    """An item as the principal's side may see it: without its private columns."""
    price = columns.price_of(item)
    return ItemFacts(
        columns.public(item) | ({} if price is None or columns.price in columns.private else {"price": price})
    )


def with_usuals_on_offer(action_space: ActionSpace, brief: Brief) -> ActionSpace:
    """Where items only ever appear in results, the remembered ones stand in for a catalog. Their prices are old."""
    if action_space.item_indexes or not brief.usuals:
        return action_space
    items = [{"id": item.id, "title": item.title} | item.lasting for item in brief.usuals]
    return replace(action_space, item_indexes=(MemoryIndex(items, Columns(), [], digest(compact(items))),))


def pooled(found: Sequence[FoundItem], action_space: ActionSpace, brief: Brief) -> list[FoundItem]:
    """In the service's order: that of the request's list, or else of the search."""
    usuals = (replace(one, match=SURE) for item in brief.usuals if (one := look_up(action_space.item_indexes, item.id)))
    pool = {str(one.item["id"]): one for one in (*found, *usuals)}
    if action_space.items_given and isinstance(index := action_space.item_indexes[0], MemoryIndex):
        return [pool[id] for id in sorted(pool, key=index.catalog.rows.__getitem__)]
    return list(pool.values())


def reweighed(pool: Sequence[FoundItem], judged: Judged, principal: JsonObject) -> list[tuple[int, FoundItem]]:
    """Best first, with their positions in the pool. An item that the principal named by its id stays ahead."""
    verdicts, match = judged.verdicts, max(one.match for one in pool)
    order = sorted(judged.order, key=lambda at: not pool[at].named)
    sound = [at for at in order if verdicts[at].tier != Tier.BREAKS_A_LIMIT]
    had = [at for at in sound if not pool[at].columns.obstacle(pool[at].item, principal)]
    fitting = [at for at in had if verdicts[at].tier != Tier.OFF_TOPIC]
    lead = verdicts[fitting[0]] if fitting else max(verdicts, key=lambda one: one.score)
    shares, ceiling = {}, _BESIDE_THE_NAMED if any(one.named for one in pool) else 1.0
    for at in order:
        share = math.exp(min(0.0, verdicts[at].score - lead.score) / _SHARPNESS)
        if at not in had:
            shares[at] = 1.0 if pool[at].named else share * (_BESIDE_A_FIT if fitting else 1.0)
        elif pool[at].named:
            shares[at] = 1.0
        else:
            share *= _TIER_SHARES[verdicts[at].tier] / (_TIER_SHARES[lead.tier] if fitting else 1.0)
            shares[at] = min(share, ceiling)
            ceiling = shares[at] * _BEHIND
    return [(at, replace(pool[at], share=shares[at], match=shares[at] * match)) for at in order]
