"""Has the principal's side choose the items before any call is proposed, and keeps its verdicts for later stages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.context import Context
from rsta.candidates.items.finding import FoundItem, find_items
from rsta.candidates.proposer import CallProposer, ItemChoice, items_wanted
from rsta.config.schema import Config
from rsta.core.inventory import Inventory
from rsta.core.retrieved import Grounding
from rsta.core.values import JsonObject
from rsta.principal.answers import with_answers
from rsta.principal.brief import Brief
from rsta.principal.bundles.assembly import BundleSlot, impasse, slots_of
from rsta.principal.reranker import Judged, PrincipalReranker
from rsta.principal.scoring import Tier
from rsta.principal.stages.bundling import without_stray_quantity
from rsta.principal.stages.items import pooled, public_facts, reweighed, with_usuals_on_offer

POOL = 200
_BREAKERS_KEPT = 3


@dataclass(frozen=True)
class Shortlist:
    """What the principal's side made of the items of one decision."""

    action_space: ActionSpace
    """With the principal's usual items, where the service has no catalog."""
    found: list[FoundItem]
    warnings: list[str]
    brief: Brief | None = None
    """None where the shield is off."""
    pool: Sequence[FoundItem] = ()
    """All that were judged. Positions in `judged` and `slots` are in this list."""
    judged: Judged = field(default_factory=lambda: Judged([], [], []))
    slots: Sequence[BundleSlot] = ()
    """One for each part of a bundle, if several things were asked for."""
    impasse: str | None = None
    """What to ask when nothing of the wanted kind keeps every limit."""


@dataclass(frozen=True, kw_only=True)
class ShortlistedInventory(Inventory):
    """An inventory that carries the principal's verdicts on to the shield and the bundles."""

    shortlist: Shortlist


@dataclass(frozen=True)
class ShortlistingProposer:
    """Proposes as `calls` does, among the items that suit the principal and with the answers they gave before."""

    config: Config
    principal_reranker: PrincipalReranker
    calls: CallProposer

    def propose(self, context: Context) -> Inventory:
        # The proposer asks for it inside its span, which then times the search.
        shortlist = cache(partial(self._shortlist, context))

        def choose_items() -> ItemChoice:
            made = shortlist()
            return ItemChoice(made.action_space, made.found, made.warnings, partial(self._regrounded, made, context))

        inventory = self.calls.propose(context, choose_items)
        return ShortlistedInventory(**vars(inventory), shortlist=shortlist())

    def _brief(self, context: Context) -> Brief | None:
        scope, state = self.config.shield.scope, context.state_as_calls
        if not (scope == "all" or (scope == "brought" and context.tools.items_given)):
            return None
        turns = [(said.text, state.times[at] if at < len(state.times) else state.now) for at, said in state.said]
        return self.principal_reranker.brief(turns, state.principal, context.ledger.memories, state.now)

    def _shortlist(self, context: Context) -> Shortlist:
        brief, state, limit = self._brief(context), context.state_as_calls, items_wanted(context)
        action_space = with_usuals_on_offer(context.tools, brief) if brief else context.tools
        personal, searching = brief is not None and brief.is_personal, state
        if personal and sum(index.size for index in action_space.item_indexes) <= POOL and action_space.items_given:
            searching = replace(state, principal=state.principal | {"history": None})  # all are found anyway
        found, warnings = find_items(action_space, searching, self.calls.indexer, POOL if personal else limit)
        unjudged = Shortlist(action_space, found, warnings, brief)
        if brief is None or not (pool := pooled(found, action_space, brief)):
            return unjudged
        items = [public_facts(one.item, one.columns) for one in pool]
        if not personal and not any(item.sponsored for item in items):
            return unjudged
        judged = self.principal_reranker.judge(items, brief)
        slots = [] if brief.question else slots_of(items, judged.verdicts, brief)
        question = None if slots or state.steps_this_turn else impasse(items, judged.verdicts, brief)
        best = _best(pool, judged, slots, state.principal, limit)
        return Shortlist(action_space, best, warnings, brief, pool, judged, slots, question)

    def _regrounded(self, shortlist: Shortlist, context: Context, groundings: list[Grounding]) -> list[Grounding]:
        brief, memories = shortlist.brief, context.ledger.memories
        if brief and (shortlist.slots or brief.wishes.most_for_one or brief.wishes.deadline):
            meant = set() if shortlist.slots else {need.quantity for need in brief.wishes.needs}
            groundings = [without_stray_quantity(grounding, meant) for grounding in groundings]
        if not (memories and (settings := self.config.memory)):
            return groundings
        return [with_answers(grounding, memories, context.state_as_calls, settings) for grounding in groundings]


def _best(
    pool: Sequence[FoundItem], judged: Judged, slots: Sequence[BundleSlot], principal: JsonObject, limit: int
) -> list[FoundItem]:
    """The best that can be had, all that a bundle may need, and a few that cannot be had, to say why."""
    ranked = reweighed(pool, judged, principal)
    out = [
        at
        for at, one in ranked
        if judged.verdicts[at].tier == Tier.BREAKS_A_LIMIT or one.columns.obstacle(one.item, principal)
    ]
    kept = {*[at for at, _ in ranked if at not in out][:limit], *(at for slot in slots for at in slot.members)}
    kept.update(sorted(out, key=lambda at: -judged.verdicts[at].score)[:_BREAKERS_KEPT])
    return [one for at, one in ranked if at in kept]
