"""The stage that holds each proposed call to the principal's limits."""

from dataclasses import dataclass, replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.context import Context
from rsta.candidates.items.acts import quantity_parameter
from rsta.candidates.items.finding import look_up
from rsta.config.schema import Config
from rsta.core.inventory import AGAINST_LIMITS, Candidate, Inventory
from rsta.principal.brief import Brief
from rsta.principal.items import ItemFacts
from rsta.principal.limits import breaches
from rsta.principal.reranker import PrincipalReranker
from rsta.principal.scoring import ItemScore
from rsta.principal.slates import named_by
from rsta.principal.stages.bundling import with_quantity
from rsta.principal.stages.items import public_facts
from rsta.principal.stages.remembering import taken_by
from rsta.principal.stages.results import listed_in, with_fits_traded
from rsta.principal.stages.shortlist import Shortlist, ShortlistedInventory


@dataclass(frozen=True)
class ShieldStage:
    """Rules out the calls that break a limit, and says what speaks for or against the others."""

    config: Config
    principal_reranker: PrincipalReranker

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        if not isinstance(inventory, ShortlistedInventory) or (brief := inventory.shortlist.brief) is None:
            return inventory
        shortlist, acts = inventory.shortlist, inventory.candidates
        verdicts = {item.id: one for item, one in zip(shortlist.judged.items, shortlist.judged.verdicts, strict=True)}
        conflicts = shortlist.judged.conflicts()
        listed = listed_in(context.state_as_calls) if self.config.shield.scope == "all" else {}
        if listed and (brief.is_personal or any(item.sponsored for item in listed.values())):
            judged = self.principal_reranker.judge(list(listed.values()), brief)
            acts, conflicts = with_fits_traded(acts, listed, judged), conflicts or judged.conflicts()
            verdicts = dict(zip(listed, judged.verdicts, strict=True)) | verdicts
        shielded = []
        for act in _as_wanted(acts, shortlist, context):
            if items := _items_of(act, listed, shortlist.action_space):
                act = _judged(act, items, verdicts.get(items[0].id), brief, shortlist.action_space)
            shielded.append(act)
        # Without items, a sum of money is no budget.
        warnings = brief.warnings if shortlist.action_space.item_indexes or shortlist.judged.items else []
        return replace(inventory, candidates=shielded, conflicts=conflicts, warnings=[*inventory.warnings, *warnings])


def _as_wanted(acts: list[Candidate], shortlist: Shortlist, context: Context) -> list[Candidate]:
    """Members of a bundle get their quantity, and remembered items become plain calls."""
    pool, from_memory = shortlist.pool, shortlist.action_space is not context.tools
    members = {str(pool[at].item["id"]): (pool[at], s.need.quantity) for s in shortlist.slots for at in s.members}
    wanted = []
    for act in acts:
        if act.effect != "read" and not act.proposed and (member := members.get(str(act.item.get("id")))):
            act = with_quantity(act, *member, shortlist.action_space.tool(act.tool or ""), context.state_as_calls)
        if from_memory and act.tool:  # the gateway knows no such item, but it knows the tool
            act = replace(act, object=act.tool, tool=None, kind="tool")
        wanted.append(act)
    return wanted


def _items_of(act: Candidate, listed: dict[str, ItemFacts], action_space: ActionSpace) -> list[ItemFacts]:
    if not act.item:
        return named_by(act.parameters, listed)
    named = [act.item["id"], *(v for given in act.parameters.values() if isinstance(given, list) for v in given[:100])]
    found = filter(None, (look_up(action_space.item_indexes, id) for id in named))
    return [public_facts(one.item, one.columns) for one in found]


def _judged(
    act: Candidate, items: list[ItemFacts], verdict: ItemScore | None, brief: Brief, action_space: ActionSpace
) -> Candidate:
    """Looking at an item, or giving it back, breaks no limit."""
    broken = (one for item in items for one in breaches(item, brief.wishes, brief.today) if one.certain)
    if not act.ruled_out and taken_by(act.tool or act.object or "", act.effect) and (breach := next(broken, None)):
        return replace(act, ruled_out=f"{AGAINST_LIMITS}: {breach.reason[0].lower()}{breach.reason[1:]}")
    amount = act.parameters.get(quantity_parameter(tool) or "") if (tool := action_space.tool(act.tool or "")) else 1
    budget = brief.wishes.budget if brief.wishes.together and isinstance(amount, int) else None
    if budget is not None and not act.ruled_out and round((items[0].price or 0) * (amount or 1), 4) > budget:
        return replace(act, ruled_out=f"{AGAINST_LIMITS}: so many are over the budget")
    own = [] if verdict is None else [verdict.objection] if verdict.objection else verdict.praise
    # Guesses come in the model's order and unjudged, so an entry that was judged stands as a call of its own.
    unsure = act.unsure if verdict is None else {}
    return replace(act, reasons=(*act.reasons[:1], *own, *act.reasons[1:])[:3], unsure=unsure)
